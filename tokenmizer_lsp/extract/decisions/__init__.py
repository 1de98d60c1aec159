"""Finding the decisions in a stretch, with their reasons and the edits that carried them out."""

"""The optional model pass and the semantic cache."""

"""The vocabulary: transcripts hold events, events yield facts, facts merge into nodes."""

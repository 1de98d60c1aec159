"""Small pure helpers for words, display, tokens and secrets."""

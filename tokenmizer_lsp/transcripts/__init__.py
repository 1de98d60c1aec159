"""One reader per assistant: where its files are, and bytes to events."""

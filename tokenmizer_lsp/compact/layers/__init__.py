"""The compression layers for prose, histories and files. None of them does any I/O."""

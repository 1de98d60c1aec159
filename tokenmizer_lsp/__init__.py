"""A language server that remembers what AI coding assistants did, and why."""

__version__ = "0.1.0"

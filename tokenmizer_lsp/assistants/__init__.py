"""One module for each assistant: its folders, its reader, its hooks and how to reopen a session."""

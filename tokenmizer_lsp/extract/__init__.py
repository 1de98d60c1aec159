"""Events to facts. Nothing here does I/O, apart from loading shipped weights."""

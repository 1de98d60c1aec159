"""Facts to nodes and edges: merging, life cycles and supersession. No I/O."""

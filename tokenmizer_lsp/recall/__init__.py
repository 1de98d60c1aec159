"""The graph as answers: resume blocks, look-ups, cards and exports. No I/O."""

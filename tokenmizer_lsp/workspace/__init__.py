"""The checkout: its identity, paths, renames and line anchors."""

"""The command table on a local socket."""

"""Inputs that once crashed a target or took it too long. `mutation.grown` reads their marks."""

KEPT = {}

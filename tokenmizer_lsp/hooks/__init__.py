"""Answering the assistants' hooks, and installing them."""

"""Chats with no tool records, where only the prose says what was done and what broke."""

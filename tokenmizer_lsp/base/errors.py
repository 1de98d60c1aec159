"""Failures that are told to the user in one sentence, with no traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the thing and the cause."""


class BadArgument(UserError):
    """A command was given an argument that it cannot take."""

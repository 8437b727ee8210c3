"""The two kinds of failure that a user is told about."""


class BadInput(Exception):
    """A file or value from the user cannot be used. The message names the thing, the cause and the way out."""


class Fault(Exception):
    """Something that the gate relies on is broken, such as a model file or the store."""

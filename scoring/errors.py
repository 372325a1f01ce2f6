"""The two ways in which work ends without a result."""


class InputError(ValueError):
    """An atlas or a submission is at fault. The message names the cause, for whoever supplied it."""


class ServerError(RuntimeError):
    """We are at fault. It says nothing about the input, and trying again may help."""

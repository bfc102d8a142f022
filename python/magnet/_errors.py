class InputError(ValueError):
    """A fault in a file, a setting or some code. The message names the place and the remedy."""

    __module__ = "magnet"

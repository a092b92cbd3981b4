"""The one error that means "fix your input", as opposed to a fault in the program."""


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause."""

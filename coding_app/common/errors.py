"""The errors that are shown to users as they are."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the cause and never quotes note text."""


class TooLarge(InputError):
    """It is past one of the stated limits."""

"""The one kind of error that is shown to users as it is."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the cause and never quotes note text."""

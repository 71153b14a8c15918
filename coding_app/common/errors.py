"""The errors that are shown to users as they are."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the cause and never quotes note text."""


class TooLarge(InputError):
    """It is past one of the stated limits."""


class FormatError(InputError):
    """A file, or one row of it, cannot be read. The message says why and what to do."""

    def in_file(self, name: str) -> "FormatError":
        return FormatError(f"{name}: {self}")

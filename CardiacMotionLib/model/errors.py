"""The one exception for input that the user can mend."""


class InputError(Exception):
    """Its message names the file, the cause and the remedy, and is shown to the user as it is."""

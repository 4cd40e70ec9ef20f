"""The errors that users are meant to read. Each message gives the cause and the fix."""


class PairflowError(Exception):
    """The work failed."""

    exit_code = 1


class InputError(PairflowError):
    """The command, a setting or an input file is wrong."""

    exit_code = 2

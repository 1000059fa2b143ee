"""Errors whose message is meant for the user; the command line prints it alone, with no traceback."""


class InputError(ValueError):
    """A file, argument or order is wrong, and nothing was changed. Exit status 2."""


class JobError(RuntimeError):
    """The input was fine, but the job could not be done. Exit status 1."""

"""The one exception for a user's mistake. Any other is a bug, ours or hers, and keeps its traceback."""


class UserError(ValueError):
    """A setting, a file or an argument is wrong. The message names the cause, and the command line shows only that."""


class AlreadyExists(UserError, FileExistsError):
    """Writing there would replace something."""

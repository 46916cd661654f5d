"""How adding a data set is getting on."""


class Progress:
    """This one tells nobody. The command line's draws bars."""

    def downloaded(self, count: int, total: int | None) -> None:
        """In bytes. The total is None if the server does not state it."""

    def read(self, files: int) -> None:
        """So many of the wanted files have been read."""

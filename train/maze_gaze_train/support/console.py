"""The terminal. Users' text is printed as it is, never read as markup."""

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TaskProgressColumn, TimeRemainingColumn
from rich.text import Text

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Words(ProgressColumn):
    def __init__(self, field: str | None = None) -> None:
        super().__init__()
        self.field = field

    def render(self, task: Task) -> Text:
        return Text(task.fields.get(self.field, "") if self.field else task.description)


def progress_bar(quiet: bool = False) -> Progress:
    """A bar with the time left, on standard error. A task's `note` field is shown after it."""
    columns = (
        _Words(),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        _Words("note"),
    )
    return Progress(
        *columns, console=Console(stderr=True), disable=quiet, refresh_per_second=2, speed_estimate_period=120
    )

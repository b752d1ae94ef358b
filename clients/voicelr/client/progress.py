"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


class ProgressBars:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled

    @contextmanager
    def showing(self) -> Iterator[Callable[[str, float], None]]:
        """A function that shows how far a stage has come. Each stage has its own estimate of the time left."""
        console = Console(stderr=True)
        if not (self._enabled and console.is_interactive):
            yield lambda stage, fraction: None
            return
        columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(*columns, console=console, transient=True) as bars:
            task = bars.add_task("", total=1, visible=False)

            def show(stage: str, fraction: float) -> None:
                if stage != bars.tasks[0].description or fraction < bars.tasks[0].completed:
                    bars.reset(task, description=stage, visible=bool(stage))
                bars.update(task, completed=fraction)

            yield show

"""Progress bars on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ProgressBars:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled

    @contextmanager
    def showing(self) -> Iterator[Callable[[str, float], None]]:
        """A function that shows how far a stage has come. Each stage has its own estimate of the time left."""
        if not (self._enabled and sys.stderr and sys.stderr.isatty()):
            yield lambda stage, fraction: None
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        console = Console(stderr=True)
        columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(*columns, console=console, transient=True, disable=not console.is_interactive) as bars:
            task = bars.add_task("", total=1, visible=False)

            def show(stage: str, fraction: float) -> None:
                if stage != bars.tasks[0].description or fraction < bars.tasks[0].completed:
                    bars.reset(task, description=stage, visible=bool(stage))
                bars.update(task, completed=fraction)

            yield show

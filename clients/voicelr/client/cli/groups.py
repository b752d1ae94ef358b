"""Sets of options that several commands share, each declared once as a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from voicelr.client.cli import options as o
from voicelr.core.errors import InvalidError, VoicelrError

if TYPE_CHECKING:
    from voicelr.api.v1.report_pb2 import CaseDetails
    from voicelr.client import Client, Selection

_SELECTING, _REPORT = "Selecting part of a recording", "The report"


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with each of its dataclass parameters spread into that class's options."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        each.name: each.annotation for each in parameters if dataclasses.is_dataclass(each.annotation)
    }

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        command(**values)

    spread = [
        option.replace(kind=option.KEYWORD_ONLY)
        for each in parameters
        for option in (inspect.signature(each.annotation).parameters.values() if each.name in groups else [each])
    ]
    gathered.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in spread}
    return gathered


@dataclass(frozen=True)
class Sides:
    channel: Annotated[
        int,
        Option(
            min=0,
            max=99,
            metavar="N",
            help="The channel of any file whose channels differ.",
            show_default=False,
            rich_help_panel=_SELECTING,
        ),
    ] = 0
    known_channel: o.Channel = 0
    known_ranges: o.Ranges = ""
    known_tier: o.Tier = ""
    known_labels: o.Labels = ""
    known_annotation: o.Annotation = None
    questioned_channel: o.Channel = 0
    questioned_ranges: o.Ranges = ""
    questioned_tier: o.Tier = ""
    questioned_labels: o.Labels = ""
    questioned_annotation: o.Annotation = None

    def select(self, client: "Client", side: str, file: Path) -> "Selection":
        """A file with the options of its side, "known" or "questioned", or of neither."""
        names = ("channel", "ranges", "tier", "labels", "annotation")
        chosen = o.selection(file, **{name: getattr(self, f"{side}_{name}") for name in names if side})
        if self.channel and not chosen.channel:
            try:
                client.inspect(chosen)
            except VoicelrError as error:
                if error.reason == "CHANNELS_DIFFER":
                    return dataclasses.replace(chosen, channel=self.channel)
        return chosen


@dataclass(frozen=True)
class Details:
    reference: Annotated[str, Option(help="The case's reference.", rich_help_panel=_REPORT)] = ""
    examiner: Annotated[str, Option(help="Who signs it.", rich_help_panel=_REPORT)] = ""
    same_proposition: Annotated[str, Option(help="Your same-speaker proposition.", rich_help_panel=_REPORT)] = ""
    different_proposition: Annotated[str, Option(help="Your different-speaker one.", rich_help_panel=_REPORT)] = ""
    scale: Annotated[
        list[str] | None,
        Option(
            metavar="LR=WORDS",
            help="A step of your verbal scale: '10=moderate support'. Repeats.",
            rich_help_panel=_REPORT,
        ),
    ] = None

    def message(self) -> "CaseDetails":
        from voicelr.client.reporting import case_details

        try:
            scale = {float(lr): words.strip() for lr, _, words in (step.partition("=") for step in self.scale or [])}
        except ValueError:
            raise InvalidError("Give each step of --scale as LR=WORDS, such as '1000=strong support'.") from None
        return case_details(self.reference, self.examiner, self.same_proposition, self.different_proposition, scale)


Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a case report.", rich_help_panel=_REPORT)]

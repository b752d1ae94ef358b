"""The command that validates a grid of settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from voicelr.client.cli import options as o
from voicelr.client.cli.output import print_json, print_table, say, warn

if TYPE_CHECKING:
    from voicelr.api.v1.sweep_pb2 import Sweep, SweepPoint

Manifests = Annotated[
    list[str] | None, Option(metavar="CSV", help="As for validate.", rich_help_panel="In place of the file's manifests")
]


def sweep(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The settings, with a [grid] of those to vary.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for results.csv, report.html and the plots.")],
    population: Manifests = None,
    known: Manifests = None,
    questioned: Manifests = None,
    corpus: Manifests = None,
    development_known: Manifests = None,
    development_questioned: Manifests = None,
    model: o.Model = None,
    json: o.Json = False,
    server: o.Server = "",
) -> None:
    """Validate a grid of settings, populations or conditions, and set the results side by side.

    Example: voicelr sweep experiments/buncler.toml --corpus mine.csv --out out
    """
    with o.connect(server) as client:
        result = client.sweep(
            file,
            model=model,
            out=out,
            population=population or (),
            known=known or (),
            questioned=questioned or (),
            corpus=corpus or (),
            development_known=development_known or (),
            development_questioned=development_questioned or (),
        )
    if json:
        return print_json(result)
    _print(result)
    return say(f"Report: {out / 'report.html'}")


def _print(result: "Sweep") -> None:
    points = list(enumerate(result.points, 1))
    print_table(
        ["row", *result.axes, "trials", "Cllr", "unbounded", "95% interval", "Cllr-min", "EER"],
        ([row, *(point.settings.get(axis, "") for axis in result.axes), *_measures(point)] for row, point in points),
    )
    for moved in result.movements:
        say(
            f"Over the populations {', '.join(moved.populations)}{f' ({moved.held})' if moved.held else ''}, "
            f"a trial's log10 LR moves by ±{moved.credible_interval:.2f} (95%)."
        )
    for row, point in points:
        if point.reason:
            say(f"Row {row} has no result. {point.reason}", "yellow")
    rows: dict[str, list[str]] = {}
    for row, point in points:
        for warning in point.warnings:
            rows.setdefault(warning, []).append(str(row))
    warn([*result.warnings, *(f"{warning} (row {', '.join(numbers)})" for warning, numbers in rows.items())])


def _measures(point: "SweepPoint") -> list[str]:
    if point.reason:
        return []
    m, interval = point.measures, point.measures.intervals["cllr_unbounded"]
    costs = f"{m.cllr:.3f}", f"{m.cllr_unbounded:.3f}", f"{interval.low:.2f}-{interval.high:.2f}", f"{m.cllr_min:.3f}"
    return [f"{m.trials:,}", *costs, f"{m.eer:.1%}"]

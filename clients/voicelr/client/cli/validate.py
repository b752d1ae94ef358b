"""The command that trains and validates a system."""

from pathlib import Path
from typing import Annotated

from typer import Option

from voicelr.client.cli import options as o
from voicelr.client.cli.output import as_dict, print_json, print_validation, say

Paths = list[str] | None

_PANEL = "Other protocols"


def validate(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for trials.csv, metrics.json and report.html.")],
    population: Annotated[Paths, Option(metavar="CSV", help="The recordings that train the system. Repeats.")] = None,
    known: Annotated[Paths, Option(metavar="CSV", help="The known side of the trials.")] = None,
    questioned: Annotated[Paths, Option(metavar="CSV", help="The questioned side of the trials.")] = None,
    corpus: Annotated[
        Paths, Option(metavar="CSV", help="In place of those three: one corpus, split by speaker.")
    ] = None,
    system: Annotated[str | None, Option(metavar="PRESET|FILE.toml", help="The recipe; see `voicelr presets`.")] = None,
    model: o.Model = None,
    within: Annotated[Paths, Option(metavar="LABEL", help="Pair only recordings that agree in this label.")] = None,
    where: o.Where = None,
    pool_known: Annotated[
        bool, Option("--pool-known", help="Enrol each speaker from all their known recordings.")
    ] = False,
    name: Annotated[str, Option(help="Activate the calibrations under this name, for compare and batch.")] = "",
    protocol: Annotated[
        str,
        Option(metavar="NAME", help="cross-validation (the default), split or leave-two-out.", rich_help_panel=_PANEL),
    ] = "",
    development_known: Annotated[
        Paths, Option(metavar="CSV", help="The known side of the trials that calibrate.", rich_help_panel=_PANEL)
    ] = None,
    development_questioned: Annotated[
        Paths, Option(metavar="CSV", help="Their questioned side.", rich_help_panel=_PANEL)
    ] = None,
    within_session: Annotated[
        bool,
        Option(
            "--within-session",
            help="Halve a speaker's only session. Optimistic, so nothing is activated.",
            rich_help_panel=_PANEL,
        ),
    ] = False,
    choose_coefficients: Annotated[
        bool,
        Option(
            "--choose-coefficients",
            help="Choose those of token-lpc parts on the development speakers.",
            rich_help_panel=_PANEL,
        ),
    ] = False,
    json: o.Json = False,
    server: o.Server = "",
) -> None:
    """Train a system on a population, and measure its likelihood ratios on labelled recordings.

    Example: voicelr validate --population pop.csv --known k.csv --questioned q.csv --within sex --name lab --out out
    """
    with o.connect(server) as client:
        validation = client.validate(
            population=population or (),
            known=known or (),
            questioned=questioned or (),
            corpus=corpus or (),
            system=system,
            model=model,
            within=within or (),
            where=where or (),
            pool_known=pool_known,
            protocol=protocol,
            development_known=development_known or (),
            development_questioned=development_questioned or (),
            within_session=within_session,
            choose_coefficients=choose_coefficients,
            name=name,
            out=out,
        )
    if json:
        document = as_dict(validation)
        return print_json(document.get("measures", {}) | document)
    say(validation.protocol)
    print_validation(validation)
    return say(f"Report: {out / 'report.html'}")

"""The whole path, on voices that are made on the spot."""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from voicelr.client.cli import options as o
from voicelr.client.cli.output import print_comparison, print_json, print_validation, say

_NOTICE = "These voices are synthetic. The results show how voicelr works, and say nothing of real speech."
_SECONDS = 10


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where the voices and the report go.")] = Path("voicelr-demo"),
    json: o.Json = False,
    server: o.Server = "",
) -> None:
    """Train, validate and compare on synthetic voices. Your own store is not touched."""
    from voicelr.client import Client
    from voicelr.client.synthetic import write_manifest, write_voice

    say(_NOTICE, bold=True, stderr=json)
    with tempfile.TemporaryDirectory() as home, Client(server, home=home) as client:
        validation = client.validate(
            population=write_manifest(out / "population.csv", range(40), [1, 2], _SECONDS),
            known=write_manifest(out / "known.csv", range(40, 80), [1], _SECONDS),
            questioned=write_manifest(out / "questioned.csv", range(40, 80), [2, 3], _SECONDS),
            system="gmm-ubm",
            within="sex",
            name="synthetic-demo",
            out=out,
        )
        known = write_voice(out, 80, 1, _SECONDS)
        same, different = (
            client.compare(known, write_voice(out, speaker, 2, _SECONDS), "synthetic-demo", one_speaker=True)
            for speaker in (80, 82)
        )
    report = (out / "report.html").absolute()
    if json:
        results = {"validation": validation, "same_speaker": same, "different_speaker": different}
        return print_json({"synthetic": True, "notice": _NOTICE, "report": str(report)} | results)
    say("\nValidation on speakers that the system was not trained on:")
    print_validation(validation)
    for title, comparison in (("A same-speaker pair", same), ("A different-speaker pair", different)):
        say(f"\n{title}, new to the system:")
        print_comparison(comparison)
    return say(f"\nReport: {report}")

"""The commands on single recordings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from voicelr.client.cli import options as o
from voicelr.client.cli.output import print_comparison, print_fields, print_json, say, warn


def inspect(
    file: Annotated[Path, Argument(help="A recording, in any common format.")],
    channel: o.Channel = 0,
    ranges: o.Ranges = "",
    tier: o.Tier = "",
    labels: o.Labels = "",
    annotation: o.Annotation = None,
    json: o.Json = False,
    server: o.Server = "",
) -> None:
    """Measure a recording: bandwidth, net speech, noise and clipping.

    Example: voicelr inspect call.amr
    """
    with o.connect(server) as client:
        quality = client.inspect(o.selection(file, channel, ranges, tier, labels, annotation))
    if json:
        return print_json(quality)
    print_fields(
        {
            "format": f"{quality.codec}, {quality.sample_rate:,} Hz, {quality.channels} channel(s)",
            "duration": f"{quality.duration_s:.1f} s",
            "net speech": f"{quality.speech_s:.1f} s",
            "bandwidth": f"{quality.bandwidth_hz:,.0f} Hz ({quality.band} band)",
            "SNR": f"{quality.snr_db:.0f} dB",
        }
    )
    return warn([f"{file.name} {warning}" for warning in quality.warnings])


def compare(
    known: Annotated[Path, Argument(help="The known speaker's recording, or a table of measurements.")],
    questioned: Annotated[Path, Argument(help="The questioned recording, or a table of measurements.")],
    system: o.System,
    conditions: o.Conditions = "",
    also_known: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Another recording of the known speaker.")
    ] = None,
    one_speaker: o.OneSpeaker = False,
    known_channel: o.Channel = 0,
    known_ranges: o.Ranges = "",
    known_tier: o.Tier = "",
    known_labels: o.Labels = "",
    known_annotation: o.Annotation = None,
    questioned_channel: o.Channel = 0,
    questioned_ranges: o.Ranges = "",
    questioned_tier: o.Tier = "",
    questioned_labels: o.Labels = "",
    questioned_annotation: o.Annotation = None,
    json: o.Json = False,
    server: o.Server = "",
) -> None:
    """Give the likelihood ratio for two recordings, from a validated system.

    Example: voicelr compare suspect.wav call.amr --system lab --questioned-channel 2
    """
    with o.connect(server) as client:
        comparison = client.compare(
            [
                o.selection(known, known_channel, known_ranges, known_tier, known_labels, known_annotation),
                *(also_known or []),
            ],
            o.selection(
                questioned,
                questioned_channel,
                questioned_ranges,
                questioned_tier,
                questioned_labels,
                questioned_annotation,
            ),
            system,
            conditions=conditions,
            one_speaker=one_speaker,
        )
    (print_json if json else print_comparison)(comparison)


def replay(
    comparison: Annotated[str, Argument(metavar="ID", help="A comparison's id.")],
    json: o.Json = False,
    server: o.Server = "",
) -> None:
    """Recompute a comparison from its audio, past the cache. The exit status is 1 if it does not agree."""
    with o.connect(server) as client:
        result = client.replay(comparison)
    if json:
        print_json(result)
    else:
        say("The replay agrees." if result.agrees else "The replay DOES NOT agree.", "bold")
        line, stored = "log10 LR {:.4f}, unbounded {:.4f}".format, result.stored
        before, now = line(stored.log10_lr, stored.log10_lr_unbounded), line(result.log10_lr, result.log10_lr_unbounded)
        print_fields({"stored": before, "recomputed": now})
    raise Exit(not result.agrees)

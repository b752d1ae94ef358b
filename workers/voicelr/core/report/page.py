"""Templates to self-contained HTML, in which users' text is always escaped."""

import base64
import math
from functools import cache

import jinja2

from voicelr.core.report.verbal import verbal

_MINUS = "\N{MINUS SIGN}"
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


def times(log10_lr: float) -> str:
    """The ratio or its reciprocal, whichever exceeds 1, to two figures. Rounded down, so it never overstates."""
    exponent, fraction = divmod(abs(log10_lr) + 1e-9, 1)
    if exponent >= 9:
        return "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    value = math.floor(10 ** (fraction + 1)) * 10 ** (exponent - 1)
    return f"{value:,.0f}" if exponent else f"{value:.2g}"


def ratio(log10_lr: float) -> str:
    """A likelihood ratio as people read it: 170, or 1/170."""
    text = times(log10_lr)
    return f"1/{text}" if log10_lr < 0 and text != "1" else text


def _signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", _MINUS)


def _figures(value: float) -> str:
    return f"{value:z.4g}".replace("-", _MINUS)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        times=times,
        ratio=ratio,
        verbal=verbal,
        signed=_signed,
        figures=_figures,
        thousands="{:,.0f}".format,
        bits="{:z.3f}".format,
        percent="{:.1%}".format,
        width="±{:.2f}".format,
        # As an image, a plot can run no script and its ids cannot clash with another's.
        image=lambda svg: "data:image/svg+xml;base64," + base64.b64encode(svg).decode(),
    )
    return environment

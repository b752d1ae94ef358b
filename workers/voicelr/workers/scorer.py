"""A system as it was trained for one pair of conditions. It names its models by their pinned keys."""

import msgspec

from voicelr.core.audio.speech import Band
from voicelr.core.errors import RefusedError
from voicelr.core.models.method import Side
from voicelr.core.recipe import Part
from voicelr.workers.steps.features import Extract
from voicelr.workers.steps.signal import Measure


class TrainedPart(msgspec.Struct, frozen=True):
    """`cohorts` holds, for each side that is normalised, the population recordings that it is scored against."""

    name: str
    part: Part
    model: str
    cohorts: dict[Side, str]
    versions: tuple[int, ...]


class Scorer(msgspec.Struct, frozen=True):
    band: Band | None
    parts: tuple[TrainedPart, ...]

    def check_versions(self) -> None:
        """A model and its calibration hold only for the algorithms that made them."""
        if any(trained.versions != versions_of(trained.part) for trained in self.parts):
            raise RefusedError(
                "This system was trained by a release whose algorithms differ from this one's. "
                "Validate it again, or use that release.",
                "ALGORITHM_CHANGED",
            )


def versions_of(part: Part) -> tuple[int, ...]:
    return Measure.version, Extract.version, part.front_end.version, part.model.version

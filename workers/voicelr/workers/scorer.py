"""A system as it was trained for one pair of conditions. It names its models by their pinned keys."""

import msgspec

from voicelr.core.audio.speech import Band
from voicelr.core.errors import RefusedError
from voicelr.core.features.embedding import Embedding
from voicelr.core.matching import Chain
from voicelr.core.models.method import Side
from voicelr.core.recipe import Part
from voicelr.workers.steps.features import Extract
from voicelr.workers.steps.signal import Measure


class TrainedPart(msgspec.Struct, frozen=True):
    """`cohorts` holds, for each side that is normalised, the population recordings that it is scored against.

    `enrolment` lists the versions of a known recording that enrol its speaker.
    """

    name: str
    part: Part
    model: str
    cohorts: dict[Side, str]
    versions: tuple[int, ...]
    enrolment: tuple[Chain, ...] = ((),)


class Scorer(msgspec.Struct, frozen=True):
    band: Band | None
    parts: tuple[TrainedPart, ...]

    def files(self) -> set[str]:
        """The uploaded files that scoring needs: neural models, and the noise in which known speakers are enrolled."""
        front_ends = [trained.part.front_end for trained in self.parts]
        noises = [step.noise for trained in self.parts for chain in trained.enrolment for step in chain]
        models = {front_end.model for front_end in front_ends if isinstance(front_end, Embedding)}
        return models | {noise.recording for noise in noises if noise and noise.recording}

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

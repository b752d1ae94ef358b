"""Decoding a source once: what was measured of it, and its signal in chunks."""

import hashlib
import math
from typing import ClassVar

import msgspec
import numpy as np
import soxr

from voicelr.core.arrays import Samples
from voicelr.core.audio.annotation import Ranges, Tier, read_annotation, select
from voicelr.core.audio.annotation_files import MAX_BYTES
from voicelr.core.audio.decoding import decoder
from voicelr.core.audio.degradation import Load, degrade
from voicelr.core.audio.excerpt import excerpt
from voicelr.core.audio.halves import half_of
from voicelr.core.audio.measure import CHUNK_S, Measurement, measure, measure_samples
from voicelr.core.audio.speech import Band, Speech
from voicelr.core.errors import UnusableError
from voicelr.workers.files import folder_of
from voicelr.workers.sources import Clip, Source
from voicelr.workers.steps.step import Step
from voicelr.workers.workspace import Workspace

_BLOCK = 1024
_LONGEST_SIMULATION_S = 1800.0


class Packed(msgspec.Struct, frozen=True):
    """Samples in 16 bits, with a power-of-two scale for each block, so that quiet passages lose nothing."""

    length: int
    values: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, samples: Samples) -> "Packed":
        blocks = np.pad(samples, (0, -len(samples) % _BLOCK)).reshape(-1, _BLOCK)
        peaks = np.maximum(np.abs(blocks).max(axis=1, keepdims=True), np.float32(1e-20))
        scales = np.exp2(np.ceil(np.log2(peaks / 32767)))
        return cls(len(samples), np.rint(blocks / scales).astype(np.int16), scales)

    def samples(self) -> Samples:
        samples: Samples = (self.values * self.scales).ravel()[: self.length]
        return samples


class Measured(msgspec.Struct, frozen=True):
    """`digest` is a hash of the signal, which lossless copies of a file share. `ranges` are the selected times."""

    measurement: Measurement
    chunks: int
    digest: str
    ranges: Ranges


class Measure(Step[Measured], frozen=True):
    source: Source
    doing: ClassVar[str] = "Reading recordings"

    @classmethod
    def of(cls, source: Source) -> "Measure":
        """An annotation bears on the signal only where it selects, and upsampling comes later."""
        source = msgspec.structs.replace(source, upsampled=False)
        return cls(source if source.tier or source.labels else msgspec.structs.replace(source, annotation=""))

    def folder(self) -> str:
        return folder_of(self.source.file)

    def needs(self) -> list["Measure"]:
        return [Measure(self._undegraded())] if self.source.degradations else []

    def compute(self, workspace: Workspace) -> Measured:
        source, digest, chunks = self.source, hashlib.sha256(), 0

        def keep(samples: Samples) -> None:
            nonlocal chunks
            packed = Packed.of(samples)
            workspace.save(Chunk(self, chunks), packed)
            digest.update(packed.values.data)
            chunks += 1

        if source.table:
            raise UnusableError("is a table of measurements, and this needs audio.", "NOT_AUDIO")
        if source.degradations:
            samples, rate, ranges = self._simulate(workspace)
            measurement = _in_own_band(measure_samples(samples, rate))
            for start in range(0, len(samples), CHUNK_S * rate):
                keep(samples[start : start + CHUNK_S * rate])
        else:
            ranges = select(tiers_of(workspace, source), source.tier, source.labels, source.ranges)
            if source.half:
                whole = workspace.get(Measure(msgspec.structs.replace(source, half=0)))
                ranges = half_of(ranges, whole.measurement.active, source.half)
            with workspace.files.open(source.file) as file:
                measurement = measure(file, keep, source.channel, ranges)
        return Measured(measurement, chunks, digest.hexdigest()[:32], ranges)

    def _undegraded(self) -> Source:
        return msgspec.structs.replace(self.source, degradations=self.source.degradations[:-1])

    def _simulate(self, workspace: Workspace) -> tuple[Samples, int, Ranges]:
        clean = speech_of(workspace, Clip(self._undegraded(), _LONGEST_SIMULATION_S))
        degradation, load = self.source.degradations[-1], noise_loader(workspace)
        samples, rate = degrade(clean.samples, clean.band.rate, clean.active, degradation, load)
        return samples, rate, workspace.get(Measure(self._undegraded())).ranges


class Chunk(Step[Packed], frozen=True):
    """Written while a source is measured, so it is computed only if it has been lost."""

    measure: Measure
    index: int

    def folder(self) -> str:
        return self.measure.folder()

    def identity(self) -> object:
        return self.measure.key, self.index

    def compute(self, workspace: Workspace) -> Packed:
        workspace.recompute(self.measure)
        return workspace.read(self.key, Chunk)


class ReadNoise(Step[Packed], frozen=True):
    """The start of a file's first channel, which need hold no speech."""

    file: str
    rate: int
    doing: ClassVar[str] = "Reading recordings"

    def folder(self) -> str:
        return folder_of(self.file)

    def compute(self, workspace: Workspace) -> Packed:
        samples = np.empty(0, np.float32)
        with workspace.files.open(self.file) as file, decoder(file) as source:
            for block in source.blocks():
                samples = np.append(samples, block[0])
                if len(samples) >= CHUNK_S * source.rate:
                    break
        if len(samples) < source.rate or not 0 < np.ptp(samples) < 1e10:
            raise UnusableError("must hold at least a second of sound.", "NO_SAMPLES")
        return Packed.of(soxr.resample(samples, source.rate, self.rate))


def noise_loader(workspace: Workspace) -> Load:
    return lambda file, rate: workspace.get(ReadNoise(file, rate)).samples()


def _in_own_band(measurement: Measurement) -> Measurement:
    """A simulated signal's rate does not lie, even where noise hides the top of its band."""
    band = Band.TELEPHONE if measurement.rate == Band.TELEPHONE.rate else Band.WIDE
    return msgspec.structs.replace(measurement, quality=msgspec.structs.replace(measurement.quality, band=band))


def speech_of(workspace: Workspace, clip: Clip, band: Band | None = None) -> Speech:
    """A clip's audio, brought down to a band, or in its own."""
    step = Measure.of(clip.source)
    measured = workspace.get(step)
    chunks = (workspace.get(Chunk(step, index)).samples() for index in range(measured.chunks))
    if clip.source.upsampled and band is Band.WIDE:
        low = excerpt(chunks, measured.measurement, Band.TELEPHONE, clip.limit or math.inf)
        return Speech(soxr.resample(low.samples, low.band.rate, band.rate), band, low.active)
    return excerpt(chunks, measured.measurement, band or measured.measurement.quality.band, clip.limit or math.inf)


def tiers_of(workspace: Workspace, source: Source) -> tuple[Tier, ...]:
    if not source.annotation:
        return ()
    return read_annotation(workspace.files.read(source.annotation, MAX_BYTES, "has an annotation"))

"""How high in frequency the speech reaches."""

import numpy as np

from voicelr.core.arrays import Floats, Frames, Mask

STEP_HZ = 100
"""The width of each band of the spectra."""

_RANGE_DB = 50
_LEAST_RISE_DB = 10


def bandwidth_hz(spectra: Frames, peaks: Floats, active: Mask) -> float:
    """The top of the highest band in which speech both matters and rises above the steady noise.

    `spectra` are those of the audible frames, and `peaks` their largest samples.
    """
    level = 10 * np.log10(spectra + 1e-30)
    calm = active & (peaks <= max(0.5 * np.percentile(peaks[active], 95), np.percentile(peaks[active], 20)))
    speech = np.percentile(level[calm], 97, axis=0)
    live = (speech > speech.max() - _RANGE_DB) & (speech > np.percentile(level, 25, axis=0) + _LEAST_RISE_DB)
    return float(STEP_HZ * (np.flatnonzero(live).max(initial=0) + 1))

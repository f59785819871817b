"""The tail of Σ aᵢbᵢ when a few subjects carry it: a rare allele, a rare class, a protein at its floor.

One side is held fixed, and the other is drawn from its own empirical law, as in SPACox (Bi et al. 2020). The
side with the lower kurtosis is drawn, which comes closest to a permutation test, and leaves a normal side's
t test as it is. The tail is Barndorff-Nielsen's r*.
"""

import numpy as np
from numba import njit

from pamacro.features import Array

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
TOP = 24  # the drawn side is put on the whole numbers 0 to TOP, so that its moments are polynomials
FAR = 2.0  # nearer the centre, the normal law serves


@kernel
def _lattice(values: Array) -> Array:
    """The chance of each point, with a value shared between its two neighbours."""
    low, law = values.min(), np.zeros(TOP + 2)
    for place in (values - low) * (TOP / (values.max() - low)):
        below = int(place)
        law[below] += (1 - (place - below)) / len(values)
        law[below + 1] += (place - below) / len(values)
    return law[: TOP + 1]


@kernel
def _cumulants(tilt: float, weights: Array, law: Array) -> tuple[float, float, float]:
    """The cumulant generating function of Σ weights·draws, and its first two derivatives.

    A subject with a positive weight is counted from the top of the lattice, so that no power exceeds 1.
    """
    ratio = np.exp(-tilt * np.abs(weights))
    mass, first, second = np.zeros(len(weights)), np.zeros(len(weights)), np.zeros(len(weights))
    for k in range(TOP, -1, -1):
        up, down = law[TOP - k], law[k]
        for i in range(len(weights)):
            chance = up if weights[i] > 0 else down
            mass[i] = mass[i] * ratio[i] + chance
            first[i] = first[i] * ratio[i] + chance * k
            second[i] = second[i] * ratio[i] + chance * k * k
    value = slope = curvature = 0.0
    for i in range(len(weights)):
        mean, top = first[i] / mass[i], TOP * max(weights[i], 0.0)
        value += tilt * top + np.log(mass[i])
        slope += top - abs(weights[i]) * mean
        curvature += weights[i] ** 2 * (second[i] / mass[i] - mean**2)
    return value, slope, curvature


@kernel
def _upper_tail(z: float, weights: Array, law: Array) -> float:
    """The normal score of the chance that the sum exceeds `z` standard deviations."""
    points = np.arange(TOP + 1.0)
    variance = ((law * points**2).sum() - (law * points).sum() ** 2) * (weights**2).sum()
    total = min(z * np.sqrt(variance), 0.95 * TOP * np.maximum(weights, 0.0).sum())
    tilt, low, high = total / variance, 0.0, 1e300
    for _ in range(50):
        value, slope, curvature = _cumulants(tilt, weights, law)
        if abs(slope - total) < 1e-2 * np.sqrt(max(curvature, 0.0)):
            break
        low, high = (tilt, high) if slope < total else (low, tilt)
        tilt = min(tilt + (total - slope) / max(curvature, 1e-300), 3 * tilt)
        if not low < tilt < high:
            tilt = (low + high) / 2
    root = np.sqrt(max(2 * (tilt * total - value), 0.25))
    return max(root + np.log(max(tilt * np.sqrt(max(curvature, 0.0)) / root, 1e-3)) / root, 0.0)


@kernel
def _kurtosis(values: Array) -> float:
    return (values**4).sum() / (values**2).sum() ** 2


@kernel
def tempered(z: Array, first: Array, second: Array, masks: Array) -> Array:
    """Each score z of Σ first·second over its mask, lowered to the normal score of its tail if that is less.

    Both sides must sum to zero within the mask.
    """
    out = z.copy()
    for test in range(len(z)):
        if abs(z[test]) > FAR:
            fixed, drawn = first[test][masks[test]], second[test][masks[test]]
            if _kurtosis(fixed) < _kurtosis(drawn):
                fixed, drawn = drawn, fixed
            sign, size = np.sign(z[test]), abs(z[test])
            out[test] = sign * min(size, _upper_tail(size, sign * fixed, _lattice(drawn)))
    return out

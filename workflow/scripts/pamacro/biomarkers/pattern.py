"""The disease-like imaging pattern: the severity that imaging's leading principal components predict."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from pamacro.association.mixed import Samples, dot
from pamacro.features import Array

COMPONENTS = range(8, 101)  # the fewest and the most, if the regions and subjects allow
DEVIANCE = 3  # that a further component must explain
LEVEL = 0.01  # at which imaging must predict severity, for there to be a pattern


@dataclass(frozen=True)
class Pattern:
    values: Array  # NaN for a subject with no value in any region
    components: Array  # components × subjects, orthonormal
    share: float  # of severity's variance that the pattern explains

    @staticmethod
    def of(regions: Array, severity: Array, basis: Array) -> "Pattern | None":
        """`regions` are rows. A missing value adds nothing to a subject's score."""
        measured = np.isfinite(regions)
        scanned = measured.any(axis=0)
        both = Samples(basis, (scanned & np.isfinite(severity))[None])
        if not len(regions) or both.df[0] < 10:
            return None
        rest = Samples(basis, measured).project(regions, np.arange(len(regions)))
        wide = len(rest) > len(basis)
        sizes, axes = np.linalg.eigh(rest.T @ rest if wide else rest @ rest.T)
        leading = np.flatnonzero(sizes > 1e-9 * max(sizes[-1], 1))[::-1][
            : min(COMPONENTS[-1], both.df[0] // 5)
        ]
        components = axes.T[leading] if wide else axes.T[leading] @ rest / np.sqrt(sizes[leading, None])
        target, *predictors = both.project(np.vstack([severity, components]), np.zeros(len(leading) + 1, int))
        if not (len(leading) and target.any()):
            return None
        explained = np.cumsum((target @ np.linalg.qr(np.transpose(predictors))[0]) ** 2) / (target @ target)
        deviance = both.df[0] * np.log(np.maximum(1 - explained, 1e-12)) + DEVIANCE * np.arange(len(leading))
        count = max(int(deviance.argmin()) + 1, min(COMPONENTS[0], len(leading)))
        share, df = min(explained[count - 1], 1 - 1e-12), both.df[0] - count
        if fdtrc(count, df, share / (1 - share) * df / count) > LEVEL:
            return None
        weights = np.linalg.lstsq(np.transpose(predictors[:count]), target, rcond=1e-6)[0]
        return Pattern(np.where(scanned, weights @ components[:count], np.nan), components[:count], share)

    def lean(self, features: Array, n: Array) -> Array:
        """The variance that the pattern's estimated weights add to each row's score (the delta method).

        By chance the weights lean a little on every imaging factor, and so on any feature that follows one.
        The rows are free of the fixed effects, and zero outside their n subjects.
        """
        pattern = np.nan_to_num(self.values)
        across = ((features @ self.components.T) ** 2).sum(axis=1) - (features @ pattern) ** 2 / (
            pattern @ pattern
        )
        across *= len(pattern) / np.maximum(n * dot(features, features), 1e-300)
        chance = (len(self.components) - 1) / np.maximum(n, 1)
        return np.maximum(across - chance, 0) * (1 - self.share) / self.share

"""The two disease phenotypes that SNPs, proteins and interactions are tested against.

Both come from imaging and outcomes alone, so a feature plays no part in choosing what it is tested on.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pamacro.biomarkers.tails import standard_residuals, times_p, z_of_correlation
from pamacro.data.preprocessing import Design, inverse_sd, residualise
from pamacro.features import Array

MIN_COMPONENTS = 8
UNSEEN = 0.1  # the imaging score's share of the severity that imaging does not show
BUDGET = np.array([0.9, 0.1])  # of the error rate, for the imaging score and for severity
RELATED_Z = 3.5  # a feature is not adjusted for an adjuster that it correlates with beyond this
MAX_GAIN = 100  # adjustment may divide a p-value by at most this


def imaging_components(imaging: Array, severity: Array) -> Array:
    """Imaging's leading principal components, as many as predict severity best at a deviance of 3 each."""
    n = len(imaging)
    scores, sizes = np.linalg.svd(imaging, full_matrices=False)[:2]
    scores = scores[:, sizes > 1e-6][:, : n // 5] * np.sqrt(n)
    left = np.maximum(1 - np.cumsum(np.append(0, (severity @ scores / n) ** 2)), 1e-12)
    return scores[:, : max(int(np.argmin(n * np.log(left) + 3 * np.arange(len(left)))), MIN_COMPONENTS)]


@dataclass(frozen=True)
class Phenotypes:
    """The imaging score and severity, freed of `basis`, and their regression on some adjusters."""

    basis: Array
    components: Array
    seen: Array  # the severity that the components predict
    values: Array  # subjects × 2
    adjusters: Array
    effects: Array  # adjusters × 2

    @staticmethod
    def of(design: Design, basis: Array) -> "Phenotypes":
        severity = standard_residuals(design.severity, basis)
        components = imaging_components(residualise(design.imaging, basis), severity)
        seen = components @ (components.T @ severity) / len(basis)
        values = np.column_stack([seen + UNSEEN * (severity - seen), severity])
        return Phenotypes(basis, components, seen, values, basis[:, :0], np.zeros((0, 2)))

    @property
    def df(self) -> int:
        return len(self.basis) - self.basis.shape[1] - 1

    @property
    def residuals(self) -> Array:
        return self.values - self.adjusters @ self.effects

    def adjusted_for(self, adjusters: Array) -> "Phenotypes":
        adjusters = standard_residuals(adjusters, self.basis)
        effects = np.linalg.lstsq(adjusters, self.values, rcond=1e-6)[0]
        return Phenotypes(self.basis, self.components, self.seen, self.values, adjusters, effects)

    def targets(self, features: Array) -> list[Array]:
        """Per phenotype, subjects × features: what is left after the adjusters unrelated to each feature.

        An unrelated adjuster only removes noise. A related one would hide a mediated effect, or make one up.
        """
        z = z_of_correlation(self.adjusters.T @ features / len(features), self.df)
        return [
            rest[:, None] + self.adjusters @ ((np.abs(z) > RELATED_Z) * effects[:, None])
            for rest, effects in zip(self.residuals.T, self.effects.T, strict=True)
        ]

    def tempered_targets(self, view: Array) -> Iterator[tuple[Array, Array]]:
        """`targets` for a whole view of correlated features, each with the factor that inflates its test.

        A batch effect ties every protein to the adjusters, each too weakly to notice. If the view follows the
        adjustment λ times more than by chance, only 1/λ² of it is made, and its bias counts as noise.
        """
        for values, target in zip(self.values.T, self.targets(view), strict=True):
            removed = values[:, None] - target
            variance = (removed**2).mean(axis=0)
            follows = self.df * ((view * removed).mean(axis=0) * inverse_sd(variance)) ** 2
            inflation = max(follows.sum() / max(np.count_nonzero(follows), 1), 1)
            tempered = values[:, None] - removed / inflation**2
            bias = (inflation - 1) * variance / inflation**4
            yield tempered, 1 + bias / np.maximum((tempered**2).mean(axis=0), 1e-12)

    def combine(self, z: list[Array], features: Array, target: Array, plain: Array) -> Array:
        """One score a feature from its two tests `z`; `plain` is the same without adjusters."""
        scores = np.array([z[0] / np.sqrt(self._estimation_factor(features, target)), z[1]])
        ceiling = np.abs(times_p(plain, 1 / MAX_GAIN))
        scores = np.sign(scores) * np.minimum(np.abs(scores), ceiling)
        shared = times_p(scores, 1 / BUDGET[:, None])
        return shared[np.abs(shared).argmax(axis=0), np.arange(shared.shape[1])]

    def _estimation_factor(self, features: Array, target: Array) -> Array:
        """The variance that the imaging score's estimated weights add to a test (the delta method).

        By chance the weights lean a little on every imaging factor. So a feature that follows a disease-free
        factor would pass, if the part of it that imaging explains were not counted as noise.
        """
        n, count = self.components.shape
        explained = ((self.components.T @ features / n) ** 2).sum(axis=0)
        along = (self.seen @ features / n * inverse_sd((self.seen**2).mean())) ** 2
        across = np.maximum(explained - along - max(count - 1, 0) / max(self.df, 1), 0)
        noise = (1 - UNSEEN) ** 2 * ((self.values[:, 1] - self.seen) ** 2).mean()
        return 1 + across * noise / np.maximum((target**2).mean(axis=0), 1e-12)

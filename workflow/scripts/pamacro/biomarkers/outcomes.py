"""The traits that features are tested against, and how their tests combine into the two claims."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pamacro.association.mixed import Model, Samples
from pamacro.association.reml import fit_model
from pamacro.association.tails import cauchy, f_test, log_p, normal_scores, z_of_log_p
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.pattern import Pattern
from pamacro.data.views import IMAGING
from pamacro.features import Array

SEVERITY_SHARE = 0.75  # of the Cauchy combination; the other outcomes share the rest equally
REDUNDANT = 0.02  # directions among the outcomes with a smaller share of the variance are rounding


@dataclass(frozen=True)
class Trait:
    name: str
    values: Array  # NaN where missing; for a diagnosis, class numbers
    meaning: str  # what a positive effect means
    odds: bool = False
    tested: bool = True  # alone. Each class of an unordered diagnosis is only reported


def _sign(values: Array, severity: Array) -> int:
    known = np.isfinite(values)
    return -1 if known.any() and values[known] @ (severity[known] - severity[known].mean()) < 0 else 1


@dataclass(frozen=True)
class Outcomes:
    """A model's traits are the `reported` outcomes, any contrasts of unordered classes, and any pattern.

    The first is severity, a lone score, or else the diagnosis.
    """

    reported: list[Trait]
    unordered: Array  # for an F test: who is in each class but the largest, rarest first
    diagnosis_name: str
    signs: Array  # of each reported outcome's change with more disease
    pattern: Pattern | None

    @staticmethod
    def of(context: Context) -> "Outcomes":
        cohort, scores = context.cohort, context.cohort.scores
        name, labels = cohort.diagnosis_name, [str(label) for label in cohort.classes]
        classes = np.where(cohort.diagnosis >= 0, cohort.diagnosis, np.nan)
        reported = [
            Trait(s, values, f"higher {s}") for s, values in zip(scores.names, scores.values.T, strict=True)
        ]
        unordered = np.zeros((0, len(cohort)))
        if len(labels) == 2 or (cohort.ordered and len(labels) > 2):
            reported.append(Trait(name, classes, "towards the last of: " + ", ".join(labels), odds=True))
        elif len(labels) > 2:
            members = np.where(np.isnan(classes), np.nan, classes == np.arange(len(labels))[:, None])
            unordered = members[np.argsort(np.nansum(members, axis=1), kind="stable")[:-1]]
            for own, label in zip(members[1:], labels[1:], strict=True):
                values = np.where(own + members[0] == 1, own, np.nan)
                reported.append(Trait(f"{name}:{label}", values, f"{label}, not {labels[0]}", True, False))
        if len(scores.names) > 1:
            severity = np.where(np.isfinite(scores.values).any(axis=1), context.design.severity, np.nan)
            title = "severity" if "severity" not in (name, *scores.names) else "shared_severity"
            reported.insert(0, Trait(title, severity, "more severe, in standard deviations"))
        # Severity has no say in the direction of classes that were given in order.
        signs = np.array([_sign(trait.values, context.design.severity) for trait in reported])
        signs[[trait.odds and cohort.ordered for trait in reported]] = 1
        pattern = None
        if reported and reported[0].tested and (imaging := cohort.of_role(IMAGING)):
            regions = normal_scores(np.hstack([table.values for table in imaging.values()]))
            regions[:, ~context.with_exposures] = np.nan
            pattern = Pattern.of(regions, signs[0] * reported[0].values, context.exposure_basis)
        return Outcomes(reported, unordered, name, signs, pattern)

    @property
    def clinical(self) -> int:
        """How many traits precede the pattern."""
        return len(self.reported) + len(self.unordered)

    @property
    def tested(self) -> list[int]:
        """The traits of the disease claim."""
        alone = [k for k, outcome in enumerate(self.reported) if outcome.tested]
        return alone + list(range(len(self.reported), self.clinical))

    def model(self, context: Context, basis: Array, subjects: Array) -> Model:
        traits = [outcome.values for outcome in self.reported]
        if len(self.unordered):  # made uncorrelated, so that their tests add up
            known = Samples(basis, (subjects & np.isfinite(self.unordered[0]))[None])
            rest = known.project(self.unordered, np.zeros(len(self.unordered), int))
            axes, sizes = np.linalg.qr(rest.T)
            traits += list(np.where(known.masks, (axes * (np.abs(np.diag(sizes)) > 1e-6)).T, np.nan))
        traits += [self.pattern.values] if self.pattern else []
        return fit_model(context.effects, basis, np.where(subjects, traits, np.nan))

    def disease(self, z: Array, df: Array | None) -> pd.DataFrame:
        """From traits × features: `log_p`, the `outcome` with the least p, and the score `z` with its sign.

        Without `df`, the contrasts' tests may be correlated, and are combined as the outcomes' are.
        """
        alone = [k for k in self.tested if k < len(self.reported)]
        logs, names = log_p(z[alone]), [self.reported[k].name for k in alone]
        if len(self.unordered):
            contrasts = slice(len(self.reported), self.clinical)
            equal = np.ones(len(self.unordered))
            joint = cauchy(log_p(z[contrasts]), equal) if df is None else f_test(z[contrasts], df[contrasts])
            logs, names = np.vstack([logs, joint]), [*names, self.diagnosis_name]
        rest = [(1 - SEVERITY_SHARE) / max(len(names) - 1, 1)] * (len(names) - 1)
        combined = cauchy(logs, np.array([SEVERITY_SHARE, *rest]))
        best = np.nan_to_num(logs).argmin(axis=0)
        leading = np.array([*alone, 0])[best]  # an F test has no direction of its own
        rising = self.signs[leading] * np.take_along_axis(z, leading[None], axis=0)[0]
        sign, outcome = np.where(rising < 0, -1, 1) if alone else 1, pd.Categorical.from_codes(best, names)
        return pd.DataFrame({"log_p": combined, "z": sign * z_of_log_p(combined), "outcome": outcome})

    def guide(self, z: Array, sides: Array) -> Array:
        """What the pattern's score adds to the outcomes' scores, as a standard normal score itself.

        Under the disease null it is independent of them, so it may weight their tests. The scores of a null
        feature correlate as the traits' `sides` do.
        """
        if not self.pattern:
            return np.full(z.shape[1], np.nan)
        unit = sides / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1e-300)
        outcomes = unit[self.tested]
        slopes = np.linalg.pinv(outcomes @ outcomes.T, REDUNDANT, hermitian=True) @ (outcomes @ unit[-1])
        rest = np.linalg.norm(unit[-1] - slopes @ outcomes)
        return (z[-1] - slopes @ np.nan_to_num(z[self.tested])) / max(rest, np.sqrt(REDUNDANT))

"""The test of a feature against a trait, on the subjects who have both."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields

import numpy as np

from pamacro.association.kinship import WHOLE
from pamacro.association.mixed import LOOSE, Model, batches, dot, squares
from pamacro.association.saddlepoint import tempered
from pamacro.association.tails import z_of_correlation
from pamacro.features import Array

MIN_DF = 5  # with fewer degrees of freedom, nothing is tested
Rows = Callable[[Array], Array]  # from features' numbers to features × subjects, NaN where missing


@dataclass(frozen=True)
class Associations:
    """Arrays of one shape. Where no test could be made, the first three are NaN."""

    effect: Array  # on the trait, of one unit of the feature
    standard_error: Array
    z: Array  # the normal score of the p-value
    n: Array
    df: Array

    @staticmethod
    def untested(*shape: int) -> "Associations":
        return Associations(*np.full((3, *shape), np.nan), *np.zeros((2, *shape), np.int32))

    @staticmethod
    def of(xy: Array, xx: Array, yy: Array, n: Array, df: Array) -> "Associations":
        """The t test from xᵀPy, xᵀPx and yᵀPy. `df` is what the fixed effects and the feature leave."""
        xx = np.where((xx > 0) & (yy > 0) & (df >= MIN_DF), xx, np.nan)
        error = np.sqrt(np.maximum(yy - xy**2 / xx, 0) / (xx * df))
        return Associations(xy / xx, error, z_of_correlation(xy / np.sqrt(xx * yy), df), n, df)

    def __getitem__(self, at: object) -> "Associations":
        return Associations(*(getattr(self, column.name)[at] for column in fields(self)))

    def __setitem__(self, at: object, other: "Associations") -> None:
        for column in fields(self):
            getattr(self, column.name)[at] = getattr(other, column.name)

    def correlation(self) -> Array:
        spread = self.effect**2 + self.df * self.standard_error**2
        return self.effect / np.sqrt(np.where(spread > 0, spread, np.nan))

    def temper(self, features: Array, sides: Array, masks: Array) -> None:
        """Correct z, in place, for sides that are far from normal. Both are free of the basis."""
        r, root = np.nan_to_num(self.correlation()), np.sqrt(np.maximum(self.df + 1.0, 1))
        r = tempered(r * root, np.ascontiguousarray(features), np.ascontiguousarray(sides), masks) / root
        self.z[:] = np.where(np.isnan(self.z), np.nan, z_of_correlation(r, self.df))


@dataclass(frozen=True)
class Solved:
    """Some tests, each as a model of its own."""

    model: Model
    features: Array  # free of the basis; zero if nothing is left
    weighted: Array  # P·x
    sides: Array  # P·y

    def associations(self) -> Associations:
        samples = self.model.samples
        xy, xx = dot(self.features, self.sides), dot(self.features, self.weighted)
        found = Associations.of(xy, xx, dot(self.model.residuals, self.sides), samples.size, samples.df - 1)
        found.temper(self.features, self.sides, samples.masks)
        return found


def free_of_basis(model: Model, values: Array, traits: Array | None = None) -> Array:
    """Each row within the subjects of its trait, by default in order. A constant becomes exactly zero."""
    rest = model.samples.project(values, np.arange(len(model)) if traits is None else traits)
    return rest * (dot(rest, rest) > 1e-10 * squares(values))[:, None]


def solve_tests(
    model: Model,
    rows: Rows,
    features: Array,
    traits: Array,
    left_out: Array | int = WHOLE,
    near: Array | None = None,
) -> Iterator[tuple[Array, Solved]]:
    """Batches of the (feature, trait) tests, with their places in the list.

    `near` is P·y on all of each trait's subjects, by part left out and trait, if that is known already.
    """
    parts = np.broadcast_to(left_out, len(traits))
    order = np.lexsort((traits, parts))
    for tests in (order[batch] for batch in batches(len(order), len(model.basis))):
        values, each = rows(features[tests]), np.arange(len(tests))
        own = model.restricted(traits[tests], np.isfinite(values))
        rest = free_of_basis(own, values)
        kinds = np.column_stack([traits[tests], parts[tests], own.samples.pattern])
        _, first, kind = np.unique(kinds, return_index=True, return_inverse=True, axis=0)
        part = parts[tests][first]
        start = None if near is None else own.samples.project(near[part, traits[tests][first]], first)
        sides = own.solve(own.residuals[first], first, part, start=start)[kind.ravel()]
        yield tests, Solved(own, rest, own.solve(rest, each, parts[tests], LOOSE), sides)


def exact_tests(
    model: Model,
    rows: Rows,
    features: Array,
    traits: Array,
    left_out: Array | int = WHOLE,
    near: Array | None = None,
) -> Associations:
    found = Associations.untested(len(traits))
    for tests, solved in solve_tests(model, rows, features, traits, left_out, near):
        found[tests] = solved.associations()
    return found

"""One block update of Algorithm 1: a convex problem in the columns × features matrix B of one view.

    minimise  Σ_k [½ curvature_k b_kᵀ G_k b_k − linear_kᵀ b_k] + cross-entropy of the last columns + Ω(B)

A constrained column has no square in its loss, but must keep b_kᵀ G_k b_k ≤ 1; its curvature is then the
constraint's multiplier. Kernels that call each other share this file, as Numba's cache requires.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from pamacro.features import Array

# Without `forceinline`, fresh and cached builds run copies of a callee that round differently.
kernel = njit(
    cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy", forceinline=True
)
MIN_STIFFNESS = 0.05  # of the augmented Lagrangian, when the multiplier itself is smaller


class Smooth(NamedTuple):
    grams: Array  # distinct G × features × features
    gram_of: Array  # which G each quadratic column has
    linear: Array  # quadratic columns × features
    constrained: Array
    design: Array  # features × subjects, for the class columns
    labels: Array  # class of each subject, -1 if unknown


class Norms(NamedTuple):
    """Ω(B) = l1·‖B‖₁ + group·‖B‖₂,₁ + fused·‖B‖_FGL + ridge·½‖B‖², past the first `free` features."""

    l1: float
    group: float
    fused: float
    ridge: float
    free: int
    linked: Array  # whether each feature and the next are neighbours; all other neighbours are zero rows


@kernel
def chain(norms: Array, linked: Array, fused: float) -> None:
    """In place, the t ≥ 0 that minimises ½‖t − norms‖² + fused·Σ √(t_j² + t_{j+1}²), with zeros at each end.

    The zeros are exact. At t_j = 0 each side resists with a slope between 0 and `fused`: the part of the
    link's dual disc that the neighbour does not need to stay zero itself. One pass each way finds it.
    """
    size = len(norms)
    left, right = np.full(size, fused), np.full(size, fused)
    for j in range(1, size):
        if linked[j - 1] and norms[j - 1] > left[j - 1]:
            left[j] = np.sqrt(max(fused**2 - (norms[j - 1] - left[j - 1]) ** 2, 0.0))
    for j in range(size - 2, -1, -1):
        if linked[j] and norms[j + 1] > right[j + 1]:
            right[j] = np.sqrt(max(fused**2 - (norms[j + 1] - right[j + 1]) ** 2, 0.0))
    for j in range(size):
        if norms[j] <= left[j] + right[j]:
            norms[j] = 0.0
    start = 0
    for j in range(size):
        if norms[j] == 0:
            start = j + 1
        elif not (linked[j] and norms[j + 1] > 0):
            norms[start] -= fused
            norms[j] -= fused
            if j > start:
                _run(norms[start : j + 1], fused)
            start = j + 1
    for j in range(size):
        if norms[j] < 1e-14:  # a run's tail decays geometrically, into rounding error
            norms[j] = 0.0


@kernel
def _run(t: Array, fused: float) -> None:
    """The chain problem on one run of non-zero rows, by primal-dual Newton steps (a tridiagonal system).

    Dual block ascent is simpler, but stalls on a run that has only just entered.
    """
    size = len(t)
    work = np.empty((9, size))
    goal, diagonal, above, below, move = work[0], work[1], work[2], work[3], work[4]
    first, second, length, previous = work[5], work[6], work[7], work[8]  # per link: its dual, and its norm
    for j in range(size):
        goal[j] = t[j] = max(t[j], 1e-100)
    first[:], second[:] = 0.7, 0.7
    for _ in range(100):
        for j in range(size):
            diagonal[j], move[j], previous[j] = 1.0, goal[j] - t[j], t[j]
        for j in range(size - 1):
            length[j] = np.sqrt(t[j] ** 2 + t[j + 1] ** 2)
            a, b, stiffness = t[j] / length[j], t[j + 1] / length[j], fused / length[j]
            diagonal[j] += stiffness * (1 - first[j] * a)
            diagonal[j + 1] += stiffness * (1 - second[j] * b)
            above[j], below[j] = -stiffness * first[j] * b, -stiffness * second[j] * a
            move[j] -= fused * a
            move[j + 1] -= fused * b
        worst = 0.0
        for j in range(size):
            worst = max(worst, abs(move[j]) / (goal[j] + fused))
        if worst < 1e-13:
            return
        for j in range(size - 1):
            diagonal[j + 1] -= below[j] / diagonal[j] * above[j]
            move[j + 1] -= below[j] / diagonal[j] * move[j]
        for j in range(size - 1, -1, -1):
            move[j] = (move[j] - (above[j] * move[j + 1] if j < size - 1 else 0.0)) / diagonal[j]
            t[j] = max(t[j] + move[j], t[j] / 10)
        for j in range(size - 1):
            growth = (previous[j] * move[j] + previous[j + 1] * move[j + 1]) / length[j]
            a = max(previous[j] + move[j] - first[j] * growth, 0.0) / length[j]
            b = max(previous[j + 1] + move[j + 1] - second[j] * growth, 0.0) / length[j]
            scale = 1 / max(np.sqrt(a * a + b * b), 1.0)
            first[j], second[j] = a * scale, b * scale


@kernel
def prox(z: Array, omega: Norms, step: float) -> None:
    """In place, the proximal map of step·Ω: threshold the entries, shrink the rows, then solve the chain."""
    size = z.shape[1] - omega.free
    norms, threshold = np.zeros(size), step * omega.l1
    for k in range(len(z)):
        column = z[k, omega.free :]
        for j in range(size):
            column[j] -= min(max(column[j], -threshold), threshold)
            norms[j] += column[j] * column[j]
    shrunk = np.empty(size)
    for j in range(size):
        norms[j] = np.sqrt(norms[j])
        shrunk[j] = max(norms[j] - step * omega.group, 0.0)
    if omega.fused > 0:
        chain(shrunk, omega.linked, step * omega.fused)
    for j in range(size):
        shrunk[j] /= max(norms[j], 1e-300) * (1 + step * omega.ridge)
    for k in range(len(z)):
        column = z[k, omega.free :]
        for j in range(size):
            column[j] *= shrunk[j]


@kernel
def penalty(b: Array, omega: Norms) -> float:
    total, previous = 0.0, 0.0
    for j in range(omega.free, b.shape[1]):
        square = 0.0
        for k in range(len(b)):
            total += omega.l1 * abs(b[k, j])
            square += b[k, j] * b[k, j]
        total += (
            omega.group * np.sqrt(square)
            + omega.ridge * square / 2
            + omega.fused * np.sqrt(previous + square)
        )
        previous = square if omega.linked[j] else 0.0
        total += omega.fused * np.sqrt(square - previous)
    return total


@kernel
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _combine(weights: Array, matrix: Array, out: Array) -> None:
    """out = weights @ matrix, skipping zero weights."""
    out[:] = 0
    for j in range(len(weights)):
        weight = weights[j]
        if weight != 0:
            for i in range(len(out)):
                out[i] += weight * matrix[j, i]


@kernel
def _map(b: Array, f: Smooth, products: Array, logits: Array) -> None:
    """G_k b_k for the quadratic columns, and the logits for the others."""
    for k in range(len(products)):
        _combine(b[k], f.grams[f.gram_of[k]], products[k])
    for c in range(len(logits)):
        _combine(b[len(products) + c], f.design, logits[c])


@kernel
def _exp(x: float) -> float:
    """eˣ for x ≤ 0 to within 1e-14, as (Taylor series of x/32)³². Unlike the library's, it vectorises."""
    y, value = max(x, -40.0) / 32, 1.0
    for k in range(18, 0, -1):
        value = 1 + value * y * (1 / k)
    for _ in range(5):
        value *= value
    return value


@kernel
def _cross_entropy(logits: Array, labels: Array, errors: Array, wanted: bool) -> float:
    """Fills `errors` with the gradient by logit, and returns the loss if `wanted`."""
    loss, n = 0.0, len(labels)
    if not len(logits):
        return loss
    top, total = logits[0].copy(), np.zeros(n)
    for c in range(1, len(logits)):
        for i in range(n):
            top[i] = max(top[i], logits[c, i])
    for c in range(len(logits)):
        for i in range(n):
            errors[c, i] = _exp(logits[c, i] - top[i])
            total[i] += errors[c, i]
    for c in range(len(logits)):
        for i in range(n):
            errors[c, i] = (labels[i] >= 0) * (errors[c, i] / total[i] - (c == labels[i])) / n
    for i in range(n if wanted else 0):
        if labels[i] >= 0:
            loss += (np.log(total[i]) + top[i] - logits[labels[i], i]) / n
    return loss


@kernel
def _descend(
    b: Array, f: Smooth, curvature: Array, products: Array, errors: Array, step: float, out: Array
) -> None:
    """out = B − step·gradient."""
    for k in range(len(products)):
        for j in range(b.shape[1]):
            out[k, j] = b[k, j] - step * (curvature[k] * products[k, j] - f.linear[k, j])
    for c in range(len(errors)):
        for j in range(b.shape[1]):
            out[len(products) + c, j] = b[len(products) + c, j] - step * _dot(f.design[j], errors[c])


@kernel
def _workspace(b: Array, f: Smooth) -> tuple[Array, Array]:
    products, logits = np.empty_like(f.linear), np.empty((len(b) - len(f.linear), len(f.labels)))
    _map(b, f, products, logits)
    return products, logits


@kernel
def assess(b: Array, f: Smooth, omega: Norms, curvature: Array) -> tuple[float, float]:
    """The block's objective, and its optimality residual: ‖B − prox(B − ∇)‖∞ and complementary slackness."""
    products, logits = _workspace(b, f)
    errors, moved = np.empty_like(logits), np.empty_like(b)
    value, residual = _cross_entropy(logits, f.labels, errors, True) + penalty(b, omega), 0.0
    for k in range(len(products)):
        variance = max(_dot(b[k], products[k]), 0.0)
        value -= _dot(b[k], f.linear[k])
        if f.constrained[k]:
            residual = max(residual, abs(min(curvature[k], 1 - np.sqrt(variance))))
        else:
            value += curvature[k] * variance / 2
    _descend(b, f, curvature, products, errors, 1.0, moved)
    prox(moved, omega, 1.0)
    for k in range(len(b)):
        for j in range(b.shape[1]):
            residual = max(residual, abs(moved[k, j] - b[k, j]))
    return value, residual


@kernel
def _extrapolate(new: Array, old: Array, ahead: Array, momentum: float) -> None:
    for k in range(len(new)):
        for j in range(new.shape[1]):
            ahead[k, j] = new[k, j] + momentum * (new[k, j] - old[k, j])
            old[k, j] = new[k, j]


@kernel
def _accelerate(
    b: Array, f: Smooth, omega: Norms, stiffness: Array, radius: Array, goal: float, budget: int
) -> int:
    """FISTA with backtracking and restarts. Column k pays ½ stiffness·(its standard deviation − radius)₊²."""
    products, logits = _workspace(b, f)
    y, y_products, y_logits = b.copy(), products.copy(), logits.copy()
    x, x_products, x_logits = b.copy(), products.copy(), logits.copy()
    errors, curvature = np.empty_like(logits), stiffness.copy()
    step, t = 0.25, 1.0
    for iteration in range(1, budget + 1):
        _cross_entropy(y_logits, f.labels, errors, False)
        for k in range(len(products)):
            if radius[k] > 0:
                deviation = np.sqrt(max(_dot(y[k], y_products[k]), radius[k] ** 2))
                curvature[k] = stiffness[k] * (1 - radius[k] / deviation)
        _descend(y, f, curvature, y_products, errors, step, x)
        prox(x, omega, step)
        _map(x, f, x_products, x_logits)
        length = bend = largest = turn = 0.0
        for k in range(len(b)):
            for j in range(b.shape[1]):
                move = x[k, j] - y[k, j]
                length += move * move
                largest = max(largest, abs(move))
                turn += move * (x[k, j] - b[k, j])
                if k < len(products):
                    bend += stiffness[k] * move * (x_products[k, j] - y_products[k, j])
        for c in range(len(logits)):
            for i in range(len(f.labels)):
                bend += (x_logits[c, i] - y_logits[c, i]) ** 2 / (2 * len(f.labels))  # Böhning's bound
        if step * bend > length and largest > 1e-15:
            step = 0.8 * length / bend
            continue
        t = 1.0 if turn < 0 else t
        t, last = (1 + np.sqrt(1 + 4 * t * t)) / 2, t
        _extrapolate(x, b, y, (last - 1) / t)
        _extrapolate(x_products, products, y_products, (last - 1) / t)
        _extrapolate(x_logits, logits, y_logits, (last - 1) / t)
        if largest <= goal * min(step, 1.0):
            return iteration
        step = min(1.02 * step, 1e3)
    return budget


@kernel
def update(
    b: Array, f: Smooth, omega: Norms, curvature: Array, tolerance: float, reduction: float, budget: int
) -> tuple[float, int]:
    """Cut the block's residual by `reduction`, in place, unless it is within `tolerance` already.

    The objective never rises. Returns the residual on entry and the iterations spent.
    """
    start_value, start_residual = assess(b, f, omega, curvature)
    if start_residual <= tolerance:
        return start_residual, 0
    start, start_curvature, value = b.copy(), curvature.copy(), start_value
    ceiling = start_value + 1e-13 * max(abs(start_value), 1.0)  # no rise beyond rounding
    goal = inner_goal = max(reduction * start_residual, tolerance / 2)
    stiffness, radius, spent = curvature.copy(), np.zeros(len(curvature)), 0
    while (
        spent < budget
    ):  # the method of multipliers; one round is exact for a column that ℓ₂,₁ does not couple
        for k in range(len(curvature)):
            if f.constrained[k]:
                stiffness[k] = max(curvature[k], MIN_STIFFNESS)
                radius[k] = 1 - curvature[k] / stiffness[k]
        spent += _accelerate(b, f, omega, stiffness, radius, inner_goal, budget - spent)
        products = _workspace(b, f)[0]
        for k in range(len(curvature)):
            if f.constrained[k]:
                deviation = np.sqrt(max(_dot(b[k], products[k]), 0.0))
                curvature[k] = stiffness[k] * max(deviation - radius[k], 0.0)
                for j in range(b.shape[1] if curvature[k] > 0 else 0):
                    b[k, j] /= deviation
        value, residual = assess(b, f, omega, curvature)
        if residual <= goal and value <= ceiling:
            break
        inner_goal = max(inner_goal / 2, 1e-3 * goal)
    if not value <= ceiling:
        _extrapolate(start, b, start, 0.0)
        for k in range(len(curvature)):
            curvature[k] = start_curvature[k]
    return start_residual, spent

"""Iterations for (I - gP) x = b, with max |b| = 1. Each gives up once it falls behind a given pace."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from lpsolve.linear import kernels
from lpsolve.linear.incomplete import Factor
from lpsolve.parallel import map_ranges
from lpsolve.types import Floats, Sparse

SETTLING = 16  # terms after which the series shows its rate
NOISE = np.random.default_rng(0).uniform(-0.01, 0.01, 4099)


@dataclass(frozen=True)
class Pace:
    """After `grace` products with P, every `per_digit` more must gain a digit."""

    grace: float
    per_digit: float

    def missed(self, products: int, residual: float) -> bool:
        return products >= self.grace and not residual < 10 ** ((self.grace - products) / self.per_digit)


@dataclass(frozen=True)
class Attempt:
    x: Floats
    residual: float  # the largest entry, as the iteration tracked it
    products: int
    per_digit: float = 0.0  # products, lately; known only for the series


def sum_series(
    matrix: Sparse, discount: float, rhs: Floats, goal: float, most: float, hopeless: float, stochastic: bool
) -> Attempt:
    """Up to `most` terms of x = b + gPb + ..., or fewer if each digit takes more than `hopeless` of them.

    For a stochastic P the terms become constant vectors, and that part of the rest is summed at once.
    """
    rows, size = kernels.rows_of(matrix), len(rhs)
    total, term, following = np.zeros(size), rhs.copy(), np.empty(size)
    errors, per_digit = [1.0], 0.0
    while True:
        job = partial(kernels.neumann_term, rows, discount, term, following, total)
        lows, highs = zip(*map_ranges(job, size, matrix.nnz + size), strict=True)
        term, following = following, term
        low, high, products = min(lows), max(highs), len(errors)
        middle = (low + high) / 2 if stochastic else 0.0
        errors.append(error := max(high - middle, middle - low))
        if not error > goal:
            break
        digits = math.log10(errors[products // 2] / error)
        per_digit = (products - products // 2) / digits if digits > 1e-9 else math.inf
        if products >= most or (products >= SETTLING and per_digit > hopeless):
            break
    total += term
    if middle:
        total += middle * discount / (1 - discount)
    return Attempt(total, error, products, per_digit)


@np.errstate(all="ignore")  # a breakdown shows as a residual that is not below 1
def bicgstab(
    matrix: Sparse, discount: float, rhs: Floats, goal: float, pace: Pace, factor: Factor | None = None
) -> Attempt:
    """Van der Vorst's method, preconditioned on the right."""
    rows, size = kernels.rows_of(matrix), len(rhs)
    x, (residual, direction, shadow, image, second_image, spare) = np.zeros(size), np.empty((6, size))
    residual[:] = direction[:] = rhs
    # b alone is often nearly all zeros, and then the method breaks down.
    np.add(rhs, np.tile(NOISE, size // len(NOISE) + 1)[:size], out=shadow)

    def product(vector: Floats, out: Floats, other: Floats) -> tuple[Floats, float, float]:
        vector = factor.solve(vector, spare) if factor else vector
        job = partial(kernels.apply_system, rows, discount, vector, out, other)
        crosses, squares = zip(*map_ranges(job, size, matrix.nnz + size), strict=True)
        return vector, np.float64(sum(crosses)), np.float64(sum(squares))

    error, rho = kernels.advance(x, residual, 0.0, direction, direction, shadow)
    products, least = 0, error
    while True:
        vector, cross, _ = product(direction, image, shadow)
        alpha = rho / cross
        error, _ = kernels.advance(x, residual, alpha, vector, image, shadow)
        if not error > goal:
            return Attempt(x, error, products + 1)
        vector, cross, square = product(residual, second_image, residual)
        omega, previous = cross / square, rho
        error, rho = kernels.advance(x, residual, omega, vector, second_image, shadow)
        products, least = products + 2, min(least, error)
        if not error > goal or pace.missed(products, least):
            return Attempt(x, error, products)
        kernels.turn(direction, residual, image, rho / np.float64(previous) * alpha / omega, omega)


def relax(matrix: Sparse, discount: float, rhs: Floats, goal: float, pace: Pace, factor: Factor) -> Attempt:
    """Correct x by the factor again and again. Slow, but with a factor that keeps no mass it cannot diverge."""
    x, residual, products = np.zeros(len(rhs)), rhs, 0
    while (error := float(np.abs(residual).max())) > goal and not pace.missed(products, error):
        x += factor.solve(residual, np.empty(len(rhs)))
        residual, products = rhs - x + discount * (matrix @ x), products + 1
    return Attempt(x, error, products)

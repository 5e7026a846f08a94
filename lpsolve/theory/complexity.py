"""The paper's Table 1: samples that suffice for J* - J(pi) <= epsilon with probability 1 - delta.

Each holds only up to constants, which differ between the methods and hide a concentrability coefficient.
Compare how they grow, not their values. `size` is N, the number of functions in the classes.
"""

import math

from lpsolve.coercion import as_number
from lpsolve.errors import InputError


def zhan(epsilon: float, discount: float, size: float, delta: float) -> float:
    """Zhan et al. 2022: eps^-6 (1-g)^-4 ln(N/delta), up to constants. Needs concentrability."""
    return _samples(epsilon, 6, discount, 4, size, delta)


def chen_jiang(epsilon: float, discount: float, size: float, delta: float, gap: float) -> float:
    """Chen and Jiang 2022: eps^-2 H^5 gap^-2 ln(N/delta) with H = 1/(1-g), up to constants. Needs concentrability."""
    return _samples(epsilon * _positive(gap, "the gap"), 2, discount, 5, size, delta)


def ozdaglar(epsilon: float, discount: float, size: float, delta: float, gap: float) -> float:
    """Ozdaglar et al. 2023: eps^-2 (1-g)^-6 gap^-2 ln(N/delta), up to constants. Needs concentrability."""
    return _samples(epsilon * _positive(gap, "the gap"), 2, discount, 6, size, delta)


def uehara(epsilon: float, discount: float, size: float, delta: float, tail: float) -> float:
    """Uehara et al. 2023: eps^(-2-4/b) (1-g)^(-6-4/b) ln(N/delta), up to constants. Needs concentrability.

    `tail` is b, the lower-tail exponent of the action gaps.
    """
    extra = 4 / _positive(tail, "the tail exponent")
    return _samples(epsilon, 2 + extra, discount, 6 + extra, size, delta)


def wmrl(epsilon: float, discount: float, size: float, delta: float) -> float:
    """Corollary 6.3: eps^-2 (1-g)^-4 ln(N/delta), up to constants, for the worst-case J~ and any data."""
    return _samples(epsilon, 2, discount, 4, size, delta)


def _samples(epsilon: float, power: float, discount: float, horizon_power: float, size: float, delta: float) -> float:
    if not 0 <= as_number(discount, "the discount") < 1:
        raise InputError(f"the discount is {discount}. These bounds need one from 0 to below 1.")
    if not (size >= 1 and 0 < as_number(delta, "delta") < 1):
        raise InputError(f"size is {size} and delta is {delta}. Give a size of 1 or more, and a delta between 0 and 1.")
    try:
        growth = _positive(epsilon, "epsilon") ** -power * (1 - discount) ** -horizon_power
    except OverflowError:
        return math.inf
    return growth * (math.log(size) - math.log(delta))


def _positive(value: float, what: str) -> float:
    if not (number := as_number(value, what)) > 0:
        raise InputError(f"{what} is {value}. Give a positive number.")
    return number

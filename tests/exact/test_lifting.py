import random
from fractions import Fraction

import numpy as np
import pytest

from lpsolve import NotCertifiedError, TooLargeError
from tests.oracle import eliminate

flint = pytest.importorskip("flint")
from lpsolve.exact import lifting  # noqa: E402


def solve(dense, rhs):
    dense = np.array(dense, dtype=object)
    row, column = np.nonzero(dense)
    x = lifting.solve(lifting.Matrix(len(dense), row, column, dense[row, column]), [flint.fmpz(b) for b in rhs])
    return [Fraction(int(numerator), int(x.denominator)) for numerator in x.numerators]


@pytest.mark.parametrize("entry_bits", [3, 21, 64, 400])
@pytest.mark.parametrize("rhs_bits", [0, 5, 3000])
def test_agrees_with_elimination(entry_bits, rhs_bits):
    rng = random.Random(entry_bits + rhs_bits)
    for size in (1, 2, 7):
        dense = [[rng.randint(-(2**entry_bits), 2**entry_bits) or 1 for _ in range(size)] for _ in range(size)]
        rhs = [rng.choice([-1, 1]) * rng.getrandbits(rhs_bits) for _ in range(size)]
        assert solve(dense, rhs) == eliminate([[*map(Fraction, row), b] for row, b in zip(dense, rhs, strict=True)])


def test_a_determinant_that_the_first_prime_divides():
    prime = 2**21 - 9
    assert solve([[prime, 0], [1, 3]], [1, 1]) == [Fraction(1, prime), Fraction(prime - 1, 3 * prime)]


def test_wrong_digits_are_caught(monkeypatch):
    lift = lifting._lift
    monkeypatch.setattr(lifting, "_lift", lambda matrix, rhs, *rest: lift(matrix, [b + 1 for b in rhs], *rest))
    with pytest.raises(NotCertifiedError):
        solve([[5, 1], [1, 3]], [1, 1])


def test_an_answer_of_too_many_digits_is_refused():
    states = np.arange(3000)
    with pytest.raises(TooLargeError, match="fewer digits"):
        lifting.solve(lifting.Matrix(3000, states, states, np.full(3000, 10**100, object)), [flint.fmpz(1)] * 3000)

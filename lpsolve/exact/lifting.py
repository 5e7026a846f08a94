"""Solve a sparse integer system exactly, by Dixon's p-adic lifting.

FLINT's own solver treats the matrix as dense at every step, which is slow once the entries have 17 digits.
Here FLINT inverts it once modulo a prime, small enough for BLAS to apply that inverse without rounding.
Each step then gives one base-p digit of the whole solution.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from flint import fmpz, fmpz_poly, nmod_mat
from scipy import sparse

from lpsolve.errors import NotCertifiedError, TooLargeError
from lpsolve.exact.rationals import Vector
from lpsolve.types import Floats, Ints, Sparse

PRIME_BITS = 21  # a sum of 4,096 products of residues stays below 2^53
PACKED = 3  # digits in one int64
MAX_DIGITS = 200_000_000  # decimal, in all the denominators together


@dataclass(frozen=True)
class Matrix:
    """A square matrix of integers in coordinate form. Repeated places add up."""

    size: int
    row: Ints
    column: Ints
    entry: np.ndarray  # Python integers

    @property
    def transposed(self) -> "Matrix":
        return Matrix(self.size, self.column, self.row, self.entry)

    def determinant_bits(self) -> int:
        """Hadamard's bound, by rows or by columns, whichever is lower."""
        bounds = []
        for line in (self.row, self.column):
            norms = np.zeros(self.size, object)
            np.add.at(norms, line, np.abs(self.entry))
            bounds.append(sum(norm.bit_length() for norm in norms))
        return min(bounds)

    def times(self, vector: Sequence[fmpz]) -> list[fmpz]:
        product = [fmpz(0)] * self.size
        for row, column, entry in zip(self.row.tolist(), self.column.tolist(), self.entry, strict=True):
            product[row] += vector[column] * entry
        return product


def solve(matrix: Matrix, rhs: Sequence[fmpz]) -> Vector:
    """The x with `matrix @ x = rhs`, checked by substitution. The matrix must not be singular."""
    bits = matrix.determinant_bits()
    if (digits := int(matrix.size * bits * np.log10(2))) > MAX_DIGITS:
        raise TooLargeError(
            f"the exact answer may have {digits:,} digits, more than the limit of {MAX_DIGITS:,}. "
            "Write the probabilities with fewer digits, or leave out --exact."
        )
    prime, inverse = _invert(matrix)
    needed_bits = 2 * bits + sum(map(abs, rhs), fmpz(0)).bit_length() + 2
    enough = int(needed_bits / np.log2(prime) / PACKED) + 1
    stream = _lift(matrix, rhs, prime, inverse)
    places, base, words = prime ** np.arange(PACKED), fmpz(prime) ** PACKED, list[Ints]()
    # Most answers are far shorter than the bound, and an early try costs little.
    for length in sorted({enough // 64 + 1, enough // 16 + 1, enough // 4 + 1, enough}):
        while len(words) < length:
            words.append(np.dot(places, list(islice(stream, PACKED))))
        residues = (fmpz_poly(column.tolist())(base) for column in np.array(words).T)
        x = _reconstruct(residues, base**length, fmpz(1) << bits)
        if x is not None and matrix.times(x.numerators) == [entry * x.denominator for entry in rhs]:
            return x
    raise NotCertifiedError("an exact solve failed its own check. This is a fault in lpsolve: please report it.")


def _invert(matrix: Matrix) -> tuple[int, Floats]:
    """A prime that does not divide the determinant, and the inverse modulo it, centred on 0."""
    for prime in (odd for odd in count(2**PRIME_BITS - 1, -2) if fmpz(odd).is_prime()):
        reduced = nmod_mat(matrix.size, matrix.size, prime)
        for row, column, entry in zip(matrix.row.tolist(), matrix.column.tolist(), matrix.entry % prime, strict=True):
            reduced[row, column] += entry
        try:
            inverse = np.fromiter(map(int, reduced.inv().entries()), float, matrix.size**2)
        except ZeroDivisionError:
            continue
        break
    inverse[inverse > prime // 2] -= prime
    return prime, inverse.reshape(matrix.size, matrix.size)


def _lift(matrix: Matrix, rhs: Sequence[fmpz], prime: int, inverse: Floats) -> Iterator[Ints]:
    """The digits of x, lowest first. The residual is kept in digits too, so every step is in machine words."""
    layers = _layers(matrix, prime)
    incoming = iter(_digits(np.array(rhs, dtype=object), prime))
    residual = np.zeros((layers.shape[0] // matrix.size + 1, matrix.size), np.int64)
    while True:
        residual[0] += next(incoming, 0)
        digit = (inverse @ (residual[0] % prime).astype(float)).astype(np.int64) % prime
        yield digit
        residual[:-1] -= (layers @ digit).reshape(-1, matrix.size)
        residual[1] += residual[0] // prime
        residual[:-1], residual[-1] = residual[1:], 0


def _layers(matrix: Matrix, prime: int) -> Sparse:
    """The matrices A_k of A = sum p^k A_k, one below the other."""
    digits = _digits(matrix.entry, prime)
    layer, place = np.nonzero(digits)
    rows = layer * matrix.size + matrix.row[place]
    shape = (len(digits) * matrix.size, matrix.size)
    return sparse.csr_array((digits[layer, place], (rows, matrix.column[place])), shape=shape)


def _digits(numbers: np.ndarray, prime: int) -> Ints:
    """One column of base-p digits per number, each with the number's sign."""

    def split(part: np.ndarray, length: int) -> list[Ints]:
        if length <= PACKED:
            word = part.astype(np.int64)
            return [word // prime**place % prime for place in range(length)]
        power = fmpz(prime) ** (length // 2)
        high = part // power
        return split(part - high * power, length // 2) + split(high, length - length // 2)

    sizes = np.abs(numbers)
    return np.array(split(sizes, int(sizes.max().bit_length() / np.log2(prime)) + 1)) * np.where(numbers < 0, -1, 1)


def _reconstruct(residues: Iterator[fmpz], modulus: fmpz, largest_denominator: fmpz) -> Vector | None:
    """The short fractions with these residues, by Euclid's algorithm; None if the modulus is too small.

    Each residue is first multiplied by the denominator so far, so only the first run is long.
    """
    largest_denominator = min(largest_denominator, (modulus // 2).isqrt())
    largest_numerator = modulus // (2 * largest_denominator)
    denominator, found = fmpz(1), []
    for residue in residues:
        above, numerator = modulus, residue * denominator % modulus
        before, factor = fmpz(0), fmpz(1)
        while numerator > largest_numerator:
            quotient, remainder = divmod(above, numerator)
            above, numerator, before, factor = numerator, remainder, factor, before - quotient * factor
        denominator *= abs(factor)
        if denominator > largest_denominator:
            return None
        found.append((numerator if factor > 0 else -numerator, denominator))
    return Vector([numerator * (denominator // own) for numerator, own in found], denominator)

"""The size of the largest model that is accepted."""

from lpsolve.errors import TooLargeError

MAX_STATES = 100_000_000
MAX_TRANSITIONS = 2_000_000_000  # indices are 32-bit
MAX_MAGNITUDE = 1e150  # its square, and its sum over any horizon, stay finite


def check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"{count:,} {what} is more than the limit of {limit:,}. Use a smaller model.")

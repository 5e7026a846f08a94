"""Predict what Clarabel would cost, and choose a method by that."""

from weakref import WeakKeyDictionary

from lpsolve import linear
from lpsolve.graph import state_graph
from lpsolve.linear.fill import Fill, predict_fill
from lpsolve.truncation import Model

AUTO_SECONDS = 0.5
ITERATIONS = 15
ROW_SECONDS, ENTRY_SECONDS = 3e-7, 3e-8  # per iteration
SPARSE_FLOP_SECONDS, DENSE_FLOP_SECONDS = 4e-10, 6e-11
DENSE_FLOPS_PER_ROW = 8000
TINY_STATES = 200

_FILLS: WeakKeyDictionary[Model, Fill] = WeakKeyDictionary()


def factor_fill(model: Model) -> Fill:
    """Clarabel's factor. A row ties all its successors to each other, so a separator is two levels thick."""
    size = model.n_states
    if size <= TINY_STATES:
        return Fill(size**2 / 2, size**3 / 3)
    if model not in _FILLS:
        _FILLS[model] = predict_fill(state_graph(model), thickness=2)
    return _FILLS[model]


def is_dense(model: Model) -> bool:
    """Whether a supernodal factorisation, fast on dense blocks but slow on each row, beats a plain one."""
    return factor_fill(model).flops > DENSE_FLOPS_PER_ROW * len(model.reward)


def automatic_method(model: Model) -> str:
    seconds = ITERATIONS * (ROW_SECONDS * len(model.reward) + ENTRY_SECONDS * model.transitions.nnz)
    if seconds < AUTO_SECONDS:
        seconds += (
            ITERATIONS * factor_fill(model).flops * (DENSE_FLOP_SECONDS if is_dense(model) else SPARSE_FLOP_SECONDS)
        )
    return "lp" if seconds < AUTO_SECONDS else "pi"


def polishing_solver(model: Model) -> linear.Factory | None:
    """A policy's factor is no larger than Clarabel's, so a small one needs no second look."""
    return linear.sparse_lu if not is_dense(model) and factor_fill(model).flops <= linear.DIRECT_FLOPS else None

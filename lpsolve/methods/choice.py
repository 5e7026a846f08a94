"""Predict what Clarabel would cost, and choose a method by that."""

from lpsolve.graph import state_graph
from lpsolve.linear.fill import predict_fill
from lpsolve.truncation import Model

AUTO_SECONDS = 0.5


def automatic_method(model: Model) -> str:
    seconds = 2e-5 * len(model.reward) + 2e-6 * model.transitions.nnz
    if seconds < AUTO_SECONDS and model.n_states > 300:
        seconds += 2e-9 * predict_fill(state_graph(model)).flops
    return "lp" if seconds < AUTO_SECONDS else "pi"

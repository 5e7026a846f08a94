"""Logs: draw one from a model, learn a policy from one, and bound a policy's true return."""

from lpsolve.offline.guarantee import Guarantee, LogEvaluation
from lpsolve.offline.learning import evaluate_log, learn
from lpsolve.offline.sampling import sample

__all__ = ["Guarantee", "LogEvaluation", "evaluate_log", "learn", "sample"]

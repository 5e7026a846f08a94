"""The paper, runnable: K. Miyaguchi, Worst-Case Offline Reinforcement Learning with Arbitrary Data Support (2024).

Equation and theorem numbers are the paper's. Every call takes an `MDP`; `lpsolve.load` makes one of a log.
"""

from lpsolve.theory import baselines, complexity
from lpsolve.theory.features import Features, aggregation
from lpsolve.theory.losses import extraction_loss, lagrangian, saddle_loss, suboptimality_bound
from lpsolve.theory.minimax import WMRL, wmrl
from lpsolve.theory.reproduction import Reproduction, reproduce
from lpsolve.theory.support import Coverage, coverage

__all__ = [
    "WMRL",
    "Coverage",
    "Features",
    "Reproduction",
    "aggregation",
    "baselines",
    "complexity",
    "coverage",
    "extraction_loss",
    "lagrangian",
    "reproduce",
    "saddle_loss",
    "suboptimality_bound",
    "wmrl",
]

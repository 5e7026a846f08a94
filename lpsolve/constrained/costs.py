"""What a limit's name stands for."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from lpsolve.errors import InputError
from lpsolve.mdp import MDP

LEAVE, DENSITY = "leave", "f"


def is_built_in(mdp: MDP, name: str, built_in: str) -> bool:
    """A model's own cost hides the built-in limit of the same name."""
    return name == built_in and name not in mdp.costs


def cost_model(mdp: MDP, name: str) -> MDP:
    """The model that pays this cost in place of the reward. Its floor is the cost's worst case."""
    if is_built_in(mdp, name, LEAVE):
        return mdp.replace(reward=np.zeros(mdp.n_pairs), minimize=True, floor=1.0)
    if name not in mdp.costs:
        known = list(dict.fromkeys([*mdp.costs, LEAVE, DENSITY]))
        nearest = get_close_matches(str(name).lower(), known, 1)
        hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
        raise InputError(f"there is no cost {name!r} to limit. {hint}Choose from {', '.join(map(repr, known))}.")
    given = mdp.source_outcomes
    outcomes = replace(given, reward=given.costs[name]) if given and name in given.costs else None
    charged = np.where(mdp.terminal[mdp.pair_state], 0.0, mdp.costs[name])
    return mdp.replace(reward=charged, minimize=True, floor=None, source_outcomes=outcomes)


def why_boundless(name: str) -> str:
    return f"at discount 1, leaving the data can cost any amount of {name!r}"

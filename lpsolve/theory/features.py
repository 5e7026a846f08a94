"""Linear function classes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError
from lpsolve.labels import name_some, positions
from lpsolve.library import checked_model
from lpsolve.mdp import MDP
from lpsolve.theory.setting import indicators
from lpsolve.types import Sparse


@dataclass(frozen=True, eq=False)
class Features:
    """One matrix, dense or sparse, for each class; None leaves that class tabular.

    `value` has a row per state. The others have a row per pair, in the model's order.
    """

    value: Any = None  # Phi: v = floor + Phi a, kept between the lowest and the highest possible value
    density: Any = None  # Psi: f = Psi b >= 0
    policy: Any = None  # u = w pi is linear in these
    test: Any = None  # Xi: the discriminators xi = Xi k, with |k| <= B

    @property
    def tabular(self) -> bool:
        return all(matrix is None for matrix in vars(self).values())

    def checked(self, mdp: MDP) -> "Features":
        """The same, as sparse matrices that fit the model."""
        return Features(**{name: _checked(matrix, name, mdp) for name, matrix in vars(self).items()})


def aggregation(mdp: MDP, groups: Sequence[Hashable] | Mapping[Any, Hashable]) -> Features:
    """State aggregation: the states of a group share v, and for each action share f, u and xi.

    `groups` names a group for each state: in order, or by label, where terminal states may be left out.
    """
    names = _by_position(checked_model(mdp), groups) if isinstance(groups, Mapping) else groups
    numbers: dict[Hashable, int] = {}
    try:
        group = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
    except TypeError as error:
        raise InputError(f"groups must be one name or number per state ({error}).") from error
    if len(group) != checked_model(mdp).n_states:
        raise InputError(f"there are groups for {len(group):,} states. Give one for each of {mdp.n_states:,}.")
    cells, cell = np.unique(group[mdp.pair_state] * len(mdp.actions) + mdp.pair_action, return_inverse=True)
    shared = indicators(cell, len(cells))
    return Features(indicators(group, len(numbers)), shared, shared, shared)


def _by_position(mdp: MDP, groups: Mapping[Any, Hashable]) -> list[Hashable]:
    places = positions(mdp.states, groups)
    if (places < 0).any():
        raise InputError(f"the groups name state {list(groups)[np.argmin(places)]!r}, which the model does not have.")
    if (missing := np.setdiff1d(np.flatnonzero(~mdp.terminal), places)).size:
        raise InputError(f"there is no group for {name_some(mdp.states, missing)}. Give each state one.")
    named = dict(zip(places.tolist(), groups.values(), strict=True))
    return [named.get(state) for state in range(mdp.n_states)]


def _checked(value: Any, name: str, mdp: MDP) -> Sparse | None:
    if value is None:
        return None
    size, noun = (mdp.n_states, "state") if name == "value" else (mdp.n_pairs, "pair")
    remedy = f"Give a matrix of real numbers with {size:,} rows, one per {noun}, and a column per feature."
    try:
        matrix = value if sparse.issparse(value) else np.asarray(value)
    except ValueError as error:
        raise InputError(f"the {name} features have rows of different lengths. {remedy}") from error
    if matrix.ndim != 2 or matrix.shape[0] != size or not matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(f"the {name} features are {matrix.dtype} of shape {matrix.shape}. {remedy}")
    matrix = sparse.csr_array(matrix.astype(float))
    if not np.isfinite(matrix.data).all():
        raise InputError(f"the {name} features are not all finite. {remedy}")
    return matrix

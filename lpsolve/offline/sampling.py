"""Draw a log from a model, to rehearse on a problem whose truth is known."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError
from lpsolve.limits import check_size
from lpsolve.log import Log
from lpsolve.mdp import MDP
from lpsolve.offline.settings import whole_number
from lpsolve.policies import on_pairs
from lpsolve.types import ENDED, Floats, Ints, Mask

MAX_ROWS = 100_000_000
LONGEST_DEFAULT_HORIZON = 10_000
NEGLIGIBLE_WEIGHT = 0.01


def sample(
    mdp: MDP,
    policy: Any = None,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    horizon: int | None = None,
    seed: int = 0,
) -> Log:
    """A log of `episodes` from the start distribution, or of `steps` independent samples from the data distribution.

    policy: anything that `evaluate` takes. Where it makes no choice, actions follow the data distribution.
    horizon: an episode is cut off after this many steps; by default when the discount has left 1% of the
        weight, and after 10,000 at most. It is also cut off at a state where the logger has nothing to choose.
    A state that is never left and pays nothing counts as terminal.
    """
    if not isinstance(mdp, MDP):
        raise InputError(f"expected an MDP, not {type(mdp).__name__}. Read a file with lpsolve.load first.")
    if (episodes is None) == (steps is None):
        raise InputError("give either --episodes N or --steps N (episodes= or steps= in the library).")
    if steps is not None and horizon is not None:
        raise InputError("independent samples have no horizon. Drop it, or ask for episodes.")
    rng = np.random.default_rng(whole_number(seed, "the seed", 0))
    outcomes, terminal = mdp.outcomes, mdp.terminal | _absorbing(mdp)
    source = mdp.pair_state[outcomes.pair]
    totals = np.bincount(outcomes.pair, outcomes.mass, mdp.n_pairs)
    chance = (_action_chances(mdp, policy, terminal) / np.where(totals > 0, totals, 1.0))[outcomes.pair] * outcomes.mass
    wheel = Wheel(source, chance, mdp.n_states)
    if steps is not None:
        weight = np.bincount(mdp.pair_state, mdp.mu, mdp.n_states).astype(float)
        drawn, offsets = wheel.spin(_draw_states(weight * wheel.live, steps, "steps", rng), rng), None
    else:
        horizon = _default_horizon(mdp.discount) if horizon is None else whole_number(horizon, "the horizon", 1)
        starts = _draw_states(mdp.p0 * wheel.live, episodes, "episodes", rng)
        drawn, offsets = _roll_out(wheel, outcomes.next_state, starts, horizon, rng)
    return Log(
        states=mdp.states,
        actions=mdp.actions,
        state=source[drawn],
        action=mdp.pair_action[outcomes.pair[drawn]],
        reward=outcomes.reward[drawn],
        next_state=outcomes.next_state[drawn],
        terminal=terminal,
        episode_offsets=offsets,
        costs={name: cost[drawn] for name, cost in outcomes.costs.items()},
    )


class Wheel:
    """Draws an action and its outcome at once: state s owns the stretch [s, s + 1) of one rising list of edges."""

    def __init__(self, state: Ints, chance: Floats, n_states: int) -> None:
        possible = np.flatnonzero(chance > 0)
        self.outcomes = possible[np.argsort(state[possible], kind="stable")]
        sizes = np.bincount(state[possible], minlength=n_states)
        self.live, self.last = sizes > 0, sizes.cumsum() - 1
        total = np.append(0.0, chance[self.outcomes].cumsum())
        self.edges = total[1:] + np.repeat(np.arange(n_states) - total[self.last + 1 - sizes], sizes)
        self.edges[self.last[self.live]] = np.flatnonzero(self.live) + 1

    def spin(self, state: Ints, rng: np.random.Generator) -> Ints:
        place = self.edges.searchsorted(state + rng.random(len(state)), side="right")
        return self.outcomes[np.minimum(place, self.last[state])]


def _absorbing(mdp: MDP) -> Mask:
    outcomes = mdp.outcomes
    source = mdp.pair_state[outcomes.pair]
    matters = (outcomes.next_state != source) | (outcomes.reward != 0)
    for cost in outcomes.costs.values():
        matters |= cost != 0
    absorbing = ~mdp.dead_ends
    absorbing[source[matters & (outcomes.mass > 0)]] = False
    absorbing[mdp.pair_state[~mdp.known]] = False
    return absorbing


def _action_chances(mdp: MDP, policy: Any, terminal: Mask) -> Floats:
    """Per pair, the chance of taking it in its state."""
    if policy is None:
        totals = np.bincount(mdp.pair_state, mdp.mu, mdp.n_states)
        chance = mdp.mu / np.where(totals > 0, totals, 1.0)[mdp.pair_state]
    else:
        chance = on_pairs(mdp.replace(unlisted_no_data=False), policy, logger_policy(mdp)).probability
    chance = chance * ~terminal[mdp.pair_state]
    if (unknown := np.flatnonzero(chance * ~mdp.known)).size:
        raise InputError(f"the policy takes {mdp.name_pair(unknown[0])}, which has no transitions. Choose another.")
    return chance


def logger_policy(mdp: MDP) -> Any:
    """mu(a|s) as an S x A matrix, and every action alike in a state without data."""
    seen = np.bincount(mdp.pair_state, mdp.mu, mdp.n_states) > 0
    weight = np.where(seen[mdp.pair_state], mdp.mu, 1.0)
    chance = weight / np.bincount(mdp.pair_state, weight, mdp.n_states)[mdp.pair_state]
    return sparse.csr_array((chance, (mdp.pair_state, mdp.pair_action)), shape=(mdp.n_states, len(mdp.actions)))


def _draw_states(weight: Floats, size: Any, what: str, rng: np.random.Generator) -> Ints:
    size = whole_number(size, f"the number of {what}", 1)
    check_size(size, MAX_ROWS, what)
    if not weight.any():
        raise InputError(f"there is no state to draw {what} from: each is terminal or has no data.")
    return rng.choice(len(weight), size, p=weight / weight.sum())


def _default_horizon(discount: float) -> int:
    if discount in (0, 1):
        return LONGEST_DEFAULT_HORIZON if discount else 1
    return min(math.ceil(math.log(NEGLIGIBLE_WEIGHT) / math.log(discount)), LONGEST_DEFAULT_HORIZON)


def _roll_out(wheel: Wheel, target: Ints, state: Ints, horizon: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Advance all episodes together. Returns their outcomes, episode by episode, and the offsets."""
    goes_on = (target != ENDED) & wheel.live[target]
    if goes_on[wheel.outcomes].all():
        check_size(len(state) * horizon, MAX_ROWS, "rows")
    episode, rows = np.arange(len(state)), 0
    drawn: list[Ints] = []
    owners: list[Ints] = []
    while len(episode) and len(drawn) < horizon:
        check_size(rows := rows + len(episode), MAX_ROWS, "rows")
        outcome = wheel.spin(state, rng)
        drawn.append(outcome)
        owners.append(episode)
        alive = goes_on[outcome]
        state, episode = target[outcome[alive]], episode[alive]
    owner = np.concatenate(owners)
    return np.concatenate(drawn)[np.argsort(owner, kind="stable")], np.append(0, np.bincount(owner).cumsum())

"""Kinds of log on which a bound could fail, each drawn from a model whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from lpsolve import MDP, Log, examples, learn, sample
from lpsolve.assembly import from_outcomes
from lpsolve.log import UNRECORDED
from lpsolve.offline import Guarantee
from lpsolve.offline.guarantee import BETTER
from lpsolve.types import ENDED, ranges


@dataclass(frozen=True)
class Trial:
    result: Guarantee
    true_return: float
    bound_failed: bool
    false_verdict: bool


@dataclass(frozen=True)
class Scenario:
    """The logger is the model's data distribution."""

    mdp: MDP
    size: dict  # keywords of `sample`
    options: dict = field(default_factory=dict)  # keywords of `learn`
    keep: Callable[[Log], Log] = lambda log: log  # how the log was stored

    def draw(self, seed):
        return self.keep(sample(self.mdp, seed=seed, **self.size))

    def true_return(self, policy):
        """By a dense solve. `policy` has an action per state, or None for the logger."""
        mdp = self.mdp
        action = np.array([-1 if choice is None else mdp.actions.index(choice) for choice in policy])[mdp.pair_state]
        weight = np.where(action < 0, mdp.mu + 1e-300, action == mdp.pair_action)
        mixing = np.zeros((mdp.n_states, mdp.n_pairs))
        mixing[mdp.pair_state, np.arange(mdp.n_pairs)] = weight / np.bincount(mdp.pair_state, weight)[mdp.pair_state]
        system = np.eye(mdp.n_states) - mdp.discount * mixing @ mdp.transitions
        return float(mdp.p0 @ np.linalg.solve(system, mixing @ mdp.reward))

    def trial(self, seed, confidence=0.95):
        mdp = self.mdp
        result = learn(self.draw(seed), mdp.discount, confidence=confidence, **self.options)
        true, logger = self.true_return(result.policy), self.true_return([None] * mdp.n_states)
        false_verdict = result.verdict == BETTER and mdp.sign * (true - logger) <= 1e-12
        return Trial(result, true, mdp.sign * (result.lower_bound - true) > 0, false_verdict)


def model(rows, discount, **fields):
    """From rows of state, action, next state, probability and reward."""
    state, action, target, chance, reward = np.array(rows, float).T
    labels = range(int(state.max()) + 1), range(int(action.max()) + 1)
    return from_outcomes(
        *labels, state.astype(int), action.astype(int), target.astype(int), chance, reward, discount=discount, **fields
    )


def equal_arms(arms=8):
    """Every policy is worth 1/2, so the best-looking arm is pure luck."""
    return model([(0, arm, ENDED, 0.5, reward) for arm in range(arms) for reward in (0, 1)], 1.0)


def catastrophe():
    """The bold action pays more, until its 1-in-400 loss of 100. Many logs never show that."""
    rows = [(s, 0, s + 1 if s < 2 else ENDED, 1, 0.8) for s in range(3)]
    rows += [(s, 1, s + 1 if s < 2 else ENDED, 0.9975, 1) for s in range(3)]
    return model(rows + [(s, 1, ENDED, 0.0025, -100) for s in range(3)], 1.0, start=np.eye(3)[0])


def corridor(length=5, **fields):
    """Every step costs 1. Walking moves on half the time; running does so more often, or falls back to the start."""
    ahead = [*range(1, length), ENDED]
    moves = [(s, 0, t, 0.5) for s in range(length) for t in (s, ahead[s])]
    moves += [(s, 1, t, p) for s in range(length) for t, p in ((ahead[s], 0.85), (0, 0.15))]
    cost = 1 if fields.get("minimize") else -1
    return model([(*move, cost) for move in moves], 1.0, start=np.eye(length)[0], **fields)


def lingering():
    """Ending pays 1, and soon is better. A log that hides the steps which did not end would flatter it."""
    return model([(0, a, t, p, r) for a in (0, 1) for t, p, r in ((0, 0.8, 0), (ENDED, 0.2, 1))], 0.7)


def signed(mdp):
    return mdp.replace(reward=mdp.reward - 0.6)


def sorted_by_reward(log):
    order = np.argsort(log.reward, kind="stable")
    return replace(log, **{name: getattr(log, name)[order] for name in ("state", "action", "reward", "next_state")})


def aggregated(log):
    columns = np.column_stack([log.state, log.action, log.next_state, log.reward])
    rows, count = np.unique(columns, axis=0, return_counts=True)
    state, action, target = rows[:, :3].T.astype(int)
    return replace(log, state=state, action=action, next_state=target, reward=rows[:, 3], count=count.astype(float))


def without_last_states(log):
    last = np.isin(np.arange(len(log.state)) + 1, log.episode_offsets)
    return replace(log, next_state=np.where(last & (log.next_state != ENDED), UNRECORDED, log.next_state))


def still_running(log):
    """Each episode is watched for a random number of steps, as customers who joined at different times are."""
    lengths = np.diff(log.episode_offsets)
    watched = np.minimum(lengths, np.random.default_rng(len(log.state)).geometric(0.3, len(lengths)))
    rows = ranges(log.episode_offsets[:-1], log.episode_offsets[:-1] + watched)
    columns = {name: getattr(log, name)[rows] for name in ("state", "action", "reward", "next_state")}
    return without_last_states(replace(log, **columns, episode_offsets=np.append(0, watched.cumsum())))


def customers():
    """An offer costs now and keeps the customer longer. A rare refund puts the floor far below every value."""
    rows = [(0, 0, 0, 0.7, 1), (0, 0, ENDED, 0.3, 0), (0, 1, 0, 0.88, 0.8), (0, 1, 0, 0.02, -2), (0, 1, ENDED, 0.1, 0)]
    return model(rows, 0.9)


def scenarios():
    garnet = examples.garnet(8, discount=0.9, seed=1)
    return {
        "equal arms": Scenario(equal_arms(), {"episodes": 2000}),
        "rows sorted by reward": Scenario(equal_arms(), {"steps": 2000}, keep=sorted_by_reward),
        "negative rewards": Scenario(signed(garnet), {"episodes": 300}),
        "discount 1, step costs": Scenario(corridor(), {"episodes": 500}, {"floor": -30}),
        "costs to minimise": Scenario(corridor(minimize=True), {"episodes": 500}, {"floor": 30, "minimize": True}),
        "rare catastrophe": Scenario(catastrophe(), {"episodes": 300}, {"floor": -100}),
        "broken coverage": Scenario(signed(examples.garnet(20, discount=0.9, coverage=0.6, seed=2)), {"steps": 10_000}),
        "tiny log": Scenario(equal_arms(2), {"episodes": 30}),
        "one trajectory": Scenario(garnet.replace(start=np.eye(8)[0]), {"episodes": 1, "horizon": 3000}),
        "aggregated counts": Scenario(garnet, {"steps": 10_000}, keep=aggregated),
        "time limit, no last state": Scenario(lingering(), {"episodes": 1000, "horizon": 2}, keep=without_last_states),
        "episodes still running": Scenario(customers(), {"episodes": 3000}, keep=still_running),
        "the same, endings pay": Scenario(lingering(), {"episodes": 2000}, keep=still_running),
    }

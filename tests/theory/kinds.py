"""One model of every kind that the shift must handle."""

from dataclasses import replace

import pytest

from tests.builders import as_mdp
from tests.oracle import random_model


def with_terminal(seed):
    model = random_model(seed, low=-1)
    model.available[-1] = False
    return as_mdp(model, terminal=[len(model.P) - 1])


def shuffled(seed):
    mdp = as_mdp(random_model(seed, low=-1, ending=0.3))
    fields = ("pair_state", "pair_action", "reward", "transitions", "ending", "data")
    backward = list(range(mdp.n_pairs))[::-1]
    return mdp.replace(**{name: getattr(mdp, name)[backward] for name in fields})


KINDS = {
    "plain": lambda seed: as_mdp(random_model(seed)),
    "negative": lambda seed: as_mdp(random_model(seed, low=-1, ending=0.3)),
    "minimize": lambda seed: as_mdp(random_model(seed, low=-1), minimize=True),
    "high floor": lambda seed: as_mdp(replace(random_model(seed, low=-1, ending=0.3), floor=1.5)),
    "low floor": lambda seed: as_mdp(replace(random_model(seed), floor=-4.0)),
    "terminal": with_terminal,
    "shuffled": shuffled,
    "discount 0": lambda seed: as_mdp(random_model(seed, discount=0.0)),
}

every_kind = pytest.mark.parametrize(
    "mdp", [pytest.param(make(seed), id=f"{name}-{seed}") for name, make in KINDS.items() for seed in (1, 2)]
)

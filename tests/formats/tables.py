"""Small tables, and a model as plain dicts by label, so that two readings can be compared."""

import pytest

from lpsolve.formats import load


def described(mdp):
    """Each pair's data weight, reward and outcomes; the start; the terminal states; and the floor."""
    facts = {} if mdp.worst_value is None else {"floor": mdp.worst_value}
    for pair, row in enumerate(mdp.transitions.toarray()):
        name = mdp.pair_labels(pair)
        facts[*name, "data"] = 1 if mdp.data is None else mdp.data[pair]
        facts[*name, "reward"] = mdp.reward[pair]
        facts |= {(*name, "cost", cost): values[pair] for cost, values in mdp.costs.items()}
        facts |= {(*name, "to", mdp.states[target]): row[target] for target in row.nonzero()[0]}
    for state, start, terminal in zip(mdp.states, mdp.p0, mdp.terminal, strict=True):
        facts |= {(state, "start"): start, (state, "terminal"): int(terminal)}
    return facts


def assert_same_model(one, other):
    assert described(one) == pytest.approx(described(other), rel=1e-13, abs=1e-14)


def written(folder, text, name="table.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def load_text(folder, text, discount=0.5, **options):
    return load(written(folder, text), discount=discount, **options)

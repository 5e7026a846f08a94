from lpsolve import MDP


def as_mdp(model, **fields):
    """The package's view of an oracle model."""
    state, action = model.pairs
    rows = model.P[state, action]
    return MDP.from_pairs(
        state, action, model.R[state, action], rows, model.discount, model.start, model.weight[state, action],
        ending=1 - rows.sum(axis=1), floor=model.floor, actions=range(model.P.shape[1]), **fields,
    )  # fmt: skip

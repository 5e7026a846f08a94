"""What every page about a model says of it."""

import numpy as np

from lpsolve.labels import name_some
from lpsolve.mdp import MDP
from lpsolve.text import cell, counted, shortest


def model_title(mdp: MDP) -> str:
    sizes = (
        f"{counted(mdp.n_states, 'state')}, {counted(len(mdp.actions), 'action')}, discount {shortest(mdp.discount)}"
    )
    return f"{mdp.name}: {sizes}" if mdp.name else sizes


def return_name(mdp: MDP) -> str:
    return f"{'In-sample' if mdp.empirical else 'Worst-case'} {'cost' if mdp.minimize else 'return'}"


def model_facts(mdp: MDP) -> list[tuple[str, str]]:
    """How much of the model has data, and the floor."""
    choices = ~mdp.terminal[mdp.pair_state]
    covered, dead = int(np.count_nonzero(mdp.has_data & choices)), np.flatnonzero(mdp.dead_ends)
    pairs = int(np.count_nonzero(choices))
    if mdp.unlisted_no_data:
        pairs = int(np.count_nonzero(~mdp.terminal & ~mdp.dead_ends)) * len(mdp.actions)
    data = f"{covered:,} of {counted(pairs, 'pair')} ({np.floor(1000 * covered / max(pairs, 1)) / 10:g}%)"
    if dead.size:
        data += f"; none in {counted(dead.size, 'state')}: {name_some(mdp.states, dead)}"
    if covered == pairs and not dead.size:
        role = "unused, since nothing lacks data"
    elif mdp.floor is not None:
        role = "as stated"
    else:
        role = "what leaving the data is worth at worst"
    floor = "none" if mdp.worst_value is None else cell(mdp.worst_value)
    return [("Data", data), ("Floor", f"{floor}, {role}")]


def model_notes(mdp: MDP) -> list[str]:
    notes = []
    if mdp.empirical:
        notes.append(
            "This value is in-sample: it takes the log's frequencies for the truth, and is usually too hopeful. "
            "For a policy with a guarantee, use `lpsolve learn`."
        )
    if mdp.dead_ends.any():
        notes.append("If the episode ends in the states that have no data, add --dead-ends terminal.")
    return notes

"""Read the text format of IIT Bombay's CS747: `transition s a t reward probability`."""

from pathlib import Path

import numpy as np

from lpsolve.assembly import from_outcomes
from lpsolve.errors import InputError, notice
from lpsolve.formats.model_text import chosen_discount, read_text
from lpsolve.formats.words import Words, without_comments
from lpsolve.limits import MAX_STATES, check_size
from lpsolve.mdp import MDP
from lpsolve.types import Ints

SETTINGS = ("numStates", "numActions", "start", "end", "mdptype", "discount")
MAX_UNUSED_STATES = 1_000_000  # so that memory follows the file, not its header


def read(path: Path, discount: float | None = None) -> MDP:
    words = Words(without_comments(read_text(path)))
    transitions, settings = _records(words)
    n_states, n_actions = (_size(words, settings, key) for key in ("numStates", "numActions"))
    if n_states > len(words) + MAX_UNUSED_STATES:
        raise words.fault(settings["numStates"][0], f"the file is far too short for {n_states:,} states. Correct this")
    ends = settings.get("end", np.empty(0, int))
    terminal, start = np.zeros(n_states, bool), None
    terminal[words.indices(ends[~words.are("-1", ends)], n_states, "a state")] = True
    if "start" in settings:
        start = np.bincount(words.indices(settings["start"], n_states, "a state"), minlength=n_states)
    discount = _discount(words, settings, discount)
    columns: list[np.ndarray] = [
        words.indices(transitions + 1, n_states, "a state"),
        words.indices(transitions + 2, n_actions, "an action"),
        words.indices(transitions + 3, n_states, "a state"),
        words.numbers(transitions + 5, "a probability"),
        words.numbers(transitions + 4, "a reward"),
    ]
    possible = np.flatnonzero(columns[3])
    if not possible.size:
        raise InputError("the file has no transitions. Add lines of: transition state action next reward probability.")
    state, action, next_state, mass, reward = (column[possible] for column in columns)
    try:
        return from_outcomes(
            range(n_states), range(n_actions), state, action, next_state, mass, reward,
            discount=discount, terminal=terminal, start=start, fractions=words.spellings.fractions(),
        )  # fmt: skip
    except InputError as error:
        if error.row is None:
            raise
        raise words.fault(transitions[possible[error.row]], str(error)) from None


def _records(words: Words) -> tuple[Ints, dict[str, Ints]]:
    """Where each transition begins, and where the values of each setting stand."""
    begins = np.logical_or.reduce([words.are(key) for key in ("transition", *SETTINGS)])
    stray = ~(begins | words.numeric())
    stray[1:] &= ~words.are("mdptype")[:-1]
    stray[:1] = ~begins[:1]
    keywords = ", ".join(("transition", *SETTINGS))
    words.require(~stray[stray], np.flatnonzero(stray), f"is neither a number nor one of {keywords}. Correct it")
    heads = np.flatnonzero(begins)
    lengths, is_transition = np.diff(heads, append=len(words)) - 1, words.are("transition", heads)
    transitions = heads[is_transition]
    words.require(
        lengths[is_transition] == 5, transitions, "takes five numbers: state, action, next state, reward, probability"
    )
    settings = {}
    for head, length in zip(heads[~is_transition], lengths[~is_transition], strict=True):
        if words[head] in settings:
            raise words.fault(head, f"{words[head]} is given twice. Keep one")
        if length != 1 and words[head] != "end":
            raise words.fault(head, f"{words[head]} takes one value, not {length}. Correct it")
        settings[words[head]] = head + 1 + np.arange(length)
    return transitions, settings


def _size(words: Words, settings: dict[str, Ints], key: str) -> int:
    what = key.removeprefix("num").lower()
    if key not in settings:
        raise InputError(f"there is no {key} line. Add one with the number of {what}.")
    size = words.size(settings[key][0], what)
    check_size(size, MAX_STATES, what)
    return size


def _discount(words: Words, settings: dict[str, Ints], given: float | None) -> float:
    if "mdptype" in settings:
        kind = settings["mdptype"]
        words.require(
            words.are("episodic", kind) | words.are("continuing", kind), kind, "is not episodic or continuing"
        )
    if "discount" not in settings:
        notice("the discount line, which comes last, is missing. Check that the file is not cut off.")
        return chosen_discount(given)
    stored = words.numbers(settings["discount"], "a discount")
    if given is None:
        words.require((stored >= 0) & (stored <= 1), settings["discount"], "is no discount. Give a number from 0 to 1")
    return chosen_discount(given, stored[0])

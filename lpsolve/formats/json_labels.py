"""Collect the states and actions of a JSON model, and catch two spellings of one label."""

import unicodedata
from itertools import chain
from typing import Any

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.formats.json_document import Document, as_list, labels, shown
from lpsolve.formats.model_text import suggestion
from lpsolve.labels import name_some, positions
from lpsolve.mdp import MDP
from lpsolve.types import ENDED, Ints, Label, Labels


def collect(document: Document, key: str, used: list[list[Any]], mentioned: list[list[Label]]) -> Labels:
    """The states or the actions: as declared, else integers in rising order and others as they appear."""
    if document.root.get(key) is not None:
        with document.inside(key):
            found = labels(as_list(document.root[key], '["a", "b"]'), "a label")
            if len(set(found)) < len(found):
                raise InputError("a label is listed twice. List each once.")
    else:
        found = [label for label in dict.fromkeys(chain(*used)) if label is not None]
        others = list(dict.fromkeys(chain(*mentioned)))
        found += [others[row] for row in np.flatnonzero(positions(found, others) < 0)]
        if all(type(label) is int for label in found):
            found.sort()
        else:
            found = _with_one_form_of_accents(found, used + mentioned)
            _mention_lookalikes(found, key)
    return range(len(found)) if found == list(range(len(found))) else found


def _with_one_form_of_accents(found: list[Label], columns: list[list[Any]]) -> list[Label]:
    """Unicode has two ways to write an accented letter. The columns are changed to the label's first."""
    first: dict[str, str] = {}
    accented = (label for label in found if isinstance(label, str) and not label.isascii())
    usual = {label: first.setdefault(unicodedata.normalize("NFC", label), label) for label in accented}
    if len(first) == len(usual):
        return found
    for column in (*columns, found):
        column[:] = [usual.get(label, label) for label in column]
    return list(dict.fromkeys(found))


def _mention_lookalikes(found: list[Label], what: str) -> None:
    first: dict[str, Label] = {}
    for label in found:
        plain = unicodedata.normalize("NFKC", str(label)).strip().rstrip(".").casefold()
        if plain and (twin := first.setdefault(plain, label)) != label:
            notice(f"{shown(twin)} and {shown(label)} are read as two {what}. Spell them alike if they are one.")
            return


def find(known: Labels, wanted: list[Any], what: str) -> Ints:
    """Positions, with ENDED for null."""
    found = positions(known, wanted)
    for row in np.flatnonzero(found == ENDED).tolist():
        if wanted[row] is not None:
            advice = suggestion(wanted[row], known) or f' Correct it, or list it under "{what}s".'
            raise InputError(f"there is no {what} {wanted[row]!r}.{advice}", row)
    return found.astype(np.int32)


def check_strays(mdp: MDP) -> None:
    """A slip in spelling a state leaves one of its two forms without data."""
    if not mdp.dead_ends.any():
        return
    texts = {str(label).strip(): label for label, dead in zip(mdp.states, mdp.dead_ends, strict=True) if not dead}
    for label in (mdp.states[state] for state in np.flatnonzero(mdp.dead_ends).tolist()):
        if (twin := texts.get(str(label).strip())) is not None:
            raise InputError(
                f"state {shown(label)} has no transitions, but {shown(twin)} is a state too. "
                'Spell them alike, or list both under "states" if they differ.'
            )
    unused = mdp.terminal.copy()
    unused[mdp.transitions.indices] = False
    if unused.any():
        notice(f"nothing leads to the terminal {name_some(mdp.states, np.flatnonzero(unused))}. Is it misspelt?")

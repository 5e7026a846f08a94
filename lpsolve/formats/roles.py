"""Which column of a table plays which role."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lpsolve.errors import InputError

# As `plain` spells them. A role's own name comes first, and wins over the others.
_USUAL_NAMES = {
    "state": "state s states obs observation observations idstatefrom idstate sn stateid from fromstate currentstate",
    "action": "action a actions act idaction actionid policy",
    "next_state": "nextstate sp sprime s2 snext nexts nextstates nextobs obsnext nextobservation nextobservations "
    "idstateto sn1 nextstateid statenext newstate to tostate",
    "reward": "reward r rewards rew",
    "probability": "probability p prob probs proba probabilities chance transitionprobability transitionprob",
    "terminated": "terminated terminal terminals termination terminations done dones isterminal isdone",
    "truncated": "truncated truncation truncations timeout timeouts timelimittruncated",
    "episode": "episode episodes episodeid ep epsid trajectory trajectoryid traj trajid sessionid icustayid",
    "step": "step t timestep stepid bloc time timestamp",
    "count": "count counts n frequency freq",
    "weight": "weight weights dataweight data",
    "outcome": "idoutcome",
}
USUAL_NAMES = {role: names.split() for role, names in _USUAL_NAMES.items()}
_COMPOUND = ("state", "action", "next_state", "episode")

MODEL_ROLES = ("state", "action", "next_state", "probability", "reward", "terminated", "weight", "outcome")
LOG_ROLES = ("state", "action", "next_state", "reward", "terminated", "truncated", "episode", "step", "count")

Choices = dict[str, list[str]]  # the user's column names by role; an empty list says that there is none


@dataclass(frozen=True)
class Roles:
    """Columns by position. `roles["state"]` is a list, since a label can be made of several columns."""

    columns: dict[str, list[int]]
    others: list[int]

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> list[int]:
        return self.columns.get(role, [])


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation; s' becomes sprime."""
    return re.sub(r"[\W_]", "", re.sub(r"(?<=\w)['\u2019]\s*$", "prime", name.lstrip("'")).casefold())


def parse_choices(columns: Any) -> Choices:
    """From a dict, or from strings such as "state=age+region,reward=profit"."""
    if isinstance(columns, Mapping):
        items = list(columns.items())
    elif isinstance(columns, list | tuple | str | None):
        texts = [columns] if isinstance(columns, str) else columns or []
        items = [_parse_choice(part) for text in texts for part in re.split(r",(?=[^,=]*=)", str(text))]
    else:
        raise InputError(f"columns is {columns!r}. Give a dict of column names by role.")
    choices = {}
    for given, names in items:
        role = next((role for role in USUAL_NAMES if plain(role) == plain(str(given))), None)
        if role is None or role in choices:
            raise InputError(f"--columns names {given!r}. Give each of these at most once: {', '.join(USUAL_NAMES)}.")
        names = names if isinstance(names, list | tuple) else [names]
        choices[role] = [str(name) for name in names if name not in (None, "")]
        if len(choices[role]) > 1 and role not in _COMPOUND:
            raise InputError(f"--columns gives several columns for {role}. Give one.")
    return choices


def _parse_choice(text: str) -> tuple[str, list[str]]:
    role, equals, names = text.partition("=")
    if not equals:
        raise InputError(f"--columns has {text!r}. Write ROLE=NAME, as in state=age+region,reward=profit.")
    return role.strip(), [name.strip() for name in names.split("+")]


def header_words(choices: Choices) -> set[str]:
    """The plain names by which a header is told from a title above it."""
    return {plain(name) for names in (*USUAL_NAMES.values(), *choices.values()) for name in names} - {""}


def is_model(names: Sequence[str], choices: Choices) -> bool:
    if "probability" in choices:
        return bool(choices["probability"])
    taken = {plain(name) for chosen in choices.values() for name in chosen}
    return any(plain(name) in USUAL_NAMES["probability"] for name in names if plain(name) not in taken)


def assign(names: Sequence[str], choices: Choices, roles: Sequence[str], required: Sequence[str]) -> Roles:
    """The user's choices first, then the usual names. Whatever is in doubt is refused."""
    for role, chosen in choices.items():
        if chosen and role not in roles:
            raise InputError(f"--columns names {role}, but the roles in this kind of table are {', '.join(roles)}.")
    found = {role: [_position(names, name) for name in chosen] for role, chosen in choices.items()}
    spelt = [plain(name) for name in names]
    taken = {place for places in found.values() for place in places}
    free = [
        place for place, name in enumerate(spelt) if place not in taken and not re.fullmatch(r"(unnamed\d+)?", name)
    ]
    for role in roles:
        if role not in found and (places := _usual(names, free, role, found)):
            found[role], free = places, [place for place in free if place not in places]
    for role in (*roles, "probability"):
        if role not in found:
            _refuse_near_miss([names[place] for place in free], role)
    for role in required:
        if not found.get(role):
            raise InputError(
                f"there is no {role} column among {_listed(names)}. "
                f"Put a header with that name on the table, or name the column with --columns {role}=NAME."
            )
    if found.get("next_state") and len(found["next_state"]) != len(found["state"]):
        raise InputError("the state and the next state are made of different numbers of columns. Check --columns.")
    return Roles({role: places for role, places in found.items() if places}, free)


def _position(names: Sequence[str], wanted: str) -> int:
    places = [place for place, name in enumerate(names) if name == wanted]
    places = places or [place for place, name in enumerate(names) if plain(name) == plain(wanted)]
    if len(places) != 1:
        raise InputError(f"--columns names {wanted!r}, which must be exactly one of {_listed(names)}.")
    return places[0]


def _usual(names: Sequence[str], free: list[int], role: str, found: dict[str, list[int]]) -> list[int]:
    def called(*spellings: str) -> list[int]:
        return [place for place in free if plain(names[place]) in spellings]

    places = called(USUAL_NAMES[role][0]) or called(*USUAL_NAMES[role])
    if len(places) > 1:
        which = " and which, if any, is a time limit, with truncated=NAME" if role == "terminated" else ""
        raise InputError(
            f"the columns {_listed([names[place] for place in places])} could each be {role}. "
            f"Say which is, with --columns {role}=NAME{which}."
        )
    if role == "next_state" and not places:
        parts = [plain(names[place]) for place in found.get("state", [])]
        matches = [called(f"next{part}", f"{part}next") for part in parts]
        return [match[0] for match in matches if match]
    return places


def _refuse_near_miss(names: Sequence[str], role: str) -> None:
    """A misspelt column would otherwise pass for a cost, and the table would be read without it."""
    own = USUAL_NAMES[role][0]
    for name in names:
        bare = plain(re.sub(r"[(\[].*", "", name))
        if bare == own or (len(own) > 5 and difflib.SequenceMatcher(None, bare[:100], own).ratio() >= 0.85):
            raise InputError(
                f"is the column {name!r} meant to be {role}? "
                f"Say so with --columns '{role}={name}', or that there is none with --columns {role}="
            )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:20]) + (" ..." if len(names) > 20 else "")

"""The JSON model's twin for large models: a small JSON header, and the arrays as they lie in memory."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.coercion import as_floats, as_number, as_positions
from lpsolve.errors import InputError
from lpsolve.formats.array_files import check_structure, model_arguments, open_npz, refusing_damage
from lpsolve.formats.arrays import from_arrays
from lpsolve.formats.json_writer import FLAGS
from lpsolve.formats.model_text import chosen_discount
from lpsolve.formats.spellings import exact_number
from lpsolve.limits import MAX_MAGNITUDE, MAX_STATES, check_size
from lpsolve.mdp import MDP, Outcomes
from lpsolve.types import ENDED, Labels

VERSION = 1
REQUIRED = ("pair_state", "pair_action", "reward", "terminal")
OPTIONAL = ("ending", "start", "data", "coordinates")
OUTCOME_COLUMNS = ("pair", "next_state", "mass", "reward")


def write(mdp: MDP, path: Path) -> None:
    matrix, given = mdp.transitions, mdp.source_outcomes
    header = {name: getattr(mdp, name) for name in ("name", "discount", "floor", "seen_rewards")}
    header |= {flag: bool(getattr(mdp, flag)) for flag in FLAGS}
    header |= {"states": _packed(mdp.states), "actions": _packed(mdp.actions), "costs": list(mdp.costs)}
    header["fractions"] = [[number, str(exact)] for number, exact in mdp.fractions.items()]
    arrays = {"lpsolve_version": VERSION, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {"probability": matrix.data, "next_state": matrix.indices, "row_start": matrix.indptr}
    arrays |= {name: getattr(mdp, name) for name in REQUIRED + OPTIONAL if getattr(mdp, name) is not None}
    arrays |= {f"cost_{number}": cost for number, cost in enumerate(mdp.costs.values())}
    if given is not None:
        arrays |= {f"outcome_{name}": getattr(given, name) for name in OUTCOME_COLUMNS}
        arrays |= {f"outcome_cost_{n}": given.costs[name] for n, name in enumerate(mdp.costs) if name in given.costs}
    with Path(path).open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read(path: Path, discount: float | None = None, layout: str | None = None) -> MDP:
    with open_npz(path) as stored:
        if "lpsolve_version" not in stored:
            return from_arrays(**model_arguments(stored, discount, layout))
        with refusing_damage("model"):
            fields = _fields(stored)
    return MDP(**fields | {"discount": chosen_discount(discount, fields["discount"])})


def _packed(labels: Labels) -> Any:
    if isinstance(labels, range):
        return {"start": labels.start, "stop": labels.stop, "step": labels.step}
    return list(labels)


def _unpacked(packed: Any, what: str) -> Labels:
    labels = range(packed["start"], packed["stop"], packed["step"]) if isinstance(packed, dict) else tuple(packed)
    check_size(len(labels), MAX_STATES, what)
    return labels


def _fields(stored: Mapping[str, np.ndarray]) -> dict[str, Any]:
    if (version := stored["lpsolve_version"].item()) != VERSION:
        raise InputError(f"this is version {version!r} of the format, not {VERSION}. Upgrade lpsolve to read it.")
    header = json.loads(stored["header"].tobytes())
    fields: dict[str, Any] = {name: header[name] for name in ("discount", "floor")}
    fields |= {flag: bool(header[flag]) for flag in FLAGS}
    lowest, highest = (as_number(reward, "a reward seen") for reward in header["seen_rewards"])
    fields["seen_rewards"] = (lowest, highest)
    fields["name"] = None if header["name"] is None else str(header["name"])
    fields |= {name: _unpacked(header[name], name) for name in ("states", "actions")}
    fields |= {name: stored[name] for name in REQUIRED} | {name: stored[name] for name in OPTIONAL if name in stored}
    fields |= {name: as_positions(fields[name], name) for name in ("pair_state", "pair_action")}
    shape = (len(fields["pair_state"]), len(fields["states"]))
    if fields["terminal"].shape != shape[1:]:
        raise ValueError(f"the header has {shape[1]:,} states, and 'terminal' the shape {fields['terminal'].shape}")
    if "coordinates" in fields and fields["coordinates"].dtype.kind not in "iuf":
        raise ValueError("the coordinates are not numbers")
    fields["transitions"] = sparse.csr_array((stored["probability"], stored["next_state"], stored["row_start"]), shape)
    check_structure(fields["transitions"])
    costs = list(map(str, header["costs"]))
    fields["costs"] = {name: stored[f"cost_{number}"] for number, name in enumerate(costs)}
    fields["fractions"] = {float(number): exact_number(text) for number, text in header["fractions"]}
    if "outcome_pair" in stored:
        fields["source_outcomes"] = _outcomes(stored, costs, shape)
    return fields


def _outcomes(stored: Mapping[str, np.ndarray], costs: list[str], shape: tuple[int, int]) -> Outcomes:
    pair, next_state = as_positions(stored["outcome_pair"], "outcome_pair"), stored["outcome_next_state"]
    if next_state.shape != pair.shape or next_state.dtype.kind not in "iu" or pair.max(initial=-1) >= shape[0]:
        raise ValueError("the outcomes do not match the pairs")
    if not ENDED <= next_state.min(initial=0) <= next_state.max(initial=0) < shape[1]:
        raise ValueError("an outcome leads to no state")

    def numbers(name: str, lowest: float = -MAX_MAGNITUDE) -> Any:
        column = as_floats(stored[f"outcome_{name}"], f"outcome_{name}", len(pair))
        if not lowest <= column.min(initial=0) <= column.max(initial=0) <= MAX_MAGNITUDE:
            raise ValueError(f"outcome_{name} is out of range")
        return column

    own_costs = {name: numbers(f"cost_{n}") for n, name in enumerate(costs) if f"outcome_cost_{n}" in stored}
    return Outcomes(pair, next_state, numbers("mass", 0), numbers("reward"), own_costs)

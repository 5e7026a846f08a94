"""Go between labels and their positions."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lpsolve.types import Ints, Labels


def positions(labels: Labels, wanted: Iterable[Any]) -> Ints:
    """Where each wanted label stands, or -1. Text files have no types, so 7 finds "7" if there is no 7."""
    if isinstance(labels, range) and isinstance(wanted, np.ndarray) and wanted.dtype.kind in "iu":
        place, off_step = np.divmod(wanted.astype(np.int64) - labels.start, labels.step)
        return np.where((off_step == 0) & (place >= 0) & (place < len(labels)), place, -1)
    wanted = wanted.tolist() if isinstance(wanted, np.ndarray) else list(wanted)
    index: dict[Any, int] = dict(zip(labels, range(len(labels)), strict=True))
    found = np.array([index.get(label, -1) for label in wanted], dtype=np.int64)
    if (missing := np.flatnonzero(found < 0)).size:
        by_text = {str(label): place for label, place in index.items()}
        found[missing] = [-1 if wanted[row] is None else by_text.get(str(wanted[row]), -1) for row in missing]
    return found


def labels_at(labels: Labels, places: Ints | None = None) -> np.ndarray:
    """The labels at `places` (all by default), None at -1. Integer labels give an integer array if none is None."""
    places = np.arange(len(labels)) if places is None else places
    if isinstance(labels, range):
        chosen = labels.start + labels.step * places.astype(np.int64)
    else:
        whole = all(type(label) is int and abs(label) < 2**63 for label in labels)
        chosen = np.array([*labels, 0], dtype=np.int64 if whole else object)[places]
    if (places < 0).any():
        return np.where(places < 0, np.array(None), chosen)
    return chosen


def name_some(labels: Labels, places: Ints, most: int = 5) -> str:
    """For a message: "'a', 'b' and 12 more"."""
    shown = ", ".join(repr(labels[place]) for place in places[:most])
    return shown if len(places) <= most else f"{shown} and {len(places) - most:,} more"

"""A log of observed steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lpsolve.types import ENDED, Floats, Ints, Labels, Mask

UNRECORDED = -2  # as a next state: the episode was cut off here, and the log does not say what came next


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Log:
    """N rows in logged order. States and actions are positions in their lists of labels."""

    states: Labels
    actions: Labels
    state: Ints  # (N,)
    action: Ints  # (N,)
    reward: Floats  # (N,)
    next_state: Ints  # (N,) or ENDED where the step terminated the episode, or UNRECORDED
    terminal: Mask  # (S,) states that are never acted in and are known to end the episode
    episode_offsets: Ints | None = None  # (E + 1,) episode e is rows offsets[e]:offsets[e + 1]
    count: Floats | None = None  # (N,) how many steps each row stands for, in an aggregated log
    costs: Mapping[str, Floats] = field(default_factory=dict)  # (N,) each

    def __repr__(self) -> str:
        episodes = "" if self.episode_offsets is None else f" in {len(self.episode_offsets) - 1:,} episodes"
        sizes = f"{len(self.states):,} states, {len(self.actions):,} actions"
        return f"<Log of {len(self.state):,} rows{episodes}: {sizes}>"

    def ending_at_dead_ends(self) -> "Log":
        """The same log, with every state that is never acted in taken to end the episode."""
        terminal = np.bincount(self.state, minlength=len(self.states)) == 0
        ends = (self.next_state >= 0) & terminal[self.next_state.clip(min=0)]
        return replace(self, terminal=terminal, next_state=np.where(ends, ENDED, self.next_state))

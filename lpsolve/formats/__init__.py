"""Read a model, a log or a policy from wherever it is kept, and write one back."""

from lpsolve.formats.loader import is_log, load, load_log, read_policy, read_policy_rows, save

__all__ = ["is_log", "load", "load_log", "read_policy", "read_policy_rows", "save"]

"""A folder of models against their stored answers. Those that fail come first."""

from lpsolve.report.page import ROWS, Page, Table
from lpsolve.text import counted
from lpsolve.verification.results import FolderVerification, bound_text

STATES_NAMED = 3


def describe(folder: FolderVerification) -> Page:
    ranked = sorted(folder.verifications.items(), key=lambda item: item[1].passed)
    rows = [
        (
            name,
            "passed" if each.passed else "FAILED",
            *(None if limit is None else bound_text(limit) for limit in (each.value_error, each.policy_loss)),
            f"{each.tol:.1e}",
            "" if each.passed else ", ".join(map(repr, each.worst_states[:STATES_NAMED])),
        )
        for name, each in ranked[:ROWS]
    ]
    header = ["model", "verdict", "value error", "policy loss", "allowed", "" if folder.passed else "worst states"]
    verdict = "all passed" if folder.passed else f"{len(folder.misses()):,} failed"
    title = f"{folder.folder}: {counted(len(ranked), 'model')}"
    return Page(title, [("Verdict", verdict)], [Table("Proven bounds", header, rows, len(ranked), ROWS)])

"""Run the paper's claims as experiments."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from lpsolve.errors import InputError, NotCertifiedError
from lpsolve.result import Result
from lpsolve.theory.claims import Finding

# By module and function, since the experiments import CVXPY.
CLAIMS = {
    "worst-case": ("metric", "worst_case"),
    "metric": ("metric", "generality"),
    "classical-lp": ("saddles", "classical_lp"),
    "saddle-points": ("saddles", "saddle_points"),
    "stability": ("saddles", "stability"),
    "bound": ("learning", "theorem_bound"),
    "rate": ("learning", "rate"),
    "baselines": ("learning", "comparison"),
}
FULL_EFFORT = 30  # times the models and samples of the quick form


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Result):
    view = "reproduction"

    findings: Mapping[str, Finding]
    seed: int
    quick: bool

    def __repr__(self) -> str:
        return f"<Reproduction: {len(self.findings) - len(self.failed)} of {len(self.findings)} claims hold>"

    @property
    def failed(self) -> list[str]:
        return [name for name, finding in self.findings.items() if not finding.holds]

    def require(self) -> None:
        """Raise if any claim failed."""
        if self.failed:
            raise NotCertifiedError(f"did not hold: {', '.join(self.failed)}. See the measured figures.")

    def to_dict(self) -> dict[str, Any]:
        claims = [
            {
                "name": name,
                "claim": finding.claim,
                "measured": finding.measured,
                "holds": bool(finding.holds),
                "figures": {key: _plain(value) for key, value in finding.figures.items()},
                "table": {key: [_plain(value) for value in column] for key, column in finding.table.items()},
            }
            for name, finding in self.findings.items()
        ]
        return {"holds": not self.failed, "seed": self.seed, "quick": self.quick, "claims": claims}

    def columns(self) -> dict[str, np.ndarray]:
        claims = self.to_dict()["claims"]
        texts = {key: np.array([claim[key] for claim in claims], object) for key in ("name", "claim", "measured")}
        return texts | {"holds": np.array([claim["holds"] for claim in claims])}


def reproduce(claim: str | None = None, *, seed: int = 0, quick: bool = False) -> Reproduction:
    """Test one of `CLAIMS`, or all. A claim gives the same figures alone as among the others."""
    if claim is not None and claim not in CLAIMS:
        raise InputError(f"there is no claim {claim!r}. Choose from {', '.join(CLAIMS)}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed is {seed!r}. Give a whole number from 0 up.")
    findings = {}
    for number, (name, (module, function)) in enumerate(CLAIMS.items()):
        if claim in (None, name):
            experiment = getattr(import_module(f"lpsolve.theory.claims.{module}"), function)
            with _announcing(name):
                findings[name] = experiment(np.random.default_rng([seed, number]), 1 if quick else FULL_EFFORT)
    return Reproduction(findings, int(seed), quick)


@contextmanager
def _announcing(name: str) -> Iterator[None]:
    """Report the claim as the progress, in place of its thousands of small solves."""

    def rename(record: logging.LogRecord) -> bool:
        record.msg, record.args = f"testing {name}", ()
        return True

    logger = logging.getLogger("lpsolve.progress")
    logger.addFilter(rename)
    try:
        yield
    finally:
        logger.removeFilter(rename)


def _plain(value: Any) -> Any:
    value = np.asarray(value).item()
    return None if isinstance(value, float) and not math.isfinite(value) else value

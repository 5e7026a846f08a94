"""Proven error bounds, from a model and an answer alone. Nothing here knows how the answer was found."""

from dataclasses import dataclass

import numpy as np

from lpsolve.bellman import action_values, backup
from lpsolve.errors import TOO_LONG, NotCertifiedError
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, Floats, Ints, Mask

LOOSEST = 1e-4  # relative: past this, however long the horizon, an answer is not "to rounding"
ROUNDING_MULTIPLE = 8  # "to rounding" allows this many times the error of computing one residual


@dataclass(frozen=True)
class Certificate:
    """Absolute bounds, rounding included."""

    value_error: float  # on |v - v*|, at every state
    policy_loss: float  # on v* - v^pi, at every state
    duality_gap: float  # on the LP's optimum less the dual objective at the policy's occupancy
    rounding: float  # the part of `value_error` that no answer in double precision can avoid

    def require(self, tol: float | None, size: float) -> None:
        """Raise unless values of this size are proven to `tol`, or to rounding if that is None."""
        wanted = min(ROUNDING_MULTIPLE * self.rounding, LOOSEST * size) if tol is None else tol
        if self.value_error <= wanted and np.isfinite(self.value_error + self.policy_loss):
            return
        if not np.isfinite(self.value_error + self.policy_loss):
            raise NotCertifiedError(TOO_LONG)
        if self.rounding > wanted / 2:
            remedy = f"Rounding alone accounts for {self.rounding:.1e}: raise --tol, or try --exact."
        else:
            remedy = "Raise --tol, or try another --method."
        goal = f"{wanted:.2g}"
        raise NotCertifiedError(f"the values are proven only to {self.value_error:.2g}, not to {goal}. {remedy}")


UNPROVEN = Certificate(np.inf, np.inf, np.inf, 0.0)


def backup_rounding(model: Model, values: Floats, backed_up: Floats) -> float:
    """Bounds the rounding in a backup, and in the model's own numbers against their decimal originals.

    Only rows that come near `backed_up` matter, and their |r| is at most |q| + |v|. So an action that is
    ruled out by a huge penalty does not loosen the bound.
    """
    size = largest(values)
    reward = min(model.largest_reward, largest(backed_up) + size)
    return model.roundings * EPS * (size + reward) + model.reward_error


def horizon(model: Model) -> float:
    """1 / (1 - g), allowing for rows that sum to a little over 1."""
    margin = 1 - model.discount - model.roundings * EPS
    return 1 / margin if margin > 0 else np.inf


def certify_discounted(model: Model, values: Floats, policy: Ints) -> Certificate:
    """|v - v*| <= |Bv - v| / (1 - g), and the same for B_pi from below."""
    result, steps = backup(model, values, policy), horizon(model)
    if not np.isfinite(steps + largest(result.chosen) + largest(values)):
        return UNPROVEN
    rounding = backup_rounding(model, values, result.best)
    gain = result.best - values
    above = max(gain.max(), 0.0) + rounding
    policy_below = max((values - result.chosen).max(), 0.0) + backup_rounding(model, values, result.chosen)
    loss = float(above + policy_below) * steps
    return Certificate((largest(gain) + rounding) * steps, loss, (1 - model.discount) * loss, rounding * steps)


def certify_total(model: Model, values: Floats, policy: Ints, steps: Floats) -> tuple[Certificate, Mask]:
    """The certificate at discount 1, for a model in which every endless policy loses without limit.

    `steps` is any vector t >= 0; it need not be trusted. If t falls along the policy's rows, the policy
    ends and v^pi >= v - a t. If u = v + b t satisfies Bu <= u, then v* <= u. Also returns the rows that
    spoil the proof, along which t should fall too.
    """
    q = action_values(model, values)
    chosen = policy[policy != STOP]
    advantage = q - values[model.row_state]
    rounding = backup_rounding(model, values, values)
    slack = rounding + model.roundings * EPS * np.abs(advantage)
    fall = steps[model.row_state] - model.transitions @ steps - model.roundings * EPS * largest(steps)
    # Stopping is a row too: it pays `stop`, and t falls to 0.
    stops, stopped = np.isfinite(model.stop), policy == STOP
    gains = np.concatenate([advantage + slack, (model.stop - values)[stops] + rounding])
    falls = np.concatenate([fall, steps[stops]])
    losses = np.concatenate([(slack - advantage)[chosen], (values - model.stop)[stopped] + rounding])
    own_falls = np.concatenate([fall[chosen], steps[stopped]])
    least = min(1.0, float(own_falls.min()))
    sure = falls >= least / 2
    if not (steps.min() >= 0 and least > 0 and np.isfinite(losses).all()):
        return UNPROVEN, np.zeros(len(q), bool)
    above = (gains[sure] / falls[sure]).max(initial=0.0) * (1 + 4 * EPS)
    spoilers = gains > above * falls
    if spoilers.any():
        return UNPROVEN, spoilers[: len(q)]
    below = (losses / own_falls).max(initial=0.0)
    longest = largest(steps) * (1 + 4 * EPS)
    loss = float(above + below) * longest
    error = float(max(above, below)) * longest
    return Certificate(error, loss, loss, rounding * longest / least), spoilers[: len(q)]

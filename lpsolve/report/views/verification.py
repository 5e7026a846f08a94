"""What is proven about somebody's answer, and where it is worst."""

from lpsolve.report.charts import bar_chart
from lpsolve.report.facts import model_facts, model_title
from lpsolve.report.page import ROWS, Page, Table
from lpsolve.text import bound, cell
from lpsolve.verification.results import MEASURES, Verification, bound_text

BARS = 12
MEANINGS = {
    "value_error": "from the optimum, at any state",
    "policy_loss": "against the best policy, from any state",
    "duality_gap": "between the optimum and what f proves",
}


def describe(verification: Verification) -> Page:
    misses, optimum = verification.misses(), verification.optimum
    facts = [("Verdict", f"failed: {'; '.join(misses)}" if misses else f"passed: within {verification.tol:.3g}")]
    for name, distance in verification.distances.items():
        limit = bound_text(distance.bound)
        facts.append((_title(name), limit if limit == "unbounded" else f"at most {limit} {MEANINGS[name]}"))
    error = bound(optimum.certificate.value_error)
    facts += [("Optimum", f"{cell(optimum.expected_return)}, with values within {error}"), *model_facts(optimum.mdp)]
    if not (worst := verification.worst(ROWS)):
        return Page(model_title(optimum.mdp), facts)
    header = [key.replace("_", " ") for key in worst[0]]
    table = Table("Worst states", header, [list(place.values()) for place in worst])
    charts = []
    for name in MEASURES:
        if shown := [place for place in worst[:BARS] if 0 < place.get(name, 0) < float("inf")]:
            states, sizes = [str(place["state"]) for place in shown], [place[name] for place in shown]
            charts.append(bar_chart(f"{_title(name)} in the worst states", states, sizes, _title(name).lower()))
    return Page(model_title(optimum.mdp), facts, [table], charts)


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()

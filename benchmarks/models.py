"""Us beside the peers, with every answer held to the same independent error bound."""

import math
from functools import partial
from statistics import geometric_mean

from benchmarks import families
from benchmarks.solvers import PEERS, TOLERANCE, ours, plain_cvxpy
from benchmarks.timing import isolated, print_header, print_row
from lpsolve import examples

FIRST_LIMIT = 120.0  # seconds
PATIENCE = 1.1  # a peer's setting is stopped at this many times the best peer so far, plus half a second
LARGEST_FOR_LISTS = 20_000_000  # transitions; past it only QuantEcon fits in memory


def measured(solver, model, limit):
    """Seconds and error bound, or None for a run that failed or passed its limit."""

    def job():
        seconds, values = solver(model, limit)
        return seconds, model.error_bound(values)

    return isolated(job)


def warm_up():
    """Compile and load everybody's kernels before the processes fork."""
    for model in (families.of(examples.maze(60, discount=0.999)), families.deterministic(2000, 0.9)):
        ours(model, 0, method="pi", tol=TOLERANCE)
    for solver in (*PEERS["QuantEcon"].values(), plain_cvxpy, ours):
        solver(families.of(examples.garnet(20)).truncated(), 0)


def large(only, plot):
    warm_up()
    print_header("Family", "lpsolve, s", "Its error bound", *(f"{peer}, s" for peer in PEERS), "Ratio")
    ratios = {}
    for name, build in (families.LARGE | families.FRESH).items():
        if only not in name:
            continue
        model = build()
        seconds, error = measured(partial(ours, tol=TOLERANCE), model, FIRST_LIMIT)
        assert error <= TOLERANCE, name
        best, cells = math.inf, []
        for peer, settings in PEERS.items():
            if peer != "QuantEcon" and model.transitions.nnz > LARGEST_FOR_LISTS:
                cells.append("not run")
                continue
            best, cell = _best_setting(settings, model, best)
            cells.append(cell)
        ratios[name] = best / seconds
        print_row(name + "*" * (name in families.FRESH), seconds, f"{error:.0e}", *cells, f"{ratios[name]:.1f}")
    groups = {"all": list(ratios), "the first six": list(families.LARGE)[:6], "starred": list(families.FRESH)}
    groups["all but river swim"] = [name for name in ratios if name != "river swim"]
    print()
    for group, names in groups.items():
        if names and set(names) <= set(ratios):
            print(f"Geometric mean, {group}: {geometric_mean(ratios[name] for name in names):.1f}")
    if plot:
        _draw(ratios, plot)


def _best_setting(settings, model, best):
    """The best time of any peer so far, and this peer's cell. Only an answer within the tolerance counts."""
    passed, cell = {}, None
    for setting, solver in settings.items():
        limit = min(FIRST_LIMIT, PATIENCE * best + 0.5)
        run = measured(solver, model, limit)
        if run and run[1] <= TOLERANCE:
            passed[setting], best = run[0], min(best, run[0])
        elif run:
            cell = f"inexact ({run[1]:.0e})"
    if passed:
        return best, "{1:.3g} ({0})".format(*min(passed.items(), key=lambda item: item[1]))
    return best, cell or f"> {limit:.2g}"


def _draw(ratios, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5.5), layout="constrained")
    axis, names = figure.subplots(), sorted(ratios, key=ratios.get)
    bars = axis.barh(names, [ratios[name] for name in names], log=True, color="#4a7fc1")
    axis.bar_label(bars, fmt="%.1fx", padding=2)
    axis.set(xlim=(1, 3 * max(ratios.values())), xlabel="the best peer's time over ours, to an error of 1e-6")
    axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def programs(only):
    """A script's time counts whatever its error. Dropping v >= 0 is right only where every pair has data."""
    warm_up()
    print_header("Model", "lp, s", "Script, s", "Its error", "Ratio", "With v free", "qp, s", "Script, s", "Ratio")
    ratios = {"lp": [], "lp against the faster of the two scripts": [], "qp": []}
    for name, build in families.MEDIUM.items():
        if only not in name:
            continue
        model = build()
        run = partial(measured, model=model, limit=FIRST_LIMIT)
        (lp, lp_error), (qp, qp_error) = (run(partial(ours, method=method)) for method in ("lp", "qp"))
        assert max(lp_error, qp_error) <= TOLERANCE, name
        script, quadratic = run(plain_cvxpy), run(partial(plain_cvxpy, regularized=True))
        free = run(partial(plain_cvxpy, nonnegative=False)) if model.data is None else None
        if script:
            ratios["lp"].append(script[0] / lp)
        if script or free:
            ratios["lp against the faster of the two scripts"].append(min(filter(None, (script, free)))[0] / lp)
        if quadratic:
            ratios["qp"].append(quadratic[0] / qp)
        linear_cells = (script[0], f"{script[1]:.0e}", f"{script[0] / lp:.1f}") if script else ("fails", "", "")
        quadratic_cells = (quadratic[0], f"{quadratic[0] / qp:.1f}") if quadratic else ("fails", "")
        print_row(name, lp, *linear_cells, f"{free[0] / lp:.1f}" if free else "", qp, *quadratic_cells)
    print()
    for what, found in ratios.items():
        print(f"Geometric mean, {what}: {geometric_mean(found):.1f}")

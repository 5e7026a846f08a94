"""Start-up, and every other feature through the library and the command."""

import json
import os
import sys
import tempfile
from pathlib import Path

import lpsolve
from benchmarks.timing import command_seconds, fastest, print_header, print_row
from lpsolve import examples

ROOT = Path(__file__).parent.parent
COMMAND = (sys.executable, "-m", "lpsolve")


def startup():
    baseline = command_seconds(sys.executable, "-c", "import cvxpy")
    small = (*COMMAND, "solve", ROOT / "problems" / "small_grid.json")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "model.csv"
        lpsolve.save(examples.maze(), table)
        uncompiled = lambda: os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}  # noqa: E731
        times = {
            '`python -c "import cvxpy"`': baseline,
            "`lpsolve --help`": command_seconds(*COMMAND, "--help"),
            "`lpsolve solve` on a small JSON file": command_seconds(*small),
            "the same with no compiled kernels": command_seconds(*small, fresh=uncompiled),
            "`lpsolve solve` on a small CSV file": command_seconds(*COMMAND, "solve", table, "--discount", 0.99),
            "`--method pi`, kernels cached": command_seconds(*small, "--method", "pi"),
            "`--method pi`, compiling them": command_seconds(*small, "--method", "pi", fresh=uncompiled),
        }
    print_header("Command", "Seconds", "Over importing CVXPY")
    for name, seconds in times.items():
        print_row(name, seconds, f"{seconds / baseline:.2f}")


def features():
    models = {"small": examples.maze(10, coverage=0.95), "large": examples.maze(330, coverage=0.95, discount=0.999)}
    with tempfile.TemporaryDirectory() as folder:
        columns = [_time_features(mdp, Path(folder)) for mdp in models.values()]
    print_header(
        "Seconds", *(f"{mdp.n_states:,} states, {way}" for mdp in models.values() for way in ("library", "command"))
    )
    for name in columns[0]:
        print_row(name, *(seconds for column in columns for seconds in column[name]))


def _time_features(mdp, folder):
    model, policy, times = folder / "model.npz", folder / "policy.csv", {}

    def time(name, call, *arguments, fresh=lambda: None):
        times[name] = fastest(call, fresh=fresh)[0], command_seconds(*COMMAND, *arguments) if arguments else ""

    def solved():
        return lpsolve.solve(mdp)

    lpsolve.save(mdp, model)
    for suffix in ("json", "npz", "csv", "parquet"):
        copy = folder / f"copy.{suffix}"
        time(f"write {suffix}", lambda _, copy=copy: lpsolve.save(mdp, copy), "convert", model, copy)
        time(
            f"read {suffix}",
            lambda _, copy=copy: lpsolve.load(copy, discount=0.9),
            "convert",
            copy,
            folder / "back.npz",
            "--discount",
            0.9,
        )
    time("solve", lambda _: solved(), "solve", model, "--output", policy)
    time("solve at discount 1", lambda _: lpsolve.solve(mdp.replace(discount=1)), "solve", model, "--discount", 1)
    time("compare with value iteration", lambda _: lpsolve.solve(mdp, check=True), "solve", model, "--check")
    time("f", lambda solution: solution.f, fresh=solved)
    time("JSON output", lambda solution: json.dumps(solution.to_dict()), "solve", model, "--json", fresh=solved)
    time(
        "report",
        lambda solution: lpsolve.write_report(solution, folder / "page.html"),
        "solve",
        model,
        "--report",
        folder / "page.html",
        fresh=solved,
    )
    time("evaluate", lambda _: lpsolve.evaluate(mdp, policy).to_dict(), "evaluate", model, "--policy", policy)
    time("coverage", lambda _: lpsolve.theory.coverage(mdp).to_dict(), "coverage", model)
    time("verify", lambda solution: lpsolve.certify(mdp, values=solution.values), "verify", model, policy, fresh=solved)
    time("a limit", lambda _: lpsolve.solve(mdp, limits={"leave": 0.001}), "solve", model, "--limit", "leave=0.001")
    return times

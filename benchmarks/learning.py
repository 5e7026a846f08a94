"""What `learn` delivers: python -m benchmarks.learning {sepsis DYNAMICS.npz | coverage | tightness | speed}"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
from scipy import sparse, stats

import lpsolve
from benchmarks.learning_scenarios import Scenario, scenarios
from lpsolve import examples
from lpsolve.offline.sampling import logger_policy

SPIBB_THRESHOLDS = (20, 100)


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def spibb(model, threshold):
    """Pi_b-SPIBB (Laroche, Trichelair and Tachet des Combes, 2019), with the logger estimated from the log.

    A pair seen fewer than `threshold` times keeps the logger's probability; the best of the others gets the rest.
    """
    baseline = logger_policy(model).toarray()
    cells = model.pair_state, model.pair_action
    trusted = np.zeros(baseline.shape, bool)
    trusted[cells] = model.data >= threshold
    policy, claimed = baseline, -np.inf
    while (evaluation := lpsolve.evaluate(model, policy)).expected_return > claimed + 1e-9:
        claimed, q = evaluation.expected_return, np.zeros(baseline.shape)
        q[cells] = model.reward + model.discount * (model.transitions @ evaluation.values)
        policy = baseline * ~trusted
        policy[np.arange(len(q)), np.where(trusted, q, -np.inf).argmax(axis=1)] += (baseline * trusted).sum(axis=1)
    return policy, evaluation.expected_return


def sepsis_methods(log):
    """Each method's name, policy and the return that it claims."""
    learnt = lpsolve.learn(log, 1.0)
    yield "`learn`", learnt, learnt.lower_bound
    model = lpsolve.load(log, discount=1.0)
    for threshold in SPIBB_THRESHOLDS:
        yield f"SPIBB, threshold {threshold}", *spibb(model, threshold)
    for least in (1, 100):
        solution = lpsolve.solve(lpsolve.load(log, discount=1.0, min_count=least), "pi")
        has_data = np.append(solution.mdp.has_data, False)[solution.pairs]
        yield f"plug-in, `--min-count {least}`", np.where(has_data, solution.policy, None), solution.expected_return


def sepsis(arguments):
    mdp = lpsolve.load(arguments.dynamics, discount=1.0)
    clinicians = sparse.csr_array(np.load(arguments.dynamics)["expert_policy"])
    figures = {}
    for episodes in (1000, 10_000, 100_000):
        for seed in range(arguments.logs):
            for name, policy, claimed in sepsis_methods(
                lpsolve.sample(mdp, clinicians, episodes=episodes, seed=1000 + seed)
            ):
                true = lpsolve.evaluate(mdp, policy, otherwise=clinicians).expected_return
                figures.setdefault(name, {}).setdefault(episodes, []).append((claimed, true, claimed > true))
    print(f"Claimed / true return, mean of {arguments.logs} logs (logs where the claim was too high)")
    print_table(
        ["Method", "1,000 episodes", "10,000", "100,000"],
        (
            [name, *("{:.3f} / {:.3f} ({:.0%})".format(*np.mean(runs, axis=0)) for runs in by_size.values())]
            for name, by_size in figures.items()
        ),
    )


def coverage(arguments):
    """A bound at 50% is run too: it should fail often, which shows that the study can see a failure."""
    failures = []

    def row(name, scenario):
        runs = [scenario.trial(seed) for seed in range(arguments.logs)]
        failed = [run.bound_failed for run in runs]
        failures.extend(failed)
        at_half = sum(scenario.trial(seed, 0.5).bound_failed for seed in range(arguments.logs))
        true, bound = np.mean([(run.true_return, run.result.lower_bound) for run in runs], axis=0)
        return name, f"{true:.3f}", f"{bound:.3f}", sum(failed), at_half, sum(run.false_verdict for run in runs)

    header = [f"{arguments.logs} logs each", "True", "95% bound", "Failed at 95%", "At 50%", "False verdicts"]
    print_table(header, (row(*named) for named in scenarios().items()))
    interval = stats.binomtest(sum(failures), len(failures)).proportion_ci()
    print(f"\n{sum(failures)} of {len(failures):,} failed at 95%: a rate of {interval.low:.2%} to {interval.high:.2%}")


def tightness(arguments):
    def row(states, discount, steps):
        scenario = Scenario(examples.garnet(states, discount=discount), {"steps": steps})
        runs = [scenario.trial(seed) for seed in range(arguments.logs)]
        figures = np.mean([(run.result.logged_return, run.true_return, run.result.lower_bound) for run in runs], axis=0)
        best = lpsolve.solve(scenario.mdp, "pi").expected_return
        return states, discount, f"{steps:,}", *(f"{figure:.2f}" for figure in (best, *figures))

    sizes = [(10, 0.9, 10_000), (10, 0.99, 10_000), (10, 0.99, 100_000), (50, 0.99, 1_000_000)]
    print_table(["States", "Discount", "Samples", "Optimum", "Logger", "True", "Bound"], (row(*size) for size in sizes))


def fastest(job, repeats=3):
    job()  # start-up: imports, and loading compiled code
    seconds = []
    for _ in range(repeats):
        begun = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - begun)
    return min(seconds)


def speed(arguments):
    def row(states, size, folder):
        mdp, path = examples.garnet(states, discount=0.95), Path(folder) / "log.csv"
        lpsolve.save(lpsolve.sample(mdp, **size), path)
        query = "SELECT state, action, next_state, count(*), avg(reward) FROM read_csv(?) GROUP BY ALL"
        counting = fastest(lambda: duckdb.connect().execute(query, [str(path)]).fetchnumpy())
        learning = fastest(lambda: lpsolve.learn(path, mdp.discount))
        kind = "independent" if "steps" in size else "episodes"
        return f"{states:,}", kind, f"{counting:.2f} s", f"{learning:.2f} s", f"{learning / counting:.1f}"

    sizes = {"steps": 1_000_000}, {"episodes": 20_000, "horizon": 50}
    with tempfile.TemporaryDirectory() as folder:
        rows = (row(states, size, folder) for states in (100, 2000, 50_000) for size in sizes)
        print_table(["States", "1,000,000 rows", "DuckDB reads and counts", "`learn`", "Ratio"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for study, logs in ((sepsis, 20), (coverage, 200), (tightness, 10), (speed, None)):
        command = commands.add_parser(study.__name__)
        command.set_defaults(study=study)
        if logs:
            command.add_argument("--logs", type=int, default=logs, help="how many for each figure")
        if study is sepsis:
            command.add_argument("dynamics", type=Path, help="dynamics.npz of the icu-sepsis package")
    arguments = parser.parse_args()
    logging.getLogger("lpsolve").setLevel(logging.ERROR)
    arguments.study(arguments)


if __name__ == "__main__":
    main()

import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import lpsolve
from lpsolve import examples
from lpsolve.report import write_report
from lpsolve.text import bound

AWKWARD = ["<script>alert(1)</script>", "[bold]x[/red]", "\x1b[2J", r"$\nonsense$"]


@pytest.fixture(scope="module")
def awkward():
    return lpsolve.MDP.from_pairs(
        range(4), range(4), [1] * 4, np.eye(4), data=[1, 0, 0, 0], states=AWKWARD, actions=AWKWARD, name=AWKWARD[0]
    )


def test_labels_stay_text(awkward, cli, tmp_path):
    lpsolve.save(awkward, tmp_path / "model.json")
    run = cli("solve", tmp_path / "model.json", "--report", tmp_path / "page.html")
    assert "[bold]x[/red]" in run.out
    assert "\x1b" not in run.out
    for html in ((tmp_path / "page.html").read_text("utf-8"), lpsolve.solve(awkward)._repr_html_()):
        assert "&lt;script&gt;" in html
        assert "<script" not in html


@pytest.mark.parametrize("build", [examples.garnet, examples.maze], ids=["list", "grid"])
def test_a_page_is_self_contained_and_small_at_any_size(build, tmp_path):
    mdp = build(50_000 if build is examples.garnet else 250, coverage=0.8, discount=0.9)
    write_report(lpsolve.solve(mdp, tol=1e-6), tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text("utf-8")
    assert len(html) < 600_000
    assert re.findall(r'(?:src|href)="(\w+)', html) == ["data"] * 4
    assert html.index("Certificate") < html.index("<img")


def test_frames_plots_and_reprs(awkward):
    solution = lpsolve.solve(awkward)
    assert list(solution.to_frame()["state"]) == AWKWARD
    axis = Figure().subplots()
    assert solution.plot(axis) is axis
    assert [bar.get_height() for bar in axis.patches] == list(solution.values)
    assert max(len(repr(thing)) for thing in (awkward, solution, solution.raw)) < 100
    with pytest.raises(lpsolve.InputError, match="no chart"):
        solution.plot(axis, 9)


def test_a_printed_bound_is_still_a_bound():
    for value in 10 ** np.random.default_rng(0).uniform(-200, 200, 500):
        assert value <= float(bound(value)) <= 1.11 * value

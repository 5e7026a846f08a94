import json
from dataclasses import replace

import pytest

from lpsolve import solve, theory
from lpsolve.theory.claims import learning, metric, saddles
from lpsolve.theory.reproduction import CLAIMS


def test_every_claim_holds_and_is_drawn(cli, tmp_path):
    run = cli("reproduce", "--quick", "--json", "--report", tmp_path / "r.html", "--output", tmp_path / "r.csv")
    assert [(claim["name"], claim["holds"]) for claim in run.json["claims"]] == [(name, True) for name in CLAIMS]
    page = (tmp_path / "r.html").read_text()
    assert page.count("<svg") + page.count("<img") >= len(CLAIMS)
    assert theory.reproduce("stability", quick=True).to_dict()["claims"][0] in run.json["claims"]


def slightly_off(mdp, method, **options):
    solution = solve(mdp, method, **options)
    return replace(solution, raw=replace(solution.raw, values=solution.raw.values * 1.001))


def uniform_policy(mdp):
    return [dict.fromkeys(mdp.actions, 1 / len(mdp.actions))] * mdp.n_states


@pytest.mark.parametrize(
    ("claim", "module", "name", "fault"),
    [
        ("worst-case", metric, "evaluate", lambda real: lambda mdp, policy: real(mdp.replace(data=None), policy)),
        ("metric", metric, "evaluate", lambda real: lambda mdp, policy: real(mdp.replace(floor=20), policy)),
        ("classical-lp", saddles, "_lp_value", lambda real: lambda mdp, free: real(mdp, True)),
        ("saddle-points", saddles, "solve", lambda _: slightly_off),
        ("stability", saddles, "_restricted_errors", lambda real: lambda mdp, _: real(mdp, False)),
        ("bound", learning, "suboptimality_bound", lambda real: lambda *theta: real(*theta) / 1e3),
        ("rate", learning, "wmrl", lambda _: uniform_policy),
        ("baselines", learning, "wmrl", lambda _: uniform_policy),
    ],
)
def test_each_claim_can_fail(cli, monkeypatch, claim, module, name, fault):
    monkeypatch.setattr(module, name, fault(getattr(module, name)))
    run = cli("reproduce", claim, "--quick", "--json")
    assert (run.status, json.loads(run.out)["holds"]) == (4, False)
    assert claim in run.err


def test_a_failure_is_printed_before_the_exit(cli, monkeypatch):
    monkeypatch.setattr(saddles, "solve", slightly_off)
    run = cli("reproduce", "saddle-points", "--quick")
    assert run.status == 4
    assert "0 of 1 claim" in run.out and "FAILS" in run.out


def test_the_claims_are_named_in_the_help_and_in_an_error(cli):
    unknown, help_text = cli("reproduce", "nothing"), "".join(cli("reproduce", "--help").out.split())
    assert unknown.status == 2
    assert all(name in unknown.err and name in help_text for name in CLAIMS)

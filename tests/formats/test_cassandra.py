import re
from fractions import Fraction

import numpy as np
import pytest

import lpsolve
from lpsolve.formats import cassandra

HEADER = "discount: 0.5\nvalues: reward\nstates: a b c\nactions: L R\n"
SEEN = "observations: 2\nO: * uniform\n"
STAY = "T: * identity\n"


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "model.POMDP").write_bytes(text.encode())
        return lpsolve.load(tmp_path / "model.POMDP", **options)

    return load


class RandomFile:
    """Writes entries of every form, and applies each to dense arrays as the grammar says."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        S, A, Z = rng.integers(1, 4, 3)
        self.pomdp = seed % 3 > 0
        Z = Z if self.pomdp else 1
        self.tables = {"T": np.zeros((A, S, S)), "O": np.ones((A, S, Z)), "R": np.zeros((A, S, S, Z))}
        self.start = self.rows((S,))
        self.words = ["values:reward discount :.5 actions:", A, "states:", *(f"s{s}" for s in range(S))]
        self.words += ["observations:", Z] * self.pomdp + ["start:", *self.start]
        for table in "TO" if self.pomdp else "T":
            self.entry(table, [None], "uniform", 1 / self.tables[table].shape[-1])
            for _ in range(6):
                self.probabilities(table)
        for _ in range(8):
            named = rng.integers(1 + self.pomdp, 4 + self.pomdp)
            value = rng.integers(-3, 4, self.tables["R"].shape[named:])
            self.entry("R", self.index("R", named), " ".join(map(str, value.flat)).replace("-", "- "), value)

    def rows(self, shape):
        return self.rng.multinomial(4, np.ones(shape[-1]) / shape[-1], shape[:-1]) / 4

    def index(self, table, named):
        return [None if self.rng.random() < 0.4 else self.rng.integers(n) for n in self.tables[table].shape[:named]]

    def entry(self, table, index, text, value):
        self.tables[table][tuple(slice(None) if i is None else i for i in index)] = value
        by_name = [axis == 1 and self.rng.random() < 0.5 for axis in range(len(index))]
        self.words += [table, *(": *" if i is None else f":{'s' * n}{i}" for i, n in zip(index, by_name, strict=True))]
        self.words += text.split()

    def probabilities(self, table):
        shape, form = self.tables[table].shape, self.rng.integers(6)
        if form == 0 and table == "T":
            self.entry(table, self.index(table, 1), "identity", np.eye(shape[1]))
        elif form == 1 and table == "T":
            self.entry(table, self.index(table, 2), "reset", self.start)
        elif form == 2:
            self.entry(table, self.index(table, 2), "uniform", 1 / shape[-1])
        elif form == 3:
            index, row = self.index(table, 2), self.rows(shape[2:])
            self.entry(table, [*index, None], str(row[0]), row[0])
            for column in np.flatnonzero(row != row[0]):
                self.entry(table, [*index, column], str(row[column]), row[column])
        else:
            named = self.rng.integers(1, 3)
            value = self.rows(shape[named:])
            self.entry(table, self.index(table, named), " ".join(map(str, value.flat)), value)

    def text(self):
        gaps = self.rng.choice([" ", "\t", "\r\n", " # café: T\n"], len(self.words))
        return "\ufeff" + "".join(f"{word}{gap}" for word, gap in zip(self.words, gaps, strict=True))


@pytest.mark.parametrize("seed", range(120))
def test_the_grammar_against_dense_arrays(load, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(cassandra, "MAX_EXACT_TERMS", 0)
    file = RandomFile(seed)
    mdp, (moves, sights, rewards) = load(file.text()), file.tables.values()
    assert mdp.transitions.toarray() == pytest.approx(np.concatenate(moves.swapaxes(0, 1)), abs=1e-15)
    assert mdp.reward == pytest.approx(np.einsum("ast,ato,asto->sa", moves, sights, rewards).ravel(), abs=1e-14)
    assert mdp.p0 == pytest.approx(file.start)


@pytest.mark.parametrize(
    ("entry", "weights"),
    [
        ("", [1, 1, 1]),
        ("start: uniform", [1, 1, 1]),
        ("start: b", [0, 1, 0]),
        ("start: 2", [0, 0, 1]),
        ("start: a c", [1, 0, 1]),
        ("start: 0 1 0", [0, 1, 0]),
        ("start include: 0 b", [1, 1, 0]),
        ("start\nexclude : a", [0, 1, 1]),
    ],
)
def test_start(load, entry, weights):
    mdp = load(f"{HEADER}{entry}\nT: * : * reset")
    assert mdp.p0 == pytest.approx(np.divide(weights, sum(weights)))
    assert mdp.transitions.toarray()[0] == pytest.approx(mdp.p0)


def test_costs_are_minimised_and_a_pomdp_gets_a_notice(load, caplog):
    mdp = load(HEADER.replace("reward", "cost") + SEEN + STAY + "R: L : * : * : * 2 R: R : * : * : * 1")
    assert lpsolve.solve(mdp).values.tolist() == [2, 2, 2]
    assert "a lower bound" in caplog.text


def test_shares_and_averages_are_exact(load):
    mdp = load(HEADER + "observations: 3 O: * uniform T: * uniform R: * : * : * : 0 0.1")
    assert (mdp.rational(mdp.outcomes.mass[0]), mdp.rational(mdp.reward[0])) == (Fraction(1, 3), Fraction(1, 30))


def test_wildcards_stay_sparse(load):
    header = "discount: 0.5 values: reward states: 50000 actions: 2 observations: 50000\n"
    mdp = load(header + "T: * uniform T: * identity T: 1 : * : * 0 T: 1 : * : 7 1 O: * uniform R: * : * : * : * -1")
    assert (mdp.transitions.nnz, mdp.transitions[1, 7], set(mdp.reward)) == (100_000, 1, {-1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + STAY + "T: L : b : c 0.5", "line 6: the T probabilities of state 'b', action 'L' sum to 1.5"),
        (HEADER + "T: L identity", "state 'a', action 'R' sum to 0"),
        (HEADER + "observations: 2\n" + STAY, "the O probabilities of state 'a', action 'L' sum to 0"),
        (HEADER + "T: L\n1 0 0\n0 1 0\n0 0", "line 5: this T entry takes 9 numbers"),
        (HEADER + "T: L\n1 0 0\n0 one 0\n0 0 1", "line 7: 'one' is not a probability"),
        (HEADER + "T: L : a\n1.5 -0.5 0", "line 6: '1.5' is not a probability"),
        (HEADER + "T: L : d : a 1", "line 5: 'd' is not a state"),
        (HEADER + "T: 2 identity", "line 5: '2' is not an action"),
        (HEADER + STAY + "O: * uniform", "line 6: an O entry needs observations"),
        (HEADER + SEEN + STAY + "R: L 1", "line 8: 'R' must be followed by an action and a state"),
        (HEADER + STAY + "R: L : a : a nan", "line 6: 'nan' is not a reward"),
        (HEADER + STAY + "R: L : a :", "line 6"),
        (HEADER + "start: 0.5 0.4 0\n" + STAY, "line 5: the start has 3 probabilities that sum to 0.9"),
        (HEADER + "states: 3\n" + STAY, "line 5: 'states:' is given twice"),
        (HEADER + "t: * identity", "line 5: 't' stands before a colon"),
        (HEADER.replace("b c", "b a") + STAY, "line 3: 'a' is declared twice"),
        (HEADER.replace("0.5", "2") + STAY, "line 1: '2' is no discount"),
        (HEADER.replace("reward", "profit") + STAY, "line 2: the values are 'profit'"),
        (HEADER.replace("values: reward", "") + STAY, "no 'values:' entry"),
        ("# nothing", "only comments"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_malformed_file_is_refused_with_its_line(load, text, message):
    with pytest.raises(lpsolve.InputError, match=re.escape(message)):
        load(text)

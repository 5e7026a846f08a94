import re

import pytest

import lpsolve

MODEL = """numStates 3
numActions 2
start 1
end 2
transition 0 0 2 4 0.25
transition 0 0 2 0 0.75
transition 1 1 0 -1 1
transition 1 0 1 100 0
mdptype episodic
discount  0.5
"""


def load(tmp_path, text, **options):
    (tmp_path / "model.txt").write_bytes(text.encode())
    return lpsolve.load(tmp_path / "model.txt", **options)


@pytest.mark.parametrize("text", [MODEL, "\ufeff" + MODEL.replace(" ", "\t").replace("\n", " \r\n\r\n").strip()])
def test_repeats_add_up_and_a_missing_pair_is_unavailable(tmp_path, text):
    solution = lpsolve.solve(load(tmp_path, text))
    assert (solution.values.tolist(), list(solution.policy)) == ([1, -0.5, 0], [0, 1, None])
    assert solution.expected_return == -0.5


def test_end_minus_one_names_no_state(tmp_path):
    assert not load(tmp_path, MODEL.replace("end 2", "end -1")).terminal.any()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.75", "0.7", "line 5: probabilities of state 0, action 0 sum to 0.95"),
        ("0.75", "nan", "line 6: 'nan' is neither a number"),
        ("0 -1 1", "0 -1", "line 7: 'transition' takes five numbers"),
        ("0 -1 1", "3 -1 1", "line 7: '3' is not a state"),
        ("1 1 0", "1 2 0", "line 7: '2' is not an action"),
        ("end 2", "end 0", "line 5: state 0, action 0 moves or pays"),
        ("numActions 2", "", "no numActions line"),
        ("numStates 3", "numStates 2.5", "line 1"),
        ("start 1", "start 1\nstart 0", "line 4: start is given twice"),
        ("0.5\n", "1.5", "line 10: '1.5' is no discount"),
        ("discount  0.5", "", "--discount"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, old, new, message):
    with pytest.raises(lpsolve.InputError, match=re.escape(message)):
        load(tmp_path, MODEL.replace(old, new))

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def cases():
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data files are not beside this checkout")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli():
    """Run the command in this process: `cli("solve", path, "--json").json`."""
    from lpsolve.commands import main

    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return Run(end.value.code or 0, out.getvalue(), err.getvalue())

    return run

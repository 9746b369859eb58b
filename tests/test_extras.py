"""With the core dependencies alone, the core works and all else names its install command."""

import json
import subprocess
import sys

import pytest

ABSENT = "dask distributed fastapi jinja2 matplotlib optuna pandas pyarrow sklearn starlette uvicorn"
# No input exists, so each message also shows that nothing was read first.
INSTALLS = {
    "pc.tune('none.csv')": '"penchant[tune]"',
    "pc.plot": '"penchant[plot]"',
    "pc.report": '"penchant[plot]"',
    "pc.fit('none.csv', cluster='local')": '"penchant[cluster]"',
    "import penchant.cluster": '"penchant[cluster]"',
    "import penchant.sklearn": "scikit-learn",
    "from penchant.model.tables import Table; Table({}).to_pandas()": "pandas",
    "command('tune none.csv')": '"penchant[tune]"',
    "command('report none.penchant')": '"penchant[plot]"',
    "command('serve none.penchant --port 0')": '"penchant[serve]"',
    "command('demo --serve --port 0')": '"penchant[serve]"',
    "command('train none.csv --cluster local')": '"penchant[cluster]"',
    "command('recommend none.penchant --all -o lists --cluster local')": '"penchant[cluster]"',
}
WORKS = ["from penchant import *", "import pydoc; pydoc.render_doc(pc)", "command('--help')"]
SCRIPT = """
import contextlib, io, json, sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
import penchant as pc
from penchant.cli.main import run

def command(line):
    with contextlib.suppress(SystemExit):
        run(line.split())

def complaint(statement):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            exec(statement, dict(globals()))
        except Exception as error:
            return str(error) if isinstance(error, pc.PenchantError) else repr(error)
    return said.getvalue().strip()

print(json.dumps({statement: complaint(statement) for statement in sys.argv[2:]}))
"""


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    arguments = [sys.executable, "-c", SCRIPT, ABSENT, *INSTALLS, *WORKS]
    return json.loads(subprocess.check_output(arguments, cwd=tmp_path_factory.mktemp("core")))


@pytest.mark.parametrize("statement", INSTALLS)
def test_a_missing_package_names_its_install_command(complaints, statement):
    assert complaints[statement].endswith(f"Install it with: pip install {INSTALLS[statement]}")


@pytest.mark.parametrize("statement", WORKS)
def test_the_core_needs_no_extra(complaints, statement):
    assert complaints[statement] == ""

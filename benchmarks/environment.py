"""The peers' own environment, built so that each runs at its best."""

import os
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORK = ROOT / "benchmarks" / ".work"

_PEERS = [
    "cmfrec==3.5.1.post14",
    "implicit==0.7.3",
    "myfm==0.4.0",
    "pandas",
    "pyspark==4.3.0",
    "scikit-surprise==1.1.5",
    "setuptools<80",
]
_LIBMF = "libmf==0.9.2"
_VECTORIZED = "-O3 -march=native -DUSEAVX -DUSEOMP -fopenmp"  # without these, LIBMF is 2.5 times as slow


@cache
def peers_python() -> Path:
    folder = WORK / "peers"
    python, receipt, wanted = folder / "bin" / "python", folder / "installed", " ".join([*_PEERS, _LIBMF])
    if not receipt.exists() or receipt.read_text() != wanted:
        print("Installing the peers, some of which compile for minutes.", file=sys.stderr)
        venv.create(folder, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, "wheel", *_PEERS], check=True)
        flags = {"CFLAGS": _VECTORIZED, "CXXFLAGS": _VECTORIZED, "LDFLAGS": "-fopenmp"}
        subprocess.run([*install, "--no-cache-dir", _LIBMF], check=True, env=os.environ | flags)
        receipt.write_text(wanted)
    return python


def variables() -> dict[str, str]:
    """This process's, without those that would slow a contender."""
    slowing = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"}
    return {name: value for name, value in os.environ.items() if name not in slowing} | {
        "PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "src")))
    }

"""Recommendation by matrix factorization: fast, accurate, and nothing to tune."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from penchant.errors import PenchantError, PenchantWarning

__version__ = "0.1.0"
__all__ = [
    "ALS",
    "BPR",
    "SGD",
    "Bayes",
    "ImplicitALS",
    "Interactions",
    "Model",
    "PenchantError",
    "PenchantWarning",
    "compare",
    "cross_validate",
    "evaluate",
    "fit",
    "load",
    "plot",
    "read",
    "report",
    "sample",
    "tune",
]

if TYPE_CHECKING:
    from penchant import plot
    from penchant.data.interactions import Interactions
    from penchant.data.readers.reading import read
    from penchant.data.sample import sample
    from penchant.evaluation.evaluate import evaluate
    from penchant.model.model import Model, load
    from penchant.reporting.page import report
    from penchant.solvers import ALS, BPR, SGD, Bayes, ImplicitALS
    from penchant.training.fit import fit
    from penchant.tuning.cross_validation import compare, cross_validate
    from penchant.tuning.tune import tune
else:
    # Each name is imported when it is first used, so that a program pays only for what it calls.
    _HOMES = {
        **dict.fromkeys(["ALS", "BPR", "SGD", "Bayes", "ImplicitALS"], "solvers"),
        "Interactions": "data.interactions",
        "Model": "model.model",
        **dict.fromkeys(["compare", "cross_validate"], "tuning.cross_validation"),
        "evaluate": "evaluation.evaluate",
        "fit": "training.fit",
        "load": "model.model",
        "read": "data.readers.reading",
        "report": "reporting.page",
        "sample": "data.sample",
        "tune": "tuning.tune",
    }
    # help() and `import *` fetch every listed name, so those whose extra is missing are not listed.
    _NEEDS = {"plot": ["matplotlib"], "report": ["jinja2", "matplotlib"], "tune": ["optuna"]}
    __all__ = [name for name in __all__ if all(map(find_spec, _NEEDS.get(name, [])))]

    def __getattr__(name: str) -> Any:
        if name == "plot":
            return import_module("penchant.plot")
        if name not in _HOMES:
            raise AttributeError(f"module 'penchant' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"penchant.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__

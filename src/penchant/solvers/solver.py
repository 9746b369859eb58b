"""What every solver has: checked settings, and a way to start training."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from numbers import Integral, Real
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Protocol,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Floats, Offsets

if TYPE_CHECKING:
    from penchant.backends.backend import Backend
    from penchant.data.interactions import Interactions
    from penchant.model.parts import Parts
    from penchant.solvers.implicit_als import ImplicitALS
    from penchant.solvers.starting import Start

_MEANINGS = {
    "factors": "The length of each user's and item's vector.",
    "epochs": "Passes over the data: for bayes, Gibbs sweeps.",
    "learning_rate": "The size of each step, on the raw ratings and with no decay.",
    "regularization": "How strongly the factors and biases are pulled toward zero.",
    "biases": "Learn a mean, and a bias for each user and item.",
    "unobserved_weight": "How firmly what a user did not choose is drawn toward zero.",
    "preference_factors": "The length of the vectors learned from who chose what. 0 leaves them out.",
    "nonnegative": "Keep every factor at zero or above.",
    "time_windows": "Learn an offset for each user in each window of these lengths, such as 1d,10m.",
    "popularity_weight": "How much of each item's popularity is added to its score.",
    "init": "How the factors start: small and around zero, or uniform in [0, 1).",
    "shuffle": "Mix the ratings. Otherwise they go by user and then item, on one thread.",
}
_RANGES = {
    "factors": (1, 1024),
    "preference_factors": (0, 1024),
    "unobserved_weight": (1e-12, 1e6),
    "popularity_weight": (0, 1e6),
    "epochs": (1, 1_000_000),
    "learning_rate": (1e-30, 1e30),
    "regularization": (0, 1e6),
}


class Described(NamedTuple):
    """One side's centred attributes, and for each column the attribute that it helps to encode."""

    values: Floats
    groups: Offsets


@dataclass(frozen=True)
class Run:
    """What a solver is given besides the data, in which every user and item has an entry."""

    backend: Backend
    rng: np.random.Generator
    threads: int
    attributes: tuple[Described, Described]
    search: Callable[[ImplicitALS, bool], ImplicitALS]
    """Fills in the settings of a preference model, on held-out rows: all, or only its popularity weight."""
    start: Start | None = None

    def progress(self, share: float) -> float:
        """How far a falling learning rate has come, at this share of the epochs. A warm start is half way."""
        return (1 + share) / 2 if self.start else share


class Training(Protocol):
    """One solver at work on one data set."""

    @property
    def solver(self) -> Solver:
        """The settings in use, with those that were left open filled in."""

    def epoch(self, number: int) -> float:
        """Make pass `number`, counting from 0, and return the error on the training data."""

    def parts(self) -> Parts:
        """What has been learned so far, as a copy that later epochs leave alone."""


@dataclass(frozen=True, kw_only=True)
class Solver(ABC):
    """A solver's fields are its settings. They also make its command-line options and a model's metadata.

    A field that is None is chosen to suit the data.
    """

    name: ClassVar[str]
    learns_ratings: ClassVar[bool] = True
    overfits: ClassVar[bool] = True
    """Whether more epochs can do harm, so that stopping early is worth it."""
    warm_epochs: ClassVar[int | None] = None
    """How many are enough from an earlier model, if that is fewer than from nothing."""
    runs_on_backend: ClassVar[bool] = True
    """Whether it leaves the entries to the run's back end, and so can train on a cluster."""

    factors: int | None = None
    epochs: int | None = None

    def __post_init__(self) -> None:
        for setting in settings_of(type(self)):
            object.__setattr__(self, setting.name, setting.checked(getattr(self, setting.name)))

    @abstractmethod
    def start(self, data: Interactions, run: Run) -> Training: ...


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Any
    """`int`, `float`, `bool`, `str` or a `Literal`."""
    optional: bool

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.name]

    def checked(self, value: Any) -> Any:
        """The value as a plain Python one, if it is allowed."""
        if value is None and self.optional:
            return None
        is_switch = isinstance(value, bool | np.bool_)
        if get_origin(self.kind) is Literal:
            allowed, wanted = value in get_args(self.kind), " or ".join(map(repr, get_args(self.kind)))
        elif self.kind is str:
            allowed, wanted = isinstance(value, str), "text"
        elif self.kind is bool:
            allowed, wanted = is_switch, "True or False"
        else:
            low, high = _RANGES[self.name]
            numbers = Integral if self.kind is int else Real
            allowed = isinstance(value, numbers) and not is_switch and low <= value <= high  # type: ignore[operator]
            wanted = (
                f"a whole number from {low} to {high:,}"
                if self.kind is int
                else f"a number from {low} to {high}"
            )
        if not allowed:
            raise PenchantError(f"{self.name} must be {wanted}, not {value!r}.")
        return value if get_origin(self.kind) is Literal else self.kind(value)


@cache
def settings_of(solver: type[Solver]) -> list[Setting]:
    hints, settings = get_type_hints(solver), []
    for each in fields(solver):
        hint = hints[each.name]
        optional = type(None) in get_args(hint)
        settings.append(Setting(each.name, get_args(hint)[0] if optional else hint, optional))
    return settings

"""Which settings a search may try: each solver's own ranges, or the caller's."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from penchant.data.ids import is_single
from penchant.data.interactions import Interactions
from penchant.errors import PenchantError
from penchant.extras import needing
from penchant.solvers import ALS, BPR, SGD, ImplicitALS
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Setting, Solver, settings_of
from penchant.training.choosing import check_names

with needing("tune"):
    from optuna.distributions import (
        BaseDistribution,
        CategoricalDistribution,
        FloatDistribution,
        IntDistribution,
    )

Space = dict[str, BaseDistribution]


def usual_space(solver: Solver, data: Interactions) -> dict[str, Any]:
    """Ranges around the solver's defaults. Those that are in the ratings' own units follow their scale."""
    if isinstance(solver, SGD):
        unit = Scale.of(data, 1, centred=solver.biases).unit
        # No learning rate: one that is given stays constant, and none of those beats the default's decay.
        return {"factors": (16, 256), "epochs": (8, 60), "regularization": (0.01 * unit, 0.2 * unit)}
    if isinstance(solver, ALS):
        return {"factors": (8, 128), "epochs": (4, 20), "regularization": (0.01, 0.15)}
    if isinstance(solver, ImplicitALS):
        weight = solver.settled(data).unobserved_weight or 1
        return {
            "factors": (16, 256),
            "regularization": (0.002, 0.06),
            "unobserved_weight": (weight / 10, weight * 5),
            "popularity_weight": [0, 0.2, 0.6, 2],
        }
    if isinstance(solver, BPR):
        return {"factors": (15, 255), "epochs": (20, 300), "regularization": (0.002, 0.06)}
    return {"factors": (4, 64), "preference_factors": (16, 192)}


def checked_space(space: Any, solver: Solver) -> Space:
    """A tuple of two numbers is a range, and anything else lists the choices."""
    if not isinstance(space, Mapping) or not space:
        raise PenchantError(
            "There is nothing to search. Give a space of settings with their choices or ranges, such as "
            '{"factors": [16, 64], "regularization": (0.01, 0.3)}.'
        )
    settings = {setting.name: setting for setting in settings_of(type(solver))}
    check_names(type(solver), space)
    return {name: _distribution(given, settings[name], solver) for name, given in space.items()}


def _distribution(given: Any, setting: Setting, solver: Solver) -> BaseDistribution:
    def checked(values: Iterable[Any]) -> list[Any]:
        return [getattr(replace(solver, **{setting.name: value}), setting.name) for value in values]

    if isinstance(given, IntDistribution | FloatDistribution):
        checked((given.low, given.high))
        return given
    if isinstance(given, tuple) and len(given) == 2 and setting.kind in (int, float) and None not in given:
        low, high = checked(given)
        if low > high:
            raise PenchantError(
                f"The range of {setting.name} runs from {low} down to {high}. Put the lower first."
            )
        return (IntDistribution if setting.kind is int else FloatDistribution)(low, high, log=low > 0)
    given = given.choices if isinstance(given, CategoricalDistribution) else given
    if not (choices := checked([given] if is_single(given) else given)):
        raise PenchantError(f"The space gives no choices for {setting.name}.")
    return CategoricalDistribution(list(dict.fromkeys(choices)))


def grid_of(space: Space, most: int) -> list[dict[str, Any]] | None:
    """Every point, if there are only lists of choices and they make no more than `most`."""
    lists = [each.choices for each in space.values() if isinstance(each, CategoricalDistribution)]
    if len(lists) < len(space) or math.prod(map(len, lists)) > most:
        return None
    return [dict(zip(space, point, strict=True)) for point in product(*lists)]

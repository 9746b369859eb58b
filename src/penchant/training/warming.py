"""Starting from an earlier model."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from penchant.data.ids import UNKNOWN
from penchant.data.interactions import Interactions
from penchant.errors import PenchantError
from penchant.model.model import Model
from penchant.solvers import BPR, SOLVERS, Bayes
from penchant.solvers.solver import Solver
from penchant.solvers.starting import Start


def settings_to_keep(earlier: Model) -> dict[str, Any]:
    """The name of the earlier model's solver and its settings, with the epochs that a warm start needs."""
    kind = SOLVERS[earlier.settings["solver"]]
    settings = {
        each.name: earlier.settings[each.name] for each in fields(kind) if each.name in earlier.settings
    }
    return {"solver": kind.name, **settings, "epochs": kind.warm_epochs}


def fitted_to(solver: Solver, earlier: Model) -> Solver:
    """With vectors as long as the earlier model's, where that was left open."""
    ratings, preferences, is_bpr = earlier.parts.ratings, earlier.parts.preferences, isinstance(solver, BPR)
    tastes = None
    if preferences and bool(preferences.pair_rule) == is_bpr:
        tastes = preferences.user_factors.shape[1] - is_bpr  # BPR's last column is the bias
    lengths: dict[str, Any] = {"factors": tastes}
    if solver.learns_ratings:
        lengths["factors"] = ratings.user_factors.shape[1] if ratings else None
    if isinstance(solver, Bayes) and tastes and solver.preference_factors != 0:
        lengths["preference_factors"] = tastes
    if lengths["factors"] is None:
        raise PenchantError(
            f"The {solver.name} solver cannot start from a model of the {earlier.settings['solver']} solver. "
            "Leave the solver out, or start cold."
        )
    for name, length in lengths.items():
        if getattr(solver, name) not in (None, length):
            raise PenchantError(
                f"The earlier model has {length} {name.replace('_', ' ')}, not {getattr(solver, name)}. "
                "Ask for as many, or start cold."
            )
    return replace(solver, **lengths)


def start_from(earlier: Model, data: Interactions) -> Start:
    users, items = earlier.users.positions(data.users.labels), earlier.items.positions(data.items.labels)
    if (users == UNKNOWN).all() and (items == UNKNOWN).all():
        raise PenchantError(
            f'The earlier model knows none of these users and items. They look like "{data.users[0]}" and '
            f'"{data.items[0]}", and its own like "{earlier.users[0]}" and "{earlier.items[0]}".'
        )
    known = np.flatnonzero(users != UNKNOWN), np.flatnonzero(items != UNKNOWN)
    return Start(earlier.parts.taken(users[known[0]], items[known[1]]), known)

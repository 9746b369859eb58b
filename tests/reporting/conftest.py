from functools import cache

import pytest
from planted import SOLVERS, checkerboard

import penchant as pc
from penchant.plot.figure import Plot


@pytest.fixture
def undrawn(monkeypatch):
    """Plots are made but stand on the page as their titles: turning them into SVG is most of its cost."""
    monkeypatch.setattr(Plot, "_repr_svg_", Plot.get_suptitle)


@pytest.fixture(scope="session")
def tested():
    """A solver's model of most of the checkerboard, and the rest. Those of preferences see only clicks."""

    @cache
    def tested(name):
        rows = checkerboard()
        if not SOLVERS[name].learns_ratings:
            rows = rows.filter(rows["rating"] > 3).drop("rating")
        train, test = pc.read(rows).split(test=0.25)
        return pc.fit(train, SOLVERS[name]), test

    return tested

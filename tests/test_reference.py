"""The reference pages have every public name, parameter, command and option, and no others."""

import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import penchant as pc
from penchant import cluster
from penchant.cli.main import application
from penchant.evaluation.results import Evaluation
from penchant.model.explanation import Explanation
from penchant.model.results import Lists
from penchant.model.tables import Labelled, Table
from penchant.reporting.page import Report
from penchant.sklearn import Regressor
from penchant.tuning.comparison import Comparison
from penchant.tuning.tuned import Tuned

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text()
COMMAND_LINE = (DOCS / "command-line.md").read_text()
COMMANDS = get_command(application()).commands

MODULES = {"pc": pc, "pc.plot": pc.plot, "cluster": cluster}
RESULTS = {
    "data": pc.Interactions,
    "model": pc.Model,
    "table": Table,
    "lists": Lists,
    "why": Explanation,
    "labelled": Labelled,
    "figures": Evaluation,
    "comparison": Comparison,
    "tuned": Tuned,
    "report": Report,
}
NEVER_CALLED = (*RESULTS.values(), cluster.Sharded, pc.PenchantError, pc.PenchantWarning)
FOR_THE_LIBRARY = {"data.draw", "data.titles_of"}


def public_names():
    yield "Regressor", Regressor
    for prefix, module in MODULES.items():
        yield from ((f"{prefix}.{name}", getattr(module, name)) for name in module.__all__)
    for prefix, kind in RESULTS.items():
        inherited = dir(kind.__base__)
        for name, member in vars(kind).items():
            is_method_or_property = hasattr(member, "__get__")
            if is_method_or_property and not name.startswith("_") and name not in inherited:
                yield f"{prefix}.{name}", member


def as_written(name, member):
    if not callable(member) or member in NEVER_CALLED:
        return name
    parameters = inspect.signature(member).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return name + str(inspect.Signature(bare)).replace("'", '"')


def test_every_public_name_is_there_with_its_signature():
    expected = [as_written(name, member) for name, member in public_names() if name not in FOR_THE_LIBRARY]
    assert [each for each in expected if f"`{each}`" not in REFERENCE] == []


def test_every_name_that_is_there_exists():
    for prefix, name in re.findall(r"`([\w.]+)\.(\w+)", REFERENCE):
        if owner := MODULES.get(prefix) or RESULTS.get(prefix):
            assert hasattr(owner, name) or name in inspect.signature(owner).parameters, f"{prefix}.{name}"


def options_in(text):
    return set(re.findall(r"`(--?[a-z][\w-]*)", text))


def options_of(command):
    names = (name for parameter in command.params for name in parameter.opts + parameter.secondary_opts)
    return {name for name in names if name.startswith("-")}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_its_commands_section_or_a_group_that_it_links_to(name):
    sections = {
        heading.lower().replace(" ", "-"): text
        for heading, text in re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", COMMAND_LINE, re.S | re.M)
    }
    groups = [sections[anchor] for anchor in re.findall(r"\(#([\w-]+-options)\)", sections[name])]
    assert f"[`{name}`](#{name})" in COMMAND_LINE
    assert options_of(COMMANDS[name]) - options_in("".join([sections[name], *groups])) == set()
    assert options_in(sections[name]) - options_of(COMMANDS[name]) == set()

from pathlib import Path

import pytest
from planted import checkerboard

import penchant as pc


@pytest.fixture
def model(command):
    train, test = pc.read(checkerboard()).split()
    test.to_polars().write_csv("test.csv")
    model = pc.fit(train, pc.ALS())
    model.save("m.penchant")
    return model


def test_the_command_writes_the_same_page_as_python(command, model):
    printed = command("report", "m.penchant", "test.csv", "--user", "3", "-k", "5")
    expected = pc.report(model, "test.csv", users=3, k=5, title="m.penchant")
    assert Path("report.html").read_text(encoding="utf-8") == expected.html
    assert printed.out == "" and printed.err.endswith("Wrote report.html.\n")


def test_a_report_never_replaces_its_inputs(command, model):
    rows = Path("test.csv").read_bytes()
    assert "end in .html" in command("report", "m.penchant", "-o", "test.csv", status=1).err
    Path("test.csv").rename("test.html")
    assert "also an input" in command("report", "m.penchant", "test.html", "-o", "test.html", status=1).err
    assert Path("test.html").read_bytes() == rows

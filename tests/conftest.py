import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from planted import RATING_SOLVERS, SOLVERS, trained

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets."""
    folder = os.environ.get("PENCHANT_DATA")
    if not folder or not Path(folder, "ml-100k").is_dir():
        pytest.skip("PENCHANT_DATA does not name a folder with the public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, driven by Playwright."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as chromium:
        yield chromium


@pytest.fixture(params=SOLVERS)
def solver(request):
    return SOLVERS[request.param]


@pytest.fixture(params=RATING_SOLVERS)
def rating_solver(request):
    return RATING_SOLVERS[request.param]


@pytest.fixture
def model(solver):
    """Each solver's model of the checkerboard."""
    return trained(solver.name)


@pytest.fixture
def rating_model(rating_solver):
    return trained(rating_solver.name)

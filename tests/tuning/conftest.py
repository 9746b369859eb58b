import pytest

from penchant.training import loop


@pytest.fixture
def no_training(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("training began")

    monkeypatch.setattr(loop, "run", refuse)

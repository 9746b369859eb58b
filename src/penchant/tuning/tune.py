"""The search for settings."""


def tune() -> None:
    raise NotImplementedError

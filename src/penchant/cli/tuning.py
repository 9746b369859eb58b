"""The command that searches for settings."""


def tune() -> None:
    raise NotImplementedError

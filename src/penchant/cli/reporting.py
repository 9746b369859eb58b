"""The command that writes a report."""


def report() -> None:
    raise NotImplementedError

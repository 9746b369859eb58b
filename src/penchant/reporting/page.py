"""The report."""


def report() -> None:
    raise NotImplementedError

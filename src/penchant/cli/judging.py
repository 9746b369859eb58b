"""The commands that split data and compare solvers on it."""


def split() -> None:
    raise NotImplementedError


def compare() -> None:
    raise NotImplementedError

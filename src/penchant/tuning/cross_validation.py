"""Solvers measured on several splits."""


def cross_validate() -> None:
    raise NotImplementedError


def compare() -> None:
    raise NotImplementedError

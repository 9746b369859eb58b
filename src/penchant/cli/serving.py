"""The command that serves a model."""


def serve() -> None:
    raise NotImplementedError

"""What Penchant raises and warns with."""


class PenchantError(ValueError):
    """A mistake in the data, a setting or a model file. The message says what to do about it."""


class PenchantWarning(UserWarning):
    """A call worked, but probably not as the caller meant it."""

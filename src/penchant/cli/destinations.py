"""A command never writes over what it reads."""

from pathlib import Path

from penchant.errors import PenchantError


def check_not_read(destination: Path, *sources: Path | str | None) -> None:
    """A source may be a file, or a folder or a pattern that stands for some."""
    from penchant.data.sources.locating import files_of, is_pattern

    if not destination.exists():
        return
    for source in map(str, filter(None, sources)):
        names: list[Path | str | None] = [source]
        if is_pattern(source) or Path(source).is_dir():
            paths, titles = files_of(source)
            names = [titles, *paths]
        if any(name and Path(name).exists() and destination.samefile(name) for name in names):
            raise PenchantError(f"{destination} is also an input, and would be lost. Write to another file.")

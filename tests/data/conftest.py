import pytest


@pytest.fixture
def file(tmp_path):
    """Makes a file from bytes, or from text in which " / " separates the lines."""

    def make(content, name="ratings.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else (content.replace(" / ", "\n") + "\n").encode()
        )
        return path

    return make


@pytest.fixture
def rows():
    """Reads a source, and gives its rows of user, item and value."""
    from penchant.data.readers.reading import read

    return lambda source, **options: (
        read(source, **options).to_polars().select("user", "item", "value").rows()
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """Cuts text into blocks of a few lines, so that small files meet every boundary that large ones do."""
    monkeypatch.setattr("penchant.data.sources.decoding.BLOCK_BYTES", 200)

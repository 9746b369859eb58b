import pytest

from penchant.cli.main import run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds `files`, in whose text " / " separates the lines."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0, **files):
        for name, content in files.items():
            raw = content if isinstance(content, bytes) else content.replace(" / ", "\n").encode()
            (tmp_path / name).write_bytes(raw)
        with pytest.raises(SystemExit) as stopped:
            run(list(arguments))
        printed = capsys.readouterr()
        assert status in (None, stopped.value.code or 0), printed.err
        return printed

    return command

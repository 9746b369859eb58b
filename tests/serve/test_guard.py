import pytest

from penchant.cli.main import run
from penchant.serve.guard import OPEN_PATHS

TOKEN = {"Authorization": "Bearer open-sesame"}


def test_the_token_guards_every_route_that_tells_of_users_or_items(guarded):
    described = guarded.get("/openapi.json")["paths"]
    for path in described.keys() - OPEN_PATHS:
        for method, operation in described[path].items():
            refusal = guarded.client.request(method, path)
            assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
            assert operation["security"]
    assert {guarded.client.get(path).status_code for path in OPEN_PATHS} == {200}


def test_only_the_whole_token_passes_and_it_is_never_logged(guarded):
    def status(header):
        return guarded.client.get("/model", headers={"Authorization": header}).status_code

    assert status("Bearer open-sesame") == status("bearer open-sesame") == 200
    wrong = ["Bearer", "Bearer open", "Bearer open-sesame!", "Basic open-sesame", b"Bearer \xff"]
    assert set(map(status, wrong)) == {401}
    assert "GET /model" in guarded.log and "sesame" not in guarded.log


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost:8000", "127.0.0.1", "[::1]:80", "FILMS.test.:443")],
        *[(host, 403) for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "[", "")],
    ],
)
def test_it_answers_only_under_its_own_names(guarded, host, status):
    assert guarded.client.get("/model", headers={"Host": host, **TOKEN}).status_code == status


def test_by_default_it_is_on_loopback_and_closed_to_other_sites(server, guarded):
    assert server.url.startswith("http://127.0.0.1:") and guarded.url.startswith("http://127.0.0.1:")
    assert server.client.get("/model", headers={"Host": "other.test"}).status_code == 403
    headers = server.client.get("/model", headers={"Origin": "http://other.test"}).headers
    assert "Access-Control-Allow-Origin" not in headers


def test_a_hopeless_start_is_one_plain_message(server, tmp_path, monkeypatch, capsys):
    def complaint(*options, port="0"):
        with pytest.raises(SystemExit, match="1"):
            run(["serve", str(tmp_path / "model"), *options, "--port", port])
        return capsys.readouterr().err

    assert "already in use" in complaint(port=server.url.rpartition(":")[2])
    for name in ("films.test:8000", "http://films.test", "*.test"):
        assert "not a host name" in complaint("--allow-host", name)
    monkeypatch.setenv("PENCHANT_TOKEN", "")  # as from a secret that failed to load
    assert "token is empty" in complaint()

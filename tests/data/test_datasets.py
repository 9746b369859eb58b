"""Folders, archives and named sets. Downloads come from a server on loopback."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from penchant.data.readers.reading import read
from penchant.data.sources import datasets
from penchant.errors import PenchantError


@pytest.fixture
def archive(file, tmp_path):
    """An invented set, laid out as GroupLens lays out MovieLens 10M."""
    file("1::10::4.5::900000000 / 2::20::3::900000001", "set/ml-10M100K/ratings.dat")
    file("10::Up, Away::Comedy / 20::Down::Drama", "set/ml-10M100K/movies.dat")
    file("1::10::fun::900000000", "set/ml-10M100K/tags.dat")
    (tmp_path / "site").mkdir()
    shutil.make_archive(tmp_path / "site" / "ml-10m", "zip", tmp_path / "set")
    return tmp_path / "site" / "ml-10m.zip"


@pytest.fixture
def requests(archive, tmp_path, monkeypatch):
    """Serves the archive, and lists the paths asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=archive.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(datasets, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(
            datasets.CHECKSUMS, "ml-10m", f"md5:{hashlib.md5(archive.read_bytes()).hexdigest()}"
        )
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PENCHANT_DATA", raising=False)
        monkeypatch.chdir(tmp_path)
        yield asked
        server.shutdown()


def test_a_folder_or_an_archive_opens_whole(archive, tmp_path):
    for source in (archive, tmp_path / "set", tmp_path / "set" / "ml-10M100K"):
        assert read(source).titles.tolist() == ["Up, Away", "Down"]


def test_a_named_set_is_downloaded_once_with_a_note_of_its_terms(requests, caplog):
    assert len(read("ml-10m")) == len(read("ml-10m")) == 2
    assert requests == ["/ml-10m.zip"]
    assert caplog.text.count("terms") == 1


@pytest.mark.parametrize("folder", ["site", "set"])
def test_a_copy_on_this_machine_comes_first(requests, tmp_path, monkeypatch, folder):
    monkeypatch.setenv("PENCHANT_DATA", str(tmp_path / folder))
    assert len(read("ml-10m")) == 2
    assert requests == []


def test_a_download_with_the_wrong_checksum_is_discarded(requests, archive, tmp_path):
    archive.write_bytes(b"something else")
    with pytest.raises(PenchantError, match="checksum"):
        read("ml-10m")
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_failed_download_says_where_to_put_the_file(requests):
    with pytest.raises(PenchantError, match=r"put it at .*cache.ml-1m\.zip"):
        read("ml-1m")


def test_a_mistyped_name_lists_the_sets():
    with pytest.raises(PenchantError, match="ml-100k, ml-1m"):
        read("ml-100")


@pytest.mark.parametrize(
    ("name", "counts", "feedback"),
    [
        ("ml-100k", (100_000, 943, 1_682), "ratings"),
        ("ml-latest-small", (100_836, 610, 9_724), "ratings"),
        ("ml-1m", (1_000_209, 6_040, 3_706), "ratings"),
        ("filmtrust", (35_497 - 3, 1_508, 2_071), "ratings"),
        ("movietweetings-100k", (100_000, 16_554, 10_506), "ratings"),
        ("amazon-toys", (167_597, 19_412, 11_924), "ratings"),
        ("jester-1", (1_810_455, 24_983, 100), "ratings"),
        ("epinions", (922_267 - 9_826, 22_164, 296_277), "ratings"),
        ("lastfm-2k", (92_834, 1_892, 17_632), "implicit"),
        ("gowalla/train.csv.gz", (810_128, 29_858, 40_981), "implicit"),
        ("gowalla/test.csv.gz", (217_242,), "implicit"),
        ("book-crossing-slice/BX-Book-Ratings.csv", (39_268,), "ratings"),
        ("book-crossing-slice/BX-Book-Ratings-spreadsheet-resaved.csv", (99_998 - 20,), "ratings"),
        ("netflix-slice", (42_813, 38_152, 20), "ratings"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*lost its last digits")  # as some Book-Crossing ids have
def test_public_data_opens_with_its_known_counts(public_data, name, counts, feedback):
    data = read(public_data / name, missing=99 if name == "jester-1" else None)
    assert (len(data), len(data.users), len(data.items))[: len(counts)] == counts
    assert data.feedback == feedback


def test_movielens_titles_keep_their_accents(public_data):
    data = read(public_data / "ml-100k")
    assert all(data.titles)
    assert "é" in data.titles[data.items.position(543)]

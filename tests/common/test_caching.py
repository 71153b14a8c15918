import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from coding_app.common import caching
from coding_app.common.caching import Sources, cached


@pytest.fixture
def derive(tmp_path, monkeypatch):
    """`derive()` goes through the cache, and `derive.writes` counts its misses. Its source is words.txt."""
    monkeypatch.setenv("CODER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(caching, "ROOT", tmp_path)
    monkeypatch.setattr(caching, "fingerprint", caching.fingerprint.__wrapped__)
    (tmp_path / "words.txt").write_text("gout")

    def write(path):
        derive.writes += 1
        path.write_text(json.dumps((tmp_path / "words.txt").read_text()))

    def derive():
        return cached(
            "words.json", Sources(("words.txt",), ("numpy",)), write, lambda path: json.loads(path.read_text())
        )

    derive.writes = 0
    return derive


def test_of_many_that_ask_at_once_one_derives(derive):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: derive(), range(12))) == {"gout"}
    assert derive.writes == 1


def test_a_changed_source_is_derived_again(derive, tmp_path):
    derive()
    (tmp_path / "words.txt").write_text("asthma")
    assert derive() == "asthma"


def test_another_version_of_a_package_is_derived_again(derive, monkeypatch):
    derive()
    monkeypatch.setattr(caching, "version", lambda package: "99")
    assert (derive(), derive.writes) == ("gout", 2)


def test_a_source_that_is_gone_is_an_error(derive, tmp_path):
    derive()
    (tmp_path / "words.txt").rename(tmp_path / "moved.txt")
    with pytest.raises(LookupError, match="No file matches words.txt"):
        derive()


def test_a_damaged_file_is_derived_again(derive, tmp_path):
    derive()
    [path] = (tmp_path / "cache").glob("*.json")
    path.write_text('"go')
    assert derive() == "gout"


def test_only_long_outdated_files_are_removed(derive, tmp_path):
    (tmp_path / "cache").mkdir()
    recent, old = tmp_path / "cache/1-words.json", tmp_path / "cache/2-words.json"
    recent.touch()
    old.touch()
    os.utime(old, (0, 0))
    derive()
    assert (recent.exists(), old.exists()) == (True, False)

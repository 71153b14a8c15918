import pickle
from dataclasses import replace

import pytest

from coding_app.demo.generator import generate_charts
from coding_app.engine.archive import write_archive
from coding_app.engine.models.model_file import (
    FORMAT,
    CorruptModelError,
    IncompatibleModelError,
    load_model,
    save_model,
)
from coding_app.engine.scoring.scorer import Scorer


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "ward.hslda"
    save_model(trained, path)
    return path


def test_a_loaded_model_scores_exactly_as_the_saved_one(trained, saved, synthetic_charts):
    cases = [*generate_charts(2, seed=77), synthetic_charts[0]]
    assert Scorer(load_model(saved)).score(cases) == Scorer(trained).score(cases[::-1])[::-1]


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: content[: len(content) // 2] + bytes(200) + content[len(content) // 2 + 200 :],
    "a pickle": lambda content: pickle.dumps({"model": 1}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused_by_name(saved, tmp_path, damage):
    (tmp_path / "bad.hslda").write_bytes(DAMAGE[damage](saved.read_bytes()))
    with pytest.raises(CorruptModelError, match="bad.hslda is corrupt"):
        load_model(tmp_path / "bad.hslda")


def test_parts_that_disagree_are_refused(trained, tmp_path):
    save_model(replace(trained, vocabulary=trained.vocabulary[:-1]), tmp_path / "mixed.hslda")
    with pytest.raises(CorruptModelError):
        load_model(tmp_path / "mixed.hslda")


def test_a_newer_file_is_refused_as_newer(tmp_path):
    write_archive({}, tmp_path / "next.hslda", {"format": FORMAT, "version": 99})
    with pytest.raises(IncompatibleModelError, match="next.hslda is a model of format 99"):
        load_model(tmp_path / "next.hslda")

import json

import pytest

from coding_app.demo.generator import generate_charts


@pytest.mark.slow
def test_real_workers_give_the_same_points_as_local_threads(stack, tmp_path):
    for name, seed in (("train", 1), ("test", 2)):
        rows = [{"id": case.id, "text": case.text, "codes": case.codes} for case in generate_charts(20, seed=seed)]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = (tmp_path / "train.jsonl", tmp_path / "test.jsonl", "--topics", 4, "--sweeps", 3, "--mu-step", 4)
    for command in ("experiment", "experiment_on_workers"):
        assert stack.spawn(command, *arguments, "--out", tmp_path / command).wait() == 0
    assert (tmp_path / "experiment_on_workers/roc.csv").read_text() == (tmp_path / "experiment/roc.csv").read_text()
    assert {path.suffix for path in (stack.data_dir / "experiments").glob("*/*")} == {".json"}

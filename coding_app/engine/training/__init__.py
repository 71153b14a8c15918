"""Making a model: from coded charts, or the starter from the code set alone."""

from coding_app.engine.training.corpus import TrainingCorpus, write_corpus
from coding_app.engine.training.stages import assemble, prepare, run_unit, train
from coding_app.engine.training.starter import starter_path

__all__ = ["TrainingCorpus", "assemble", "prepare", "run_unit", "starter_path", "train", "write_corpus"]

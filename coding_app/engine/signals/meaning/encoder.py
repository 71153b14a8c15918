"""A sentence encoder on the CPU: a short text in, a unit vector out."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.signals.meaning.library import TOKENIZER, WEIGHTS, EncoderId

MOST_PIECES = 48  # A longer title is cut short.
ERRORS_ONLY = 3


class Encoder:
    """Texts are encoded one at a time. A quantised model scales a whole batch together, so in a batch a text's
    vector would depend on its neighbours.
    """

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        # Left alone, ONNX Runtime starts a thread on import that reports its use to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # It then has no pool of threads. More workers use more cores.
        options.inter_op_num_threads = 1
        options.log_severity_level = ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()

    def pieces(self, text: str) -> list[int]:
        """The text's word pieces, between the marks of its start and end. Their number is its cost."""
        pieces = self._tokenizer.encode(text, padding=None, truncation=None).ids
        return pieces if len(pieces) <= MOST_PIECES else [*pieces[: MOST_PIECES - 1], pieces[-1]]

    def vector(self, text: str) -> NDArray[np.float32]:
        pieces = np.array([self.pieces(text)], dtype=np.int64)
        known = {"input_ids": pieces, "attention_mask": np.ones_like(pieces), "token_type_ids": np.zeros_like(pieces)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        total = states[0].sum(axis=0, dtype=np.float32)
        return total / np.linalg.norm(total)


def load_encoder(encoder: EncoderId) -> Encoder:
    encoder.require()
    return _load(encoder)


@lru_cache(maxsize=2)
def _load(encoder: EncoderId) -> Encoder:
    if not encoder.is_intact():
        raise encoder.error("is damaged")
    return Encoder(encoder.folder / WEIGHTS, encoder.folder / TOKENIZER)

"""A stand-in for the sentence encoder, which needs no download."""

import zlib

import numpy as np

WIDTH = 512
WEIGHTS = b"stub weights"


class SpellingEncoder:
    """Texts are alike if they share runs of three letters."""

    def __init__(self, weights, tokenizer):
        if not weights.read_bytes().startswith(WEIGHTS):
            raise RuntimeError("not a model")

    def pieces(self, text):
        return [0] * (len(text.split()) + 2)

    def vector(self, text):
        padded = f"  {text} ".encode()
        cells = [zlib.crc32(padded[start : start + 3]) % WIDTH for start in range(len(padded) - 2)]
        counts = np.bincount(cells, minlength=WIDTH).astype(np.float32)
        return counts / np.linalg.norm(counts)


def write_stub(folder, weights=WEIGHTS):
    """An encoder's folder. Returns its two files."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(weights)
    (folder / "tokenizer.json").write_text("{}")
    return folder / "model.onnx", folder / "tokenizer.json"

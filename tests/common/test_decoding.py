import io

import pytest

from coding_app.common.decoding import BLOCK_BYTES, decode, read_block, streamed_text
from coding_app.common.errors import FormatError

NOTE = "Ménière’s disease – 38.5 °C, “stable”, 5 µg.\r\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def streamed(data):
    with streamed_text(io.BytesIO(data)) as text:
        return text.read()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding_gives_the_same_text(encoding):
    assert decode(NOTE.encode(encoding)) == streamed(NOTE.encode(encoding)) == NOTE


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_first_accent_may_come_late_in_a_large_file(encoding):
    text = "Admitted with gout.\n" * (BLOCK_BYTES // 15) + NOTE
    assert streamed(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("before", range(1, 4))
def test_a_block_never_ends_inside_a_character(encoding, before):
    width = len("a".encode(encoding))
    text = "a" * (BLOCK_BYTES // width - before) + "🙂🙂 and more"
    assert text.startswith(read_block(io.BytesIO(text.encode(encoding))).decode(encoding))


def test_a_file_that_changes_its_encoding_is_refused_by_name():
    data = (NOTE * (BLOCK_BYTES // 40)).encode() + NOTE.encode("cp1252")
    with pytest.raises(FormatError, match="changes its encoding"):
        streamed(data)


def test_bytes_that_are_no_text_are_refused_by_name():
    with pytest.raises(FormatError, match="not in UTF-8, UTF-16 or Windows-1252"):
        decode(bytes(range(256)) * 3)

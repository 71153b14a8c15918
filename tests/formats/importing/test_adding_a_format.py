"""A file format is one class and one entry in the table."""

import base64
import codecs

import pytest

from coding_app.formats.documents.text import DocumentFormat
from coding_app.formats.importing.table import FORMATS
from tests.formats.samples import archive, charts

CIPHER = b"%ROT13\n" + codecs.encode("Admitted with gout.", "rot13").encode()


class Rot13(DocumentFormat):
    def recognises(self, sample):
        return sample.head.startswith(b"%ROT13\n")

    def extract(self, data, warn):
        return codecs.decode(data.decode().partition("\n")[2], "rot13")


@pytest.fixture
def with_rot13():
    FORMATS.insert(0, Rot13())
    yield
    del FORMATS[0]


def test_without_its_entry_the_file_is_plain_text():
    assert charts(CIPHER, "A1.rot") == [("A1", CIPHER.decode(), ())]


def test_a_new_format_is_read_alone_in_an_archive_and_as_an_attachment(with_rot13):
    message = "MSH|^~\\&|||||20240101||MDM^T02|1|P|2.5\rOBX|1|ED|||^AP^^Base64^" + base64.b64encode(CIPHER).decode()
    files = {"A1.rot": CIPHER, "all.zip": archive({"A1.rot": CIPHER}), "A1.hl7": message}
    for name, content in files.items():
        assert charts(content, name) == [("A1", "Admitted with gout.", ())]

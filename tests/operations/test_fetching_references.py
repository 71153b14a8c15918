"""The publisher and the model hub are one local server here."""

import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest
from django.core.management import CommandError, call_command

from coding_app.engine.signals import installed_encoder
from coding_app.operations.references import catalogue, encoders, missing_references
from coding_app.terminology.book import book_digest, book_files
from tests.support.encoders import WEIGHTS, write_stub

RTF = b"{\\rtf1 Index}"
ICD9 = replace(catalogue.BOOKS[0], sha256=hashlib.sha256(RTF).hexdigest())
ICD10 = catalogue.BOOKS[-1]
HUB = "/clinic/encoder/resolve/main/"


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def index_of(year):
    return zipped("any/name.xml", f"<ICD10CM.index><version>{year}</version></ICD10CM.index>")


def fetch(*arguments):
    printed = io.StringIO()
    call_command("fetch_references", *arguments, stdout=printed)
    return printed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(unquote(self.path))
        self.send_response(404 if content is None else 200)
        if content is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(stub_encoder, monkeypatch, settings):
    import huggingface_hub

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.files = {
            f"/{ICD9.address}": zipped("Dindex12.rtf", RTF),
            f"/{ICD10.address}": index_of(2026),
            f"{HUB}tokenizer.json": b"{}",
            f"{HUB}onnx/model.onnx": WEIGHTS,
        }
        address = f"http://127.0.0.1:{server.server_port}"
        download = huggingface_hub.hf_hub_download
        monkeypatch.setattr(
            huggingface_hub, "hf_hub_download", lambda *args, **kw: download(*args, **kw, endpoint=address, token=False)
        )
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", partial(huggingface_hub.hf_hub_url, endpoint=address))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(catalogue, "PUBLISHER", f"{address}/")
        monkeypatch.setattr(catalogue, "BOOKS", (ICD9, ICD10))
        settings.ENCODER = "clinic/encoder"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "books"
    folder.mkdir()
    (folder / "DINDEX12.ZIP").write_bytes(zipped("Dindex12.rtf", RTF))
    (folder / "z-old.zip").write_bytes(index_of(2017))
    (folder / "tabular.zip").write_bytes(zipped("index.xml", "<ICD10CM.tabular><version>2030</version>"))
    (folder / "broken.zip").write_bytes(index_of(2031)[:-30])
    return folder


def test_all_is_downloaded_once(server):
    assert "the ICD-9-CM Index" in missing_references() and "the sentence encoder" in missing_references()
    assert hashlib.sha256(index_of(2026)).hexdigest() in fetch()
    assert ICD10.path.read_bytes() == index_of(2026) and installed_encoder().name == "clinic/encoder"
    assert not {"the ICD-9-CM Index", "the sentence encoder"} & set(missing_references())
    server.asked.clear()
    assert fetch().count("already installed") == 3 and server.asked == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "answered 404"), (b"<html>", "damaged"), (zipped("Dindex12.rtf", RTF + b" "), "damaged")],
    ids=["absent", "a web page", "another checksum"],
)
def test_a_part_that_fails_is_named_in_one_line_and_stops_no_other(server, content, cause):
    server.files[f"/{ICD9.address}"] = content
    with pytest.raises(CommandError, match=rf"^Not installed: ICD-9-CM Index \([^;\n]*{cause}[^;\n]*$"):
        fetch()
    assert book_files("icd9cm") == [] and book_files("icd10cm") and installed_encoder()


def test_a_silent_publisher_is_waited_for_once(monkeypatch):
    tries = []

    def time_out(address, timeout):
        tries.append(address)
        raise TimeoutError

    monkeypatch.setattr("coding_app.operations.references.books.urlopen", time_out)
    with pytest.raises(CommandError, match=r"ICD-9-CM Index, ICD-10-CM Index \(127.0.0.1 cannot be reached\)"):
        fetch()
    assert len(tries) == 1 and installed_encoder()


def test_damaged_references_are_fetched_again():
    fetch()
    ICD9.path.write_bytes(ICD9.path.read_bytes()[:-30])
    (installed_encoder().folder / "model.onnx").write_bytes(b"")
    assert fetch().count("already installed") == 1
    assert ICD9.edition_in(ICD9.path) and installed_encoder().is_intact()


def test_a_folder_gives_its_latest_index_under_any_name(folder, server):
    fetch("--from", folder)
    assert ICD10.path.read_bytes() == index_of(2017) and all(path.startswith(HUB) for path in server.asked)
    before = book_digest("icd10cm")
    (folder / "a-new.zip").write_bytes(index_of(2025))
    assert fetch("--from", folder).count("already installed") == 2
    assert [path.read_bytes() for path in book_files("icd10cm")] == [index_of(2025)]
    assert book_digest("icd10cm") != before


def test_a_folder_with_an_encoder_needs_no_network(folder, server, settings):
    settings.ENCODER = ""
    write_stub(folder / "mini")
    fetch("--from", folder)
    assert installed_encoder().name == "mini"
    assert fetch().count("already installed") == 3 and server.asked == []


def test_a_folder_that_is_not_there_is_named(tmp_path):
    with pytest.raises(CommandError, match="nowhere is not a folder"):
        fetch("--from", tmp_path / "nowhere")


def test_another_encoder_leaves_the_first_for_its_models_and_a_bad_one_changes_nothing(settings, tmp_path):
    fetch()
    first = installed_encoder()
    settings.ENCODER = str(write_stub(tmp_path / "bad", b"junk")[0].parent)
    with pytest.raises(CommandError, match="bad cannot be run"):
        fetch()
    assert installed_encoder() == first
    settings.ENCODER = str(write_stub(tmp_path / "second", WEIGHTS + b"2")[0].parent)
    fetch()
    assert installed_encoder().name == "second" and first.is_intact()


def test_the_default_encoder_must_have_its_checksum(server, settings):
    settings.ENCODER = ""
    root = f"/{encoders.DEFAULT}/resolve/{encoders.DEFAULT_REVISION}/"
    server.files |= {f"{root}tokenizer.json": b"{}", f"{root}onnx/model_quantized.onnx": WEIGHTS}
    with pytest.raises(CommandError, match="checksum"):
        fetch()
    assert installed_encoder() is None


def test_the_status_page_says_what_is_missing(admin, client_for):
    client = client_for(admin)
    assert "the sentence encoder" in client.get("/status/").text
    fetch()
    page = client.get("/status/").text
    assert "the ICD-9-CM drug table" in page and "the sentence encoder" not in page

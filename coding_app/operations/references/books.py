"""Installing the code books, from a folder or from their publisher. Each function says what it did."""

import filecmp
import hashlib
import sys
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import urlopen

from tqdm import tqdm

from coding_app.common.errors import InputError
from coding_app.common.paths import replacing
from coding_app.operations.references.catalogue import Book

TIMEOUT_SECONDS = 15
CHUNK_BYTES = 2**16
MOST_BYTES = 200 * 2**20
UNCHANGED = "already installed"


def copy_book(book: Book, folder: Path) -> str:
    """The folder's latest edition, under whatever name, takes the place of any other."""
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".zip" and path.is_file())
    files.sort(key=lambda path: path.name != book.file_name)
    editions = {path: edition for path in files if (edition := book.edition_in(path)) is not None}
    if not editions:
        if book.edition_in(book.path) is not None:
            return UNCHANGED
        raise InputError(f"{folder} has no whole copy of it")
    latest = max(editions, key=editions.__getitem__)
    if book.path.is_file() and filecmp.cmp(latest, book.path, shallow=False):
        return UNCHANGED
    return _install(book, latest)


class Publisher:
    """One that has not answered is not asked again, so that a machine with no network waits only once."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._silence = ""

    def fetch(self, book: Book) -> str:
        if book.edition_in(book.path) is not None:
            return UNCHANGED
        if self._silence:
            raise InputError(self._silence)
        with tempfile.TemporaryDirectory(prefix="hslda-coder-") as folder:
            path = Path(folder) / book.file_name
            self._download(book, path)
            if book.edition_in(path) is None:
                raise InputError("the download is damaged, or is another file")
            return _install(book, path)

    def _download(self, book: Book, path: Path) -> None:
        host = urlsplit(self._address).hostname
        try:
            response = urlopen(self._address + quote(book.address), timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            error.close()
            raise InputError(f"{host} answered {error.code}") from error
        except (OSError, HTTPException) as error:
            self._silence = f"{host} cannot be reached"
            raise InputError(self._silence) from error
        bar = tqdm(desc=book.title, total=response.length, unit="B", unit_scale=True, delay=1, file=sys.stderr)
        with response, bar, path.open("wb") as stream:
            try:
                while chunk := response.read(CHUNK_BYTES):
                    stream.write(chunk)
                    bar.update(len(chunk))
                    if stream.tell() > MOST_BYTES:
                        raise InputError("the download is far too large")
            except (HTTPException, ConnectionError, TimeoutError) as error:
                raise InputError("the download broke off") from error


def _install(book: Book, source: Path) -> str:
    content = source.read_bytes()
    book.path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(book.path) as stream:
        stream.write(content)
    return f"installed, SHA-256 {hashlib.sha256(content).hexdigest()}"

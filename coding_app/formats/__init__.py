"""Bytes to charts, and charts to bytes. The content decides the format. No Django."""

from coding_app.common.errors import FormatError
from coding_app.formats.importing import read_files, read_upload
from coding_app.formats.records import Record

__all__ = ["FormatError", "Record", "read_files", "read_upload"]

"""From any number of files to whole charts."""

from coding_app.formats.importing.reading import Reading, open_files, read_files, read_upload

__all__ = ["Reading", "open_files", "read_files", "read_upload"]

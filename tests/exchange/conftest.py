import pytest


@pytest.fixture
def stored_files(settings, tmp_path, transactional_db):
    """Lists what is in storage. Files are removed on commit, so these tests really commit."""
    settings.MEDIA_ROOT = tmp_path / "files"
    return lambda: [path.read_bytes() for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]

"""What `celery --app coding_app.config.celery` loads."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "coding_app.config.settings"
os.umask(0o077)
django.setup()

from coding_app.jobs.worker import app  # noqa: E402

__all__ = ["app"]

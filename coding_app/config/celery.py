"""What `celery --app coding_app.config.celery` loads."""

import os
import warnings

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "coding_app.config.settings"
os.umask(0o077)
# Each worker would print it in the middle of `serve`'s greeting. It is about pickle, which is not accepted here.
warnings.filterwarnings("ignore", message="You're running the worker with superuser privileges")
django.setup()

from coding_app.jobs.worker import app  # noqa: E402

__all__ = ["app"]

from typing import Any

from django import template

from coding_app.jobs.services import worker_is_alive
from coding_app.registry.services import active_version
from coding_app.registry.starter import starter_job

register = template.Library()


@register.inclusion_tag("charts/banners.html")
def banners() -> dict[str, Any]:
    """What every user should know about the model and the worker."""
    version = active_version()
    return {"version": version, "starter": None if version else starter_job(), "worker_alive": worker_is_alive()}

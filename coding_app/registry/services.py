"""Registering and activating model versions."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.utils import timezone

from coding_app.accounts.access_log import Subject, record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.common.errors import InputError
from coding_app.engine.results import Thresholds
from coding_app.registry.models import Activation, ActiveModel, ModelVersion, TrainedOn
from coding_app.registry.needs import require_references, unmet_need
from coding_app.registry.signals import active_model_changed


def active_version() -> ModelVersion | None:
    """One indexed query. None until the first model is ready."""
    return ModelVersion.objects.filter(active_in__code_system=settings.CODE_SYSTEM).first()


def previous_version() -> ModelVersion | None:
    """The version that a rollback would return to: never one that was rolled back from, nor a demo after a real one."""
    trail: list[ModelVersion] = []
    history = Activation.objects.filter(version__code_system=settings.CODE_SYSTEM).select_related("version")
    for activation in history.order_by("pk"):
        while activation.is_rollback and trail and trail.pop() != activation.version:
            continue
        trail.append(activation.version)
    if not trail:
        return None
    active = trail.pop()
    usable = (old for old in reversed(trail) if old != active and not old.removed_at)
    return next((old for old in usable if active.is_demo or not old.is_demo), None)


def _check_code_system(code_system: str) -> None:
    if code_system != settings.CODE_SYSTEM:
        raise InputError(
            f"This model is for the code system {code_system}, but this installation uses {settings.CODE_SYSTEM} "
            "(see CODER_CODE_SYSTEM)."
        )


def _record(actor: User | None, version: ModelVersion, detail: str) -> None:
    record_access(user=actor, action=Action.MODEL_CHANGE, target=f"model {version.pk}", detail=detail)


def register_model(
    *,
    actor: User | None,
    path: Path,
    name: str = "",
    fingerprint: str = "",
    trained_on: Iterable[tuple[int, str]] = (),
) -> ModelVersion:
    """Check a model file and keep a copy, without activating it. The same bytes again give the same version.

    `trained_on` holds a chart's primary key and its patient id for each chart that the model learned from.
    """
    from coding_app.engine.models import load_model

    require_role(actor, Role.ADMIN)
    model = load_model(path)
    _check_code_system(model.system.name)
    with path.open("rb") as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        if known := ModelVersion.objects.filter(sha256=sha256).first():
            return _bring_back(actor, known, File(stream)) if known.removed_at else known
        version = ModelVersion(
            name=(name or path.name)[:200],
            sha256=sha256,
            code_system=model.system.name,
            method=model.method,
            training_settings=asdict(model.settings),
            training_charts=model.training_charts,
            fingerprint=fingerprint,
            is_starter=model.is_starter,
            is_demo=bool(model.notes.get("demo")),
            missing_threshold=model.thresholds.missing,
            unsupported_threshold=model.thresholds.unsupported,
            author=actor,
        )
        version.file.save("model.hslda", File(stream), save=False)
    try:
        with transaction.atomic():
            version.save()
            rows = (TrainedOn(version=version, chart_id=chart, patient_id=patient) for chart, patient in trained_on)
            TrainedOn.objects.bulk_create(rows, batch_size=2000)
            _record(actor, version, "registered")
    except Exception as error:
        version.file.delete(save=False)
        if isinstance(error, IntegrityError) and (rival := ModelVersion.objects.filter(sha256=sha256).first()):
            return rival
        raise
    return version


def _bring_back(actor: User | None, version: ModelVersion, file: File) -> ModelVersion:
    if version.holds_erased_data:
        raise InputError(f"This file is {version}, which learned from a deleted patient and was removed.")
    version.removed_at = None
    version.file.save("model.hslda", file)
    _record(actor, version, "registered again")
    return version


def _lock_active() -> ActiveModel:
    return ActiveModel.objects.select_for_update().get_or_create(code_system=settings.CODE_SYSTEM)[0]


@transaction.atomic
def activate(*, actor: User | None, version: ModelVersion, is_rollback: bool = False) -> None:
    """Workers pick the version up with their next job."""
    require_role(actor, Role.ADMIN)
    _check_code_system(version.code_system)
    active = _lock_active()
    ModelVersion.objects.get(pk=version.pk).require_kept()
    if active.version_id == version.pk:
        return
    require_references(version)
    Activation.objects.create(version=version, previous_id=active.version_id, actor=actor, is_rollback=is_rollback)
    active.version = version
    active.save()
    _record(actor, version, "activated")
    active_model_changed.send(sender=ModelVersion, version=version)


@transaction.atomic
def roll_back(*, actor: User | None) -> ModelVersion:
    require_role(actor, Role.ADMIN)
    _lock_active()
    version = previous_version()
    if version is None:
        raise InputError("There is no earlier model to go back to.")
    activate(actor=actor, version=version, is_rollback=True)
    return version


@transaction.atomic
def activate_starter(version: ModelVersion) -> None:
    """Only if there is no model, or in place of an older starter. An admin's own choice is never overruled."""
    active = _lock_active().version
    if active is None:
        activate(actor=None, version=version)
    elif active.is_starter and unmet_need(active):
        activate(actor=None, version=version, is_rollback=True)
    elif active.is_starter and (not version.activations.exists() or _is_stopgap(active)):
        activate(actor=None, version=version)


def _is_stopgap(version: ModelVersion) -> bool:
    """Whether the server itself fell back on it, because a better starter's encoder had gone."""
    latest = version.activations.first()
    return latest is not None and latest.is_rollback and latest.actor_id is None


@transaction.atomic
def remove_version(*, actor: User | None, version: ModelVersion) -> None:
    """Delete the model's file for good. Suggestions that it made on finished charts stay."""
    require_role(actor, Role.ADMIN)
    if _lock_active().version_id == version.pk:
        raise InputError(f"{version} is active. Activate another model first.")
    if ModelVersion.objects.kept().filter(pk=version.pk).update(removed_at=timezone.now()):
        version.refresh_from_db()
        transaction.on_commit(partial(default_storage.delete, str(version.file.name)))
        _record(actor, version, "removed")


@transaction.atomic
def set_thresholds(*, actor: User | None, version: ModelVersion, thresholds: Thresholds) -> None:
    require_role(actor, Role.ADMIN)
    if not (0 <= thresholds.missing <= 1 and 0 <= thresholds.unsupported <= 1):
        raise InputError("Each threshold is a probability, from 0 to 1.")
    active = _lock_active()
    version.missing_threshold, version.unsupported_threshold = thresholds.missing, thresholds.unsupported
    version.save(update_fields=["missing_threshold", "unsupported_threshold"])
    _record(actor, version, f"thresholds set to {thresholds.missing:g} and {thresholds.unsupported:g}")
    if active.version_id == version.pk:
        active_model_changed.send(sender=ModelVersion, version=version)


def open_for_download(*, actor: User | None, version: ModelVersion, learned_from: Iterable[Subject] = ()) -> File:
    """A model's vocabulary is patient data, so a download is for admins and is logged."""
    require_role(actor, Role.ADMIN)
    version.require_kept()
    if version.holds_erased_data:
        raise InputError(f"{version} learned from a patient who has since been deleted, so it cannot be downloaded.")
    record_access(user=actor, action=Action.MODEL_DOWNLOAD, target=f"model {version.pk}", about=learned_from)
    return version.file.open("rb")

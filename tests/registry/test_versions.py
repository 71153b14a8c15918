import errno
import io
from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command

from coding_app.accounts.models import AccessRecord
from coding_app.common.errors import InputError
from coding_app.engine.results import Thresholds
from coding_app.jobs.models import Job
from coding_app.registry import services, starter
from coding_app.registry.loading import model_for
from coding_app.registry.models import Activation, ModelVersion
from coding_app.registry.signals import active_model_changed
from tests.charts.samples import fresh, new_version, scored_chart
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture
def first(admin, tiny_model):
    return services.register_model(actor=admin, path=tiny_model(1), fingerprint="f" * 64, trained_on=[(7, "P1")])


@pytest.fixture
def second(tiny_model):
    return services.register_model(actor=None, path=tiny_model(2))


@pytest.fixture
def changes():
    heard = []

    def listen(version, **_):
        heard.append(version)

    active_model_changed.connect(listen)
    yield heard
    active_model_changed.disconnect(listen)


def test_a_version_keeps_its_provenance_and_is_not_active_until_asked(first, admin):
    assert (first.seed, first.method, first.author, first.training_charts) == (1, "hslda", admin, 20)
    assert list(first.trained_on.values_list("chart_id", "patient_id")) == [(7, "P1")]
    assert model_for(first).settings.seed == 1 and model_for(first) is model_for(first)
    assert services.active_version() is None


def test_the_same_file_again_is_the_same_version(first):
    assert services.register_model(actor=None, path=Path(first.file.path)) == first


def test_activating_and_rolling_back(admin, first, second, changes):
    services.activate(actor=admin, version=first)
    with pytest.raises(InputError, match="no earlier model"):
        services.roll_back(actor=admin)
    services.activate(actor=admin, version=second)
    services.activate(actor=admin, version=second)
    assert services.roll_back(actor=admin) == services.active_version() == first
    assert changes == [first, second, first] and Activation.objects.count() == 3


def test_an_activation_that_fails_changes_nothing(first, second, monkeypatch):
    services.activate(actor=None, version=first)
    monkeypatch.setattr(active_model_changed, "send", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        services.activate(actor=None, version=second)
    assert services.active_version() == first and Activation.objects.count() == 1


def test_only_the_active_models_thresholds_cause_rescoring(admin, first, second, changes):
    services.activate(actor=admin, version=first)
    for version in (second, first):
        services.set_thresholds(actor=admin, version=version, thresholds=Thresholds(0.7, 0.2))
    assert changes == [first, first] and services.active_version().thresholds == Thresholds(0.7, 0.2)
    with pytest.raises(InputError, match="from 0 to 1"):
        services.set_thresholds(actor=admin, version=first, thresholds=Thresholds(float("nan"), 0.2))


def test_models_are_for_admins_and_a_download_is_logged(admin, auditor, first):
    for action in (services.activate, services.open_for_download):
        with pytest.raises(PermissionDenied):
            action(actor=auditor, version=first)
    services.open_for_download(actor=admin, version=first).close()
    assert str(AccessRecord.objects.first()) == f"ada model_download model {first.pk}"


def test_the_command_names_what_is_wrong_with_a_file(tiny_model, tmp_path, settings):
    good, cut = tiny_model(), tmp_path / "cut.hslda"
    cut.write_bytes(good.read_bytes()[:1000])
    for path in (cut, tmp_path / "absent.hslda"):
        with pytest.raises(CommandError, match=path.name):
            call_command("activate_model", path)
    settings.CODE_SYSTEM = "icd10cm"
    with pytest.raises(CommandError, match="CODER_CODE_SYSTEM"):
        call_command("activate_model", good)
    settings.CODE_SYSTEM = "icd9cm"
    call_command("activate_model", good, stdout=io.StringIO())
    assert services.active_version() == ModelVersion.objects.get()


def test_a_full_disk_leaves_neither_a_file_nor_a_version(tiny_model, settings, tmp_path, monkeypatch):
    path, settings.MEDIA_ROOT = tiny_model(), tmp_path / "files"

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", no_space)
    with pytest.raises(CommandError, match="No space left"):
        call_command("activate_model", path)
    assert not ModelVersion.objects.exists() and not list((settings.MEDIA_ROOT / "models").iterdir())


def test_the_starter_is_asked_for_once_and_yields_to_an_admins_model(first, tiny_model, monkeypatch):
    def fit_while_an_admin_activates(system_name, progress, meanwhile):
        services.activate(actor=None, version=first)
        return tiny_model(3)

    monkeypatch.setattr("coding_app.engine.training.starter_path", fit_while_an_admin_activates)
    starter.request_starter()
    starter.request_starter()
    run_jobs("training")
    starter.request_starter()
    assert Job.objects.get(kind=starter.STARTER_JOB).state == Job.State.DONE
    assert services.active_version() == first


def test_rolling_back_again_goes_further_back_and_never_to_the_demo():
    oldest, _, older, _ = new_version(), new_version(is_demo=True), new_version(), new_version()
    assert [services.roll_back(actor=None) for _ in range(2)] == [older, oldest]
    assert services.previous_version() is None


def test_a_removed_model_can_be_uploaded_again(first, tiny_model, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        services.remove_version(actor=None, version=first)
    with pytest.raises(InputError, match="has been removed"):
        model_for(first)
    again = services.register_model(actor=None, path=tiny_model(1))
    assert again == first and model_for(again).settings.seed == 1


def test_an_upgrade_replaces_an_older_starter_and_rescores_open_charts():
    old = new_version(is_starter=True)
    chart = scored_chart()
    for _ in range(2):
        starter.request_starter()
        run_jobs()
    new = services.active_version()
    assert new != old and new.is_starter and fresh(chart).scoring.version == new and Activation.objects.count() == 2

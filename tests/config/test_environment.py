import os
import runpy
import stat

import pytest

from coding_app.common.paths import place_kernel_cache
from coding_app.config.broker import choose_broker
from coding_app.config.environment import SettingError

STRONG = "0123456789abcdefghijklmnopqrstuvwxyz"


@pytest.fixture
def read_settings(monkeypatch, tmp_path):
    def read(**variables):
        for name, value in {"CODER_DATA_DIR": str(tmp_path), **variables}.items():
            monkeypatch.setenv(name, value)
        return runpy.run_module("coding_app.config.settings")

    return read


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"CODER_PUBLIC_ULR": "https://a.example"}, "Did you mean CODER_PUBLIC_URL"),
        ({"CODER_DATABASE_URL": "postgres://db/coder"}, "Did you mean DATABASE_URL"),
        ({"CODER_CODE_SYSTEM": "icd11"}, "icd9cm, icd10cm"),
        ({"CODER_IDLE_MINUTES": "half an hour"}, "whole number"),
        ({"CODER_IDLE_MINUTES": "0"}, "from 2 to 720"),
        ({"CODER_TIME_ZONE": "Boston"}, "America/New_York"),
        ({"CODER_PUBLIC_URL": "http://a.example"}, "https://"),
        ({"CODER_PUBLIC_URL": "https://*"}, "one host"),
        ({"CODER_PUBLIC_URL": "https://a.example/coder"}, "no path"),
        ({"CODER_SECRET_KEY": "hunter2"}, "too weak"),
        ({"CODER_SSO_HEADER": "X-User", "CODER_PUBLIC_URL": "https://a.example"}, "CODER_SSO_SECRET"),
        ({"CODER_SSO_HEADER": "X-User", "CODER_SSO_SECRET": STRONG}, "CODER_PUBLIC_URL"),
        ({"DATABASE_URL": "mysql://me:hunter2@db/coder"}, "postgresql://"),
        ({"DATABASE_URL": "postgres://me:hunter2/@db/coder"}, "Percent-encode"),
        ({"DATABASE_URL": "sqlite://:memory:"}, "DATABASE_URL"),
        ({"REDIS_URL": "localhost:6379"}, "redis://"),
        ({"REDIS_URL": "redis://localhost", "CODER_BROKER": "embedded"}, "only one"),
    ],
)
def test_a_mistyped_or_unsafe_setting_is_refused_by_name(read_settings, variables, words):
    with pytest.raises(SettingError, match=words) as refusal:
        read_settings(**variables)
    assert "hunter2" not in str(refusal.value)


def test_another_programs_variables_are_left_alone(read_settings):
    assert read_settings(CODER_WORKSPACE_NAME="mine", CODER_CODE_SYSTEM="ICD10CM")["CODE_SYSTEM"] == "icd10cm"


def test_the_key_is_generated_once_in_a_folder_that_only_its_owner_can_read(read_settings, tmp_path):
    tmp_path.chmod(0o755)
    key = read_settings()["SECRET_KEY"]
    assert len(key) >= 50 and read_settings()["SECRET_KEY"] == key
    assert read_settings(CODER_DATA_DIR=str(tmp_path / "other"))["SECRET_KEY"] != key
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, tmp_path / "secret_key")] == [0o700, 0o600]


def test_a_folder_shared_with_everyone_is_refused_and_left_as_it_is(read_settings, tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(SettingError, match="folder of your own"):
        read_settings()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1777


def test_the_order_of_brokers(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose_broker(tmp_path).url.startswith("sqla+sqlite")
    (tmp_path / "redis-server").touch(mode=0o700)
    for folder in (tmp_path, tmp_path / ("deep" * 40), tmp_path / "with space"):
        socket = choose_broker(folder).socket
        assert len(os.fsencode(socket)) < 104 and " " not in str(socket)
    monkeypatch.setenv("REDIS_URL", "redis://localhost:1/0")
    assert choose_broker(tmp_path).url == "redis://localhost:1/0"


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_read_only_installation_keeps_its_kernels_in_the_cache(monkeypatch, tmp_path, is_writable):
    monkeypatch.setattr(os, "environ", {"CODER_CACHE_DIR": str(tmp_path)})
    monkeypatch.setattr(os, "access", lambda path, mode: is_writable)  # Permissions would not stop root.
    place_kernel_cache()
    assert os.environ.get("NUMBA_CACHE_DIR") == (None if is_writable else str(tmp_path / "kernels"))

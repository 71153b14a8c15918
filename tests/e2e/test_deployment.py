"""The documented set-up, from the very files in docs/deploy: nginx with TLS, PostgreSQL, Redis and several workers."""

import base64
import json
import re
import shutil
import subprocess
import textwrap
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import redis

from tests.support.stack import ROOT, Client, Stack, free_port, is_listening, redis_server, wait_for

pytestmark = pytest.mark.slow

DEPLOY = ROOT / "docs" / "deploy"
SITE = (DEPLOY / "nginx.conf").read_text()
SSO_SECRET = "0123456789abcdef" * 4
METRICS_TOKEN = "a long token for the scraper, and nothing else"
MARKER = "Xylophagia"
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
NGINX_AROUND_THE_SITE = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log access.log;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    {site}
}}
"""


class Deployment(Stack):
    def client(self):
        client = Client(self.env["CODER_PUBLIC_URL"])
        client.verify = str(self.folder / "certificate.pem")
        client.headers["Origin"] = client.url
        return client


def documented(language, containing):
    """A block of code from the deployment page."""
    blocks = re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text())
    [block] = [block for block in blocks if containing in block]
    return block


def make_certificate(folder):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(f"{command} {names}".split(), cwd=folder, check=True, capture_output=True)


@contextmanager
def behind_nginx(folder, config, options, env):
    if not NGINX:
        pytest.skip("nginx is not installed")
    make_certificate(folder)
    port = free_port()
    env = env | {"CODER_PUBLIC_URL": f"https://localhost:{port}", "CODER_DATA_DIR": str(folder / "data")}
    with Deployment(folder, *options, env=env) as stack:
        config = config.replace("/etc/hslda-coder", str(folder)).replace(":8000", f":{stack.port}")
        config = config.replace("listen 443", f"listen 127.0.0.1:{port}")
        (folder / "nginx.conf").write_text(NGINX_AROUND_THE_SITE.format(site=config))
        with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as nginx:
            try:
                wait_for(lambda: is_listening(port), "nginx", seconds=60)
                yield stack
            finally:
                nginx.terminate()


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres, needs_redis):
    options = re.search(r"ExecStart=\S+ serve (.*)", (DEPLOY / "hslda-coder.service").read_text())[1].split()
    with redis_server() as redis_url:
        env = dict(re.findall(r"^(\w+)=(.*)", (DEPLOY / "coder.env").read_text(), re.MULTILINE)) | {
            "CODER_METRICS_TOKEN": METRICS_TOKEN,
            "DATABASE_URL": postgres.create_database(),
            "REDIS_URL": redis_url,
            "PYTHONPATH": str(ROOT / "tests" / "support" / "sabotage"),
        }
        with behind_nginx(tmp_path_factory.mktemp("deployment"), SITE, options, env) as stack:
            yield stack


def test_the_deployment_check_is_clean(site):
    assert "no issues" in site.manage("check", "--deploy", "--fail-level", "WARNING").stdout


def test_the_main_job_works_over_tls_and_only_over_tls(site):
    assert site.api().post("/api/v1/charts", json={"id": "D1", "text": "Pneumonia."}).status_code == 201
    assert site.wait_until_scored("D1")["suggestions"]
    browser = site.signed_in()
    page = browser.get("/")
    assert "D1" in page.text and "max-age" in page.headers["Strict-Transport-Security"]
    assert [cookie.secure for cookie in browser.cookies] == [True, True]
    assert browser.get("/static/site/theme.css").status_code == 200
    assert Client(site.url).get("/", allow_redirects=False).headers["Location"] == browser.url + "/"
    assert browser.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_the_access_log_cannot_be_given_a_false_address(site):
    browser = site.client()
    browser.headers["X-Forwarded-For"] = "192.0.2.7"
    page = browser.sign_in("ada").get("/access-log/?user=ada").text
    assert "127.0.0.1" in page and "192.0.2.7" not in page


def test_logs_are_json_and_metrics_cover_every_process(site):
    for _ in range(20):
        site.client().get("/sign-in/code/", allow_redirects=False)
    lines = [json.loads(line) for line in site.log().splitlines() if line.startswith("{")]
    assert sum(line.get("route") == "/sign-in/code/" for line in lines) == 20

    def metrics():
        return Client(site.url).get("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}).text

    assert 'coder_request_seconds_count{route="/sign-in/code/",status="302"} 20.0' in metrics()
    wait_for(lambda: 'coder_workers{queue="scoring"} 2.0' in metrics(), "both scoring workers")


@pytest.fixture
def broker_traffic(site):
    """Every command that Redis receives, with the messages' bodies decoded."""
    heard, server = [], redis.Redis.from_url(site.env["REDIS_URL"], socket_timeout=None)

    def listen(monitor):
        for event in monitor.listen():
            bodies = re.findall(r'"body": "([^"]*)"', event["command"])
            heard.append(" ".join([event["command"], *(base64.b64decode(body).decode() for body in bodies)]))
            if "the end" in event["command"]:
                return

    with server.monitor() as monitor:
        listener = threading.Thread(target=listen, args=[monitor], daemon=True)
        listener.start()
        yield heard
        server.echo("the end")
        listener.join(60)


def test_a_note_reaches_no_log_message_or_error_page(site, postgres, broker_traffic):
    api, admin, note = site.api(), site.signed_in("ada"), f"{MARKER} and pneumonia."
    api.post("/api/v1/charts", json={"id": "M1", "text": note})
    assert MARKER in site.wait_until_scored("M1")["text"]
    api.post("/api/v1/decisions/M1", json={"action": "accept", "code": "486"}).raise_for_status()
    api.post("/api/v1/search", json={"search": MARKER, "in_notes": True}).raise_for_status()
    table = f"id,text,codes\nM2,{note},486\nM1,{note} Again.,486\n"
    number = api.post("/api/v1/imports", data={"purpose": "check"}, files={"files": ("t.csv", table)}).json()["id"]
    wait_for(lambda: api.get(f"/api/v1/imports/{number}").json()["state"] == "done", "the import")

    api.post("/api/v1/charts", json={"id": "M3", "text": f"SABOTAGE {note}"})
    wait_for(lambda: api.get("/api/v1/charts/M3").json()["state"] == "set_aside", "the worker to give up")
    failures = [
        api.post("/api/v1/addenda/M3", json={"text": note}),
        api.post("/api/v1/charts", json={"id": "M1", "text": f"Other {note}"}),
        api.post("/api/v1/charts", json={"id": "M4", "text": [note]}),
        api.post("/api/v1/charts", json={"id": "M4", "text": f"{note}\0"}),
        api.post("/api/v1/charts", data=f'{{"text": "{note}'),
        api.post("/api/v1/files", files={"file": ("a.pdf", f"%PDF-1.4\n{note}")}),
        api.post("/api/v1/files", files={"file": ("a.xml", f'<?xml version="1.0"?><ClinicalDocument><{note}')}),
        site.client().post("/sign-in/", data={"username": note}),
    ]
    assert [reply.status_code for reply in failures] == [500, 409, 422, 422, 400, 422, 422, 403]

    places = {
        "the server's log": site.log(),
        "nginx's logs": (site.folder / "access.log").read_text() + (site.folder / "error.log").read_text(),
        "PostgreSQL's log": (postgres.folder / "log").read_text(),
        "the broker": "\n".join(broker_traffic),
        "error replies": "\n".join(reply.text for reply in failures),
        "the status page": admin.get("/status/").text,
        "the access log": admin.get("/access-log/").text,
    }
    assert places["the server's log"].count("builtins.ValueError") >= 4 and '[["scoring"]' in places["the broker"]
    assert "ValueError" in places["the status page"] and "chart M1" in places["the access log"]
    assert [place for place, text in places.items() if MARKER.lower() in text.lower()] == []


class IdentityProvider(BaseHTTPRequestHandler):
    """Stands for oauth2-proxy. It knows one cookie, which is cody's."""

    def do_GET(self):
        is_known = "provider=cody" in self.headers.get("Cookie", "")
        self.send_response(202 if is_known else 401)
        if is_known:
            self.send_header("X-Auth-Request-User", "cody")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def single_sign_on(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), IdentityProvider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        snippet = documented("nginx", "auth_request").replace("...", SSO_SECRET)
        snippet = snippet.replace(":4180", f":{provider.server_port}")
        config = SITE[: SITE.index("location /")] + snippet + "}"
        env = dict(re.findall(r"(\w+)=(\S+)", documented("sh", "CODER_SSO_HEADER").replace("...", SSO_SECRET)))
        with behind_nginx(tmp_path, config, [], env) as stack:
            yield stack
        provider.shutdown()


def test_the_single_sign_on_snippet_lets_in_only_whom_the_provider_names(single_sign_on):
    made_up = [
        {"Authorization": "Basic " + base64.b64encode(b"ada:anything").decode()},
        {"X-Remote-User": "ada"},
        {"X-Auth-Request-User": "ada"},
        {"X-Remote-User": "ada", "X-Coder-SSO-Secret": SSO_SECRET},
    ]
    for headers in made_up:
        stranger = single_sign_on.client()
        stranger.headers.update(headers)
        for path in [
            "/api/v1/queue",
            "/healthz",
            "/api/v1/docs",
            "/queue/",
            "/users/",
            "/metrics",
            "/api/%2e%2e/users/",
        ]:
            status = stranger.get(path, allow_redirects=False).status_code
            assert status == (200 if path in ("/healthz", "/api/v1/docs") else 401), (headers, path)
        assert "sessionid" not in stranger.cookies

        user = single_sign_on.client()
        user.headers.update(headers)
        user.cookies["provider"] = "cody"
        assert "<h1>cody</h1>" in user.get("/profile/").text
        assert (user.get("/users/").status_code, user.get("/api/v1/queue").status_code) == (403, 401)
        assert user.post("/queue/next/").status_code == 200
    assert single_sign_on.api().get("/api/v1/queue").status_code == 200


def test_the_documented_shell_function_reads_settings_as_systemd_does(tmp_path):
    address = "postgresql://coder:pa$$;word@db/coder?sslmode=verify-full&sslrootcert=/etc/a b.pem="
    (tmp_path / "coder.env").write_text(f"# A comment\n\nDATABASE_URL={address}\nA='x & y'\nB=\"z\"")
    function = textwrap.dedent(documented("sh", "coder()")).partition("\ncoder check")[0]
    function = function.replace("runuser -u coder -- ", "").replace("/opt/hslda-coder/bin/hslda-coder", "printenv")

    def run(folder):
        script = function.replace("/etc/hslda-coder", str(folder)) + "\ncoder DATABASE_URL A B"
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True)

    assert run(tmp_path).stdout.splitlines() == [address, "x & y", "z"]
    assert "coder.env" in run(tmp_path / "absent").stderr


def test_redis_over_tls_has_its_certificate_checked_unless_that_is_turned_off(tmp_path, needs_redis):
    make_certificate(tmp_path)
    port = free_port()
    tls = f"--port 0 --tls-port {port} --tls-cert-file certificate.pem --tls-key-file key.pem --tls-auth-clients no"
    trusted = f"?ssl_ca_certs={tmp_path}/certificate.pem"

    def is_reached(host, options=""):
        stack = Stack(tmp_path, env={"REDIS_URL": f"rediss://{host}:{port}/0{options}"})
        return stack.python("from coding_app.jobs.broker import waiting_messages as w; print(w('scoring'))") == "0\n"

    command = ["redis-server", "--bind", "127.0.0.1", "--save", "", *tls.split()]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: is_listening(port), "Redis to listen", seconds=60)
            assert not is_reached("localhost") and not is_reached("127.0.0.1", trusted)
            assert is_reached("localhost", trusted) and is_reached("localhost", "?ssl_cert_reqs=none")
        finally:
            server.kill()

"""Django's settings. Operators set environment variables, listed in docs/reference.md, and never edit this file."""

from datetime import timedelta
from pathlib import Path

from csp.constants import NONE, SELF

from coding_app.common.paths import data_dir
from coding_app.config import environment, logs
from coding_app.config.broker import choose_broker

environment.refuse_misspelt_names()

PACKAGE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.make_private(data_dir())
CODE_SYSTEM = environment.code_system()
ENCODER = environment.encoder()

DEBUG = False  # Django's debug page would show notes.
SECRET_KEY = environment.secret_key(DATA_DIR)
ROOT_URLCONF = "coding_app.config.urls"
TIME_ZONE = environment.time_zone()
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "ninja",
    "coding_app",
    "coding_app.accounts",
    "coding_app.jobs",
    "coding_app.registry",
    "coding_app.charts",
    "coding_app.review",
    "coding_app.exchange",
    "coding_app.training",
    "coding_app.demo",
    "coding_app.api",
    "coding_app.operations",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "coding_app.operations.middleware.measure",
    "coding_app.operations.middleware.free_failed_uploads",
    "coding_app.accounts.middleware.never_cache",
    "coding_app.accounts.middleware.remember_address",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "coding_app.accounts.middleware.single_sign_on",
    "coding_app.accounts.middleware.SignInRequired",
    "coding_app.accounts.once.OnceOnly",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # In a checkout the templates lie beside the package. In a wheel they are inside it, where APP_DIRS looks.
        "DIRS": [] if (PACKAGE_DIR / "templates").is_dir() else [PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["coding_app.accounts.form_tokens"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # A cookie would leave them in the browser.

# Data

DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "files"
STORAGES = {
    "default": {"BACKEND": "coding_app.config.storage.AtomicStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
SCRATCH_DIR = DATA_DIR / "tmp"  # Uploads on their way in are patient data too, so they stay out of /tmp.
SCRATCH_DIR.mkdir(mode=0o700, exist_ok=True)
FILE_UPLOAD_TEMP_DIR = SCRATCH_DIR
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

# Jobs

BROKER = choose_broker(DATA_DIR)
JOB_TIMEOUT = timedelta(seconds=environment.whole_number("CODER_JOB_TIMEOUT_SECONDS", default=30, least=6, most=3600))

# Signing in

AUTH_USER_MODEL = "accounts.User"
PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", PASSWORD_BACKEND]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:login"
LOGIN_REDIRECT_URL = "/"

SESSION_COOKIE_AGE = 60 * environment.whole_number("CODER_IDLE_MINUTES", default=30, least=2, most=720)
SESSION_EXPIRE_AT_BROWSER_CLOSE = True

# A hospital's users share a few addresses, so the lock is on the account, and it lifts by itself.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "coding_app.accounts.services.lockout_name"
AXES_FAILURE_LIMIT = environment.whole_number("CODER_LOCKOUT_ATTEMPTS", default=5, least=1, most=100)
AXES_COOLOFF_TIME = timedelta(minutes=environment.whole_number("CODER_LOCKOUT_MINUTES", default=15, least=1, most=1440))
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
SILENCED_SYSTEM_CHECKS = ["axes.W006"]

SSO_HEADER, SSO_SECRET = environment.single_sign_on()

# The browser and the proxy

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
PUBLIC_URL = ""
if _public := environment.public_url():
    PUBLIC_URL = f"https://{_public.netloc.lower()}"
    ALLOWED_HOSTS.append(str(_public.hostname))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]  # Monitors on the same machine ask without the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Logs and metrics

METRICS_TOKEN = environment.secret("CODER_METRICS_TOKEN", length=32)
LOG_LEVEL = environment.choice("CODER_LOG_LEVEL", ["info", "warning"] if PUBLIC_URL else ["warning", "info"])
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "coding_app.config.logs.TextFormatter"},
        "json": {"()": "coding_app.config.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("CODER_LOG_FORMAT", ["json", "text"] if PUBLIC_URL else ["text", "json"]),
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "coding_app": {"level": LOG_LEVEL.upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": [logs.has_exception]},
        # These would repeat what a user typed or uploaded. The access log has the sign-ins.
        "axes": {"level": "CRITICAL"},
        "pypdf": {"level": "CRITICAL"},
        "waitress.queue": {"level": "ERROR"},
    },
}

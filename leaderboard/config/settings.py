"""Settings come from the environment. With none, everything lives in one folder on this machine."""

import os
from pathlib import Path
from typing import Any

import dj_database_url
import django_stubs_ext

from leaderboard.datafolder import data_folder, secret_key
from scoring.limits import Limits

# Lets Django's generic classes be written with their type arguments.
django_stubs_ext.monkeypatch()

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the templates and static files inside the package, and a checkout beside it.
_PAGES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
_DATA = data_folder()

LIMITS = Limits.from_environment()
LEASE_SECONDS = 30.0
SWEEP_SECONDS = 3.0
MAX_ATTEMPTS = 5

DEBUG = False
SECRET_KEY = secret_key()
ALLOWED_HOSTS = [
    *("localhost", "127.0.0.1", "[::1]"),
    *os.environ.get("MINRANK_HOSTS", "").replace(",", " ").split(),
]
ROOT_URLCONF = "leaderboard.config.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "leaderboard.accounts",
    "leaderboard.atlases",
    "leaderboard.submissions",
    "leaderboard.boards",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "django_htmx",
    "leaderboard.web",  # Last, because its admin removes what the apps above register.
]
MIDDLEWARE = [
    "leaderboard.web.middleware.content_security_policy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_PAGES / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["leaderboard.web.tags", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_PAGES / "static"]
WHITENOISE_USE_FINDERS = True

MEDIA_ROOT = _DATA / "files"
FILE_UPLOAD_TEMP_DIR = _DATA / "incoming"
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES = {
    "default": {"BACKEND": "leaderboard.atlases.files.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

DATABASES: dict[str, Any] = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": _DATA / "database" / "minrank.sqlite3"}
}
if _url := os.environ.get("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(_url)
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        "timeout": 20,
        # A transaction that reads and then writes would otherwise fail at once when another is writing.
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }

CELERY_IMPORTS = ["leaderboard.workflows.tasks"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if CELERY_BROKER_URL := os.environ.get("REDIS_URL", ""):
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_timeout": 0.3, "socket_connect_timeout": 0.3}
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
else:
    CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT = (
        "filesystem://localhost",
        "leaderboard.config.broker:Transport",
    )
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_DATA / "queue"),
        "data_folder_out": str(_DATA / "queue"),
        "polling_interval": 0.05,
    }
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 14 * 24 * 3600
LOGIN_REDIRECT_URL = "/"
DEMO_USERNAME = "minrank-demo"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_USERNAME_BLACKLIST = [DEMO_USERNAME]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "leaderboard": {"level": "INFO"},
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

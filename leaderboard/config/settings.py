"""Settings come from the environment. With none, everything lives in one folder on this machine."""

import os
from pathlib import Path

import django_stubs_ext
from django.http.request import split_domain_port

from leaderboard.config import environment
from leaderboard.storage.datafolder import data_folder, secret_key
from scoring.core.limits import Limits

# Lets Django's generic classes be written with their type arguments.
django_stubs_ext.monkeypatch()

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the templates and static files inside the package, and a checkout beside it.
_PAGES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
_DATA = data_folder()

LIMITS = Limits.from_environment()
LEASE_SECONDS = float(environment.whole_number("MINRANK_LEASE_SECONDS", 30, least=3))
POLL_SECONDS = min(3.0, LEASE_SECONDS / 10)
SLICE_SECONDS = LEASE_SECONDS / 6
MAX_TRIES = 5
METRICS_TOKEN = os.environ.get("MINRANK_METRICS_TOKEN", "").strip()

DEBUG = False
SECRET_KEY = secret_key()
ALLOWED_HOSTS = [
    *("localhost", "127.0.0.1", "[::1]"),
    *os.environ.get("MINRANK_HOSTS", "").replace(",", " ").split(),
]
PUBLIC_URL = ""
if _public := environment.public_address():
    PUBLIC_URL = _public.geturl()
    ALLOWED_HOSTS.append(split_domain_port(_public.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# The server itself speaks plain HTTP, so such an address means that a proxy stands in front of it.
if _tls := PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    # These ask for HSTS on subdomains and preload lists, which would lock out other hosts that have no TLS.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = environment.whole_number("MINRANK_PROXIES", int(_tls), least=0)
ROOT_URLCONF = "leaderboard.config.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "leaderboard.accounts",
    "leaderboard.atlases",
    "leaderboard.submissions",
    "leaderboard.boards",
    "leaderboard.challenges",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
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
    "leaderboard.web.middleware.answer_monitors",
    "django.middleware.security.SecurityMiddleware",
    "leaderboard.web.middleware.refuse_dropped_uploads",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "leaderboard.web.repeats.RepeatMiddleware",
    "leaderboard.web.confirmation.ConfirmationMiddleware",
]
CSRF_FAILURE_VIEW = "leaderboard.web.repeats.csrf_failure"
_CONTEXT = [
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [_PAGES / "templates"],
        "OPTIONS": {
            "environment": "leaderboard.web.templating.environment",
            "context_processors": [*_CONTEXT, "leaderboard.web.templating.request_context"],
        },
    },
    {
        # Django's admin needs Django's own engine.
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_PACKAGE / "web/admin/templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["leaderboard.web.templating"],
            "context_processors": [*_CONTEXT, "django.template.context_processors.request"],
        },
    },
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_PAGES / "static"]
WHITENOISE_USE_FINDERS = True

MEDIA_ROOT = _DATA / "files"
FILE_UPLOAD_TEMP_DIR = _DATA / "incoming"
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "leaderboard.storage.files.LargeUploadHandler",
]
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_CACHE = _DATA / "cache"
FILE_CACHE_MB = environment.whole_number("MINRANK_CACHE_MB", 8192, least=1)
STORAGES = {
    "default": environment.file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

DATABASES = {"default": environment.database(str(_DATA / "database" / "minrank.sqlite3"))}
# Rate limits are counted here. In Redis they would lapse, or stop sign-ins, whenever it was down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    "boards": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "TIMEOUT": None,
        "OPTIONS": {"MAX_ENTRIES": 200},
    },
}

CELERY = environment.broker(str(_DATA / "queue")) | {
    "task_ignore_result": True,
    "task_publish_retry": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "worker_enable_remote_control": False,
    "worker_cancel_long_running_tasks_on_connection_loss": True,  # It only cancels those acknowledged late.
    "worker_hijack_root_logger": False,
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 14 * 24 * 3600
LOGIN_REDIRECT_URL = "/"
DEMO_USERNAME = "minrank-demo"
ACCOUNT_ADAPTER = "leaderboard.accounts.adapter.Adapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_USERNAME_BLACKLIST = [DEMO_USERNAME]
# A whole class may share an address, so it is the limit for one account that guards a password.
ACCOUNT_RATE_LIMITS = {
    "signup": f"{environment.whole_number('MINRANK_SIGN_UPS_A_MINUTE', 300, least=1)}/m/ip",
    "login": f"{environment.whole_number('MINRANK_SIGN_INS_A_MINUTE', 600, least=1)}/m/ip",
    # In this order, tries at a locked account do not count against its address.
    "login_failed": f"{environment.whole_number('MINRANK_PASSWORD_TRIES', 5, least=1)}/5m/key,"
    f"{environment.whole_number('MINRANK_FAILED_SIGN_INS_A_MINUTE', 200, least=1)}/m/ip",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "process", "message"],
            "rename_fields": {"levelname": "level", "name": "logger", "exc_info": "traceback"},
            "timestamp": "time",
        },
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": environment.one_of("MINRANK_LOG_FORMAT", "text", "json"),
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "leaderboard": {"level": "INFO"},
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

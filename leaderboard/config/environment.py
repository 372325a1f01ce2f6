"""Reads the variables that need more than copying, and says which one is wrong."""

import os
import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import SplitResult, parse_qs, urlsplit

import dj_database_url

from scoring.core.errors import InputError


def whole_number(name: str, default: int, *, least: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) >= least):
        raise InputError(f"{name} must be a whole number, {least} or more.")
    return int(text)


def one_of(name: str, *choices: str) -> str:
    """The first choice is the default."""
    if (text := os.environ.get(name, "").strip().lower() or choices[0]) not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}.")
    return text


def public_address() -> SplitResult | None:
    if not (text := os.environ.get("MINRANK_URL", "").strip().rstrip("/").lower()):
        return None
    try:
        url = urlsplit(text)
        plain = text == f"{url.scheme}://{url.netloc}" and "@" not in text and url.port != 0
        if plain and url.scheme in ("http", "https") and url.hostname:
            return url
    except ValueError:
        pass
    raise InputError("MINRANK_URL must be an address with no path, such as https://board.example.org.")


def database(default: str) -> dict[str, Any]:
    """`default` is the path of the SQLite file."""
    chosen: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": default}
    if url := os.environ.get("DATABASE_URL"):
        try:
            chosen = dict(dj_database_url.parse(url))
        except ValueError:
            chosen = {"ENGINE": None}
    options: dict[str, Any]
    if chosen["ENGINE"] == "django.db.backends.sqlite3":
        options = {
            "timeout": 20,
            # A transaction that reads and then writes would otherwise fail at once when another is writing.
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
    elif chosen["ENGINE"] == "django.db.backends.postgresql":
        _need("psycopg", "DATABASE_URL", "postgres")
        # So that a connection to a server that has vanished fails in seconds, and not in hours.
        options = {
            "connect_timeout": 5,
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 3,
            "tcp_user_timeout": 30_000,
        }
    else:
        raise InputError(
            "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME, "
            "with any punctuation in the password percent-encoded."
        )
    options |= chosen.get("OPTIONS", {})
    chosen["DISABLE_SERVER_SIDE_CURSORS"] = one_of("MINRANK_SERVER_CURSORS", "on", "off") == "off"
    return chosen | {"OPTIONS": options, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}


def broker(default: str) -> dict[str, Any]:
    """Celery's settings for it. `default` is the path of the queue's folder."""
    if not (url := os.environ.get("REDIS_URL", "").strip()):
        return {
            "broker_url": "filesystem://localhost",
            "broker_transport": "leaderboard.queueing.celery:Transport",
            "broker_transport_options": {
                "data_folder_in": default,
                "data_folder_out": default,
                "polling_interval": 0.05,
            },
            "worker_prefetch_multiplier": 0,
        }
    # Celery takes several addresses, to be tried in turn.
    if not all(map(_is_redis_url, urls := url.rstrip(";").split(";"))):
        raise InputError(
            "REDIS_URL must look like redis://:PASSWORD@HOST:PORT/0, with any punctuation in the password "
            "percent-encoded. For TLS, start it with rediss://."
        )
    return {
        "broker_url": ";".join(map(_checking_tls, urls)),
        "broker_transport_options": {"max_retries": 0, "socket_timeout": 0.3, "socket_connect_timeout": 0.3},
        "worker_prefetch_multiplier": 1,
    }


def _checking_tls(url: str) -> str:
    """kombu checks no certificate unless the address says so, and older clients no host name."""
    if url.startswith("rediss://"):
        for name, value in (("ssl_cert_reqs", "required"), ("ssl_check_hostname", "true")):
            if name not in parse_qs(url.partition("?")[2]):
                url += f"{'&' if '?' in url else '?'}{name}={value}"
    return url


def _is_redis_url(url: str) -> bool:
    """Celery's own errors would quote part of a password that has punctuation in it."""
    from kombu import Connection

    # Celery would take any other text for another kind of broker, and never reach it.
    if not url.startswith(("redis://", "rediss://", "redis+socket://")) or "#" in url:
        return False
    try:
        # This only parses. `ssl` keeps it from logging that the certificate goes unchecked.
        database = Connection(url, ssl=True).virtual_host
    except (KeyError, TypeError, ValueError):
        return False
    return re.fullmatch(r"/?[0-9]*", database or "") is not None and not re.search(r"\?[^=]*@", url)


def file_storage() -> dict[str, Any]:
    """boto3 finds the endpoint, the region and the credentials in its own variables and files."""
    if not (place := os.environ.get("MINRANK_S3_BUCKET", "").strip()):
        return {"BACKEND": "leaderboard.storage.files.DurableStorage"}
    _need("storages", "MINRANK_S3_BUCKET", "s3")
    from botocore.config import Config

    bucket, _, prefix = place.removeprefix("s3://").strip("/").partition("/")
    # Other stores may reject the checksums that boto3 adds by default. minrank checks each file's SHA-256.
    other_store = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    checksums = {
        name: "when_required"
        for name in ("request_checksum_calculation", "response_checksum_validation")
        if other_store and not os.environ.get(f"AWS_{name.upper()}")
    }
    client_config = Config(
        connect_timeout=3,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 2},
        max_pool_connections=50,
        **checksums,
    )
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": bucket,
            "location": prefix,
            "client_config": client_config,
            # Otherwise it would be whatever the uploader's browser said.
            "object_parameters": {"ContentType": "application/octet-stream"},
            # Otherwise a download is held in memory, however large.
            "max_memory_size": 1 << 20,
        },
    }


def _need(module: str, variable: str, extra: str) -> None:
    if not find_spec(module):
        raise InputError(f"{variable} needs more packages. In a clone, run: pip install '.[{extra}]'")

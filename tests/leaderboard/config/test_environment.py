import ssl

import pytest
from django.core.files.base import ContentFile
from kombu import Connection
from storages.backends.s3 import S3Storage

from leaderboard.config import environment
from scoring.core.errors import InputError


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("MINRANK_URL", "board.example", environment.public_address),
        ("MINRANK_URL", "https://example.org/board", environment.public_address),
        ("DATABASE_URL", "postgres://a:b/c@d/e", lambda: environment.database("unused")),
        ("REDIS_URL", "localhost:6379", lambda: environment.broker("unused")),
    ],
)
def test_a_setting_that_cannot_be_read_is_named(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"^{name} must"):
        read()


@pytest.mark.parametrize(
    "url",
    [
        *(f"redis://:{password}@host" for password in ("hunter/2", "12/hunter", "12#hunter", "12?hunter")),
        *(f"redis://:{password}@host" for password in ("hunter;2", "[hunter", "12?hunter=2")),
        "redis://:hunter@host:99999",
        "redis://:hunter@host/first",
        "rediss://:hunter@host?ssl_cert_reqs=yes",
    ],
)
def test_a_malformed_redis_url_is_refused_without_its_password(monkeypatch, url):
    monkeypatch.setenv("REDIS_URL", url)
    with pytest.raises(InputError, match=r"^REDIS_URL must") as refused:
        environment.broker("unused")
    assert "hunter" not in str(refused.value)
    assert refused.value.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "redis://",
        "redis://user:a%2Fb@[::1]:6380/2",
        "redis://:a@b@host/",
        "redis://one;redis://two",
        "rediss://host?ssl_cert_reqs=none&ssl_check_hostname=false",
        "redis+socket:///run/redis.sock?virtual_host=1",
    ],
)
def test_a_redis_url_is_passed_on(monkeypatch, url):
    monkeypatch.setenv("REDIS_URL", url)
    assert environment.broker("unused")["broker_url"] == url


def test_each_of_several_redis_addresses_is_checked(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "redis://one;rediss://two?ssl_ca_certs=/etc/ca.pem")
    broker = Connection(environment.broker("unused")["broker_url"])
    broker.maybe_switch_next()
    checked = {"ssl_ca_certs": "/etc/ca.pem", "ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    assert (broker.hostname, broker.ssl) == ("two", checked)


def test_server_side_cursors_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://pooler/minrank")
    assert not environment.database("unused")["DISABLE_SERVER_SIDE_CURSORS"]
    monkeypatch.setenv("MINRANK_SERVER_CURSORS", "off")
    assert environment.database("unused")["DISABLE_SERVER_SIDE_CURSORS"]


@pytest.mark.parametrize("asked", ["", "when_supported"])
def test_a_store_that_is_not_amazons_gets_no_checksum_unless_it_is_asked_for(s3, monkeypatch, asked):
    for name, value in s3.new_bucket().items():
        monkeypatch.setenv(name, value)
    if asked:
        monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", asked)
    storage, headers = S3Storage(**environment.file_storage()["OPTIONS"]), []
    events = storage.connection.meta.client.meta.events
    events.register("before-send", lambda request, **_: headers.extend(request.headers))
    with storage.open(storage.save("file", ContentFile(b"content"))) as file:
        assert file.read() == b"content"
    assert any("checksum" in name.lower() for name in headers) == bool(asked)

from prometheus_client.parser import text_string_to_metric_families

from leaderboard.services import submissions
from tests.leaderboard.worker.claiming import claim_job


def test_metrics_are_not_public(client, settings, as_user, superuser):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "secret"
    assert as_user(superuser).get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer secrét"}).status_code == 401


def test_metrics_count_the_queue_waits_runs_and_failures(
    client, settings, atlas, upload, worker, clock, superuser
):
    settings.METRICS_TOKEN = "secret"
    clock("03-01 12:00")
    upload(atlas)
    upload(atlas, "def verify(")
    clock("03-01 12:03")
    worker.work()
    submissions.cancel([upload(atlas)], superuser)
    upload(atlas)
    claim_job()
    clock("03-01 12:13")
    worker.poll()
    text = client.get("/metrics", headers={"Authorization": "Bearer secret"}).text
    found = {
        " ".join([sample.name.removeprefix("minrank_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        "runs queued": 1,
        "runs running": 0,
        "runs failed": 1,
        "workers ready": 1,
        "workers no_sandbox": 0,
        "workers no_storage": 0,
        "wait_seconds_bucket 120.0": 0,
        "wait_seconds_bucket 300.0": 2,
        "wait_seconds_count": 2,
        **{f"run_seconds_count {outcome}": 1 for outcome in ("done", "refused", "abandoned")},
        "run_seconds_count fault": 0,
    }
    assert {name: found[name] for name in expected} == expected
    assert 500 < found["oldest_queued_seconds"] < 700
    assert found["run_seconds_sum done"] > 0


def test_health_is_answered_by_any_name_and_without_tls(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"Host": "web-3.internal"}).text == "ok\n"
    assert client.get("/").status_code == 301

"""Using a live site through its API."""

import time

import httpx

from tests.support import SUITE, eventually, zipped


def slowly(check):
    """`eventually`, where frequent asking would take more of the processor than the work that it awaits."""
    return eventually(lambda: time.sleep(0.2) or check())


def client_of(url, token):
    return httpx.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60)


def add_suite(client, slug, **form):
    """Returns when the atlas is live."""
    file = ("suite.zip", zipped(SUITE))
    client.post("atlases", data={"slug": slug, **form}, files={"file": file}).raise_for_status()
    slowly(lambda: client.get(f"atlases/{slug}").is_success)


def report(client, address):
    slowly(lambda: client.get(address).json()["status"] not in ("queued", "running"))
    return client.get(f"{address}/report").raise_for_status().json()

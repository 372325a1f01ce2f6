"""An embedded site in a process of its own, and what several benchmarks need."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any

import httpx
import psutil

_MINRANK = [sys.executable, "-m", "leaderboard"]


def reference(part: str) -> Path:
    if not (path := Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), part).absolute()).exists():
        sys.exit(f"MINRANK_REFERENCE_DATA does not name a folder that holds {part}.")
    return path


def path_runs() -> list[Path]:
    return sorted(reference("paths/runs").glob("*.json.gz"))


def percentile(values: Sequence[float], share: int) -> float:
    return sorted(values)[ceil(len(values) * share / 100) - 1]


class Site:
    def __init__(self, url: str, process: psutil.Process, token: str, data: Path) -> None:
        self.process, self.data = process, data
        self.client = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=300)

    def add_atlas(self, slug: str, name: str, content: bytes) -> None:
        fields = {"slug": slug, "visibility": "open"}
        self.client.post("/api/v1/atlases", data=fields, files={"file": (name, content)}).raise_for_status()
        while (version := self.get(f"atlases/{slug}/versions/1"))["status"] == "preparing":
            time.sleep(0.2)
        assert version["live"], version

    def send(self, slug: str, name: str, content: bytes) -> int:
        reply = self.client.post(f"/api/v1/atlases/{slug}/submissions", files={"file": (name, content)})
        return int(reply.raise_for_status().json()["id"])

    def seconds_to_rank(self, slug: str, name: str, content: bytes) -> float:
        began, address = time.perf_counter(), f"submissions/{self.send(slug, name, content)}"
        while (submission := self.get(address))["status"] in ("queued", "running"):
            time.sleep(0.05)
        assert submission["rank"], submission
        return time.perf_counter() - began

    def get(self, route: str) -> Any:
        return self.client.get(f"/api/v1/{route}").raise_for_status().json()


@contextmanager
def serving(*flags: str) -> Iterator[Site]:
    """One superuser stands for many people, so the limits on one person's uploads are lifted."""
    with tempfile.TemporaryDirectory() as data:
        lifted = {f"MINRANK_LIMIT_{name}": "100000" for name in ("UPLOADS_A_MINUTE", "WAITING_UPLOADS")}
        env, argv = os.environ | lifted | {"MINRANK_DATA": data}, [*_MINRANK, "serve", "--port", "0", *flags]
        with subprocess.Popen(
            argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdout
            try:
                url = next(match[1] for line in server.stdout if (match := re.search(r"at (http\S+)", line)))
                token = subprocess.check_output([*_MINRANK, "token", "root", "--admin"], env=env, text=True)
                yield Site(url, psutil.Process(server.pid), token.strip(), Path(data))
            finally:
                server.terminate()

"""From upload to rank through the API of an embedded site: singly, in a burst, and at ten times the size.

MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.uploads
"""

import gzip
import json
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from benchmarks.live import Site, path_runs, percentile, reference, serving
from benchmarks.measuring import json_milliseconds
from scoring.core.limits import MB

BURST, SENDERS, READERS = 1000, 16, 4


def first_start() -> None:
    began = time.monotonic()
    with serving("--demo") as site:
        assert site.get("atlases/demo-receipts/board")["count"]
        print(f"first start to the full demo and a token: {time.monotonic() - began:.1f} s")


def small_verifier(site: Site) -> None:
    site.add_atlas("certs", "cert-atlas.tar.gz", reference("verifiers/cert-atlas.tar.gz").read_bytes())
    example = site.client.get("/atlases/certs/example/").content
    times = [site.seconds_to_rank("certs", "verifier.py", example) for _ in range(40)]
    print(
        f"a 36-case verifier, upload to ranked: "
        f"median {statistics.median(times):.2f} s, p95 {percentile(times, 95):.2f} s"
    )


def run_files(site: Site) -> None:
    runs = path_runs()
    site.add_atlas("routes", runs[0].name, runs[0].read_bytes())
    for run in runs:
        content = gzip.decompress(run.read_bytes())
        baseline = json_milliseconds(content)
        took = statistics.median(site.seconds_to_rank("routes", run.stem, content) for _ in range(5))
        print(
            f"{run.stem}, {len(content) / MB:.0f} MB, upload to ranked: {took * 1000:.0f} ms against "
            f"{baseline:.0f} ms for json.loads, {took * 1000 / baseline:.1f} times"
        )


def burst(site: Site) -> None:
    rows = ({"id": n, "n": 5, "start": [0, 0], "goals": [[4, n % 5]], "obstacles": []} for n in range(36))
    site.add_atlas("burst", "q.json", json.dumps(list(rows)).encode())
    example, over = site.client.get("/atlases/burst/example/").content, threading.Event()

    def browse(_: int) -> list[tuple[int, float]]:
        seen = []
        with httpx.Client(base_url=site.client.base_url, timeout=300) as permissions:
            while not over.wait(0.1):
                reply = permissions.get(("/", "/atlases/burst/", "/atlases/burst/heatmap/")[len(seen) % 3])
                seen.append((reply.status_code, reply.elapsed.total_seconds()))
        return seen

    began = time.monotonic()
    with ThreadPoolExecutor(READERS) as readers, ThreadPoolExecutor(SENDERS) as senders:
        browsing = readers.map(browse, range(READERS))
        try:
            ids = set(
                senders.map(lambda n: site.send("burst", f"entry {n % 40}.jsonl", example), range(BURST))
            )
            accepted = time.monotonic() - began
            while site.get(f"submissions/{max(ids)}")["status"] in ("queued", "running"):
                time.sleep(1)
            time.sleep(1)
        finally:
            over.set()
    pages = [each for some in browsing for each in some]
    ended = Counter(row["status"] for row in site.get("atlases/burst/submissions.json"))
    print(
        f"{len(ids):,} of {BURST:,} uploads accepted in {accepted:.0f} s; "
        f"after {time.monotonic() - began:.0f} s, "
        f"{dict(ended)}; pages read by status {dict(Counter(status for status, _ in pages))}, "
        f"p95 {percentile([took for _, took in pages], 95) * 1000:.0f} ms"
    )


def peak_memory(times: int) -> tuple[float, float]:
    """MB of the web process, and of the worker with its children: proportional set size, every 50 ms."""
    rows = json.loads(gzip.decompress(path_runs()[-1].read_bytes()))["generations"] * times
    content, peaks, over = json.dumps(rows).encode(), [0, 0], threading.Event()

    def watch(web: psutil.Process) -> None:
        while not over.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                worker = sum(each.memory_full_info().pss for each in web.children(recursive=True))
                peaks[:] = max(peaks[0], web.memory_full_info().pss), max(peaks[1], worker)

    with serving() as site:
        threading.Thread(target=watch, args=(site.process,), daemon=True).start()
        site.add_atlas("routes", "q.json", content)
        site.seconds_to_rank(
            "routes", "a.json", json.dumps([row["generated_answer"] for row in rows]).encode()
        )
        for page in (
            "/atlases/routes/",
            "/atlases/routes/heatmap/",
            "/submissions/1/",
            "/atlases/routes/questions/",
        ):
            site.client.get(page).raise_for_status()
        over.set()
    return peaks[0] / MB, peaks[1] / MB


if __name__ == "__main__":
    first_start()
    with serving() as live:
        small_verifier(live)
        run_files(live)
        burst(live)
    for name, usual, large in zip(("web", "worker"), peak_memory(1), peak_memory(10), strict=True):
        print(f"peak memory of {name}: {large:.0f} MB at 190,440 cases against {usual:.0f} MB at 19,044")

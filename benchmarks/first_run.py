"""How long a newcomer waits: for the demo, and from an upload to its rank.

    .venv/bin/python benchmarks/first_run.py

DATABASE_URL and REDIS_URL are honoured, and must then name an empty database.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time

import httpx

UPLOADS = 20
ATLAS = "/atlases/demo-receipts"


def post(
    client: httpx.Client, address: str, form: dict[str, str], files: dict[str, tuple[str, bytes]]
) -> str:
    client.get(address)
    form = form | {"csrfmiddlewaretoken": client.cookies["csrftoken"]}
    return client.post(address, data=form, files=files).headers["location"]


def upload_to_rank(client: httpx.Client, example: bytes) -> float:
    began = time.monotonic()
    page = post(client, f"{ATLAS}/submit/", {"name": "example"}, {"file": ("verifier.py", example)})
    while 'id="rank"' not in client.get(page).text:
        if time.monotonic() - began > 60:
            sys.exit("The upload was not ranked within a minute. Is there a sandbox?")
        time.sleep(0.05)
    return time.monotonic() - began


def main() -> None:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as data:
        argv = [sys.executable, "-m", "leaderboard", "serve", "--demo", "--port", "0", "--data", data]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            assert server.stdout
            try:
                url = next(match[1] for line in server.stdout if (match := re.search(r"at (http\S+)", line)))
                print(f"first start to a full demo board: {time.monotonic() - began:.1f} s")
                with httpx.Client(base_url=url) as client:
                    password = dict.fromkeys(["password1", "password2"], "a long phrase")
                    post(client, "/accounts/signup/", {"username": "benchmark", **password}, {})
                    example = client.get(f"{ATLAS}/example/").content
                    times = [upload_to_rank(client, example) for _ in range(UPLOADS)]
            finally:
                server.terminate()
    print(
        f"upload to ranked: median {statistics.median(times):.2f} s, slowest of {UPLOADS} {max(times):.2f} s"
    )


if __name__ == "__main__":
    main()

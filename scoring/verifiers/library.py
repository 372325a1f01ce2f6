"""Scoring from Python, with cert-atlas's calls. Nothing here is sandboxed or blind."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path
from typing import Any

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import read_json
from scoring.sandbox import fill
from scoring.sandbox.launcher import end, launch
from scoring.sandbox.server import read_result
from scoring.verifiers.suites.case_fields import IndexEntry, parse_index

VerifierFn = Callable[[str, dict[str, Any]], bool | tuple[bool, str | None]]
"""Takes an artifact's path and its index entry. True accepts, and a pair is a verdict and its message."""


def load_index(atlas_dir: str | os.PathLike[str]) -> dict[str, Any]:
    """The atlas's `index.json`, parsed. It holds the labels."""
    path = Path(atlas_dir, "index.json")
    index = read_json(path.read_bytes(), str(path), Limits.from_environment().json_depth)
    if not isinstance(index, dict):
        raise InputError(f"{path} should hold an object.")
    return index


def score(
    atlas_dir: str | os.PathLike[str],
    verifier: VerifierFn,
    *,
    families: Iterable[str] | None = None,
    jobs: int = 1,
) -> dict[str, Any]:
    """Runs `verifier` on each case of an indexed atlas, or on those of the given families.

    The verifier runs in this process, with no sandbox and no blinding: it gets the real path and a copy of
    the index entry, label included. Whatever it raises, but for Ctrl-C, is a rejection and is listed in
    `errors`. `jobs` above 1 uses threads, and gives the same result.
    """
    document = load_index(atlas_dir)
    index = parse_index(document, "index.json")
    wanted = {families} if isinstance(families, str) else set(families or ())
    raws = next(value for key, value in document.items() if key.strip().lower() == "cases")
    chosen = [
        (entry, raw)
        for entry, raw in zip(index.cases, raws, strict=True)
        if not wanted or entry.family in wanted
    ]
    for entry, _ in chosen:
        # A verifier would reject a file that is not there, and that would count as a catch.
        if not Path(atlas_dir, entry.path).exists():
            raise InputError(f"index.json: case {entry.id!r} names {entry.path!r}, which is not there.")

    def run(pair: tuple[IndexEntry, dict[str, Any]]) -> tuple[bool, str | None, str]:
        try:
            verdict, message = read_result(verifier(str(Path(atlas_dir, pair[0].path)), deepcopy(pair[1])))
            return bool(verdict), None, message
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 (a verifier that fails has accepted nothing)
            return False, f"{type(error).__name__}: {error}", ""

    if jobs > 1:
        with ThreadPoolExecutor(jobs) as pool:
            answers = list(pool.map(run, chosen))
    else:
        answers = [run(pair) for pair in chosen]

    ran = [(entry, *answer) for (entry, _), answer in zip(chosen, answers, strict=True)]
    missed = [entry.id for entry, accepted, *_ in ran if accepted and not entry.valid]
    false_alarms = [entry.id for entry, accepted, *_ in ran if entry.valid and not accepted]
    valid = sum(entry.valid for entry, _ in chosen)
    invalid = len(chosen) - valid
    detection = (invalid - len(missed)) / invalid if invalid else 0.0
    precision = (valid - len(false_alarms)) / valid if valid else 0.0
    return {
        "atlas_version": document.get("atlas_version"),
        "atlas_digest": document.get("digest"),
        "n_cases": len(chosen),
        "detection": round(detection, 4),
        "precision": round(precision, 4),
        "atlas_score": round(min(detection, precision), 4),
        "sound": detection == 1,
        "missed": missed,
        "false_alarms": false_alarms,
        "errors": [{"id": entry.id, "error": error} for entry, _, error, _ in ran if error is not None],
        "rows": [
            {
                "id": entry.id,
                "family": entry.family,
                "should_accept": entry.valid,
                "accepted": accepted,
                "correct": accepted == entry.valid,
                "defect": entry.defect,
                "severity": entry.severity,
                **({"message": message} if message else {}),
            }
            for entry, accepted, _, message in ran
        ],
    }


def command_verifier(
    argv_template: Sequence[str], accept_returncode: int = 0, timeout: float = 30.0
) -> VerifierFn:
    """A verifier that runs a command, with `{path}` replaced inside each argument.

    There is no shell, no sandbox and no blinding. A timeout rejects, and ends the command's whole process
    tree. A command that cannot be started raises.
    """
    if isinstance(argv_template, str):
        raise TypeError("argv_template is a list of arguments, such as ['my-checker', '{path}'].")
    template = [os.fspath(word) for word in argv_template]

    def verify(path: str, case: dict[str, Any]) -> bool:
        with launch(fill(template, {"path": str(path)})) as process:
            # With a timeout, wait() sleeps between looks, for about as long again as a quick command takes.
            waiter = threading.Thread(target=process.wait, daemon=True)
            try:
                waiter.start()
                waiter.join(timeout)
                return process.returncode == accept_returncode
            finally:
                end(process, strays=True)

    return verify


def format_report(res: dict[str, Any], *, show_rows: bool = True) -> str:
    """What `score` returned, as text."""
    lines = [
        f"atlas {res['atlas_version']}, {res['n_cases']} cases",
        f"detection     {res['detection']:.3f}",
        f"precision     {res['precision']:.3f}",
        f"atlas score   {res['atlas_score']:.3f}",
        f"sound         {'yes' if res['sound'] else 'no'}",
        f"missed        {', '.join(res['missed']) or 'none'}",
        f"false alarms  {', '.join(res['false_alarms']) or 'none'}",
        f"errors        {len(res['errors'])}",
    ]
    if show_rows:
        lines.append("")
        for row in res["rows"]:
            answer = "accepted" if row["accepted"] else "rejected"
            line = f"{'right' if row['correct'] else 'WRONG'}  {answer}  {row['id']}"
            lines.append(f"{line}  {row['message']}" if "message" in row else line)
    return "\n".join(lines)

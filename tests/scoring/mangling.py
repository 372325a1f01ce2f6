"""Damages sound files: as JSON, as bytes, and in their names. Every change is drawn from a `Random`."""

import json
import re
from contextlib import suppress
from copy import deepcopy

WORDS = [
    *(
        "",
        " ",
        ".",
        "..",
        "/",
        "a/",
        "a/../b",
        "\\",
        "C:\\a",
        "\0",
        "\n",
        "\r",
        "\t",
        "\x1a",
        "\ufeff",
        "\u202f",
    ),
    *(
        "\ud800",
        "\udc80",
        "é",
        "e\u0301",
        "ß",
        "İ",
        "²",
        "٣",
        "x" * 300,
        "9" * 5000,
        "1e999",
        "NaN",
        "-0",
        "1.0",
    ),
    *("{", "}", "[", "]", "(", ")", '"', "'", ",", ";", ":", "=", "#", "%s", "{0}", "{path}", "[" * 120),
    *("<think>", "</think>", "unreachable", "up", "inspect", "[]", "(0, 0)", "[(0,0),(999999999,-1)]", "1,1"),
    *("id", "doc", "doc_id", "answer", "data", "valid", "invalid", "open", "private", "requires-anchor"),
    *("visibility", "tags", "anchor", "gold", "start", "index.json", "geometry.json", ".json", ".gz", ".whl"),
]
VALUES = [
    *(None, True, False, 0, 1, 2, 3, 5, -1, 1001, 2**31, 2**63, -(2**63) - 1, 10**99, 10**400),
    *(0.5, 2.0, 1e308, float("nan"), float("inf"), [], {}, [[]], [{}], [None], [0, 0], [[0, 0]], [[0, 0, 0]]),
]
_TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)


def mangled(files, rng):
    """`files` is {name: bytes}, and comes back with one to three changes."""
    files = dict(files)
    for _ in range(rng.choice([1, 1, 2, 3])):
        name = rng.choices(list(files), [len(content) + 20 for content in files.values()])[0]
        if len(files) > 1 and rng.random() < 0.25:
            name = rng.choice(list(files))
            content = files[name] if rng.random() < 0.3 else files.pop(name)
            files[_as_bytes(_bytes(name), rng).decode("utf-8", "replace").lstrip("\0") or "a"] = content
        else:
            files[name] = (rng.random() < 0.7 and _as_json(files[name], rng)) or _as_bytes(files[name], rng)
    return files


def _bytes(text):
    return text.encode("utf-8", "surrogatepass")


def _as_bytes(content, rng):
    tokens = _TOKEN.findall(content) or [b""]
    start = rng.randrange(len(tokens))
    end = start + rng.choice([0, 1, 1, 1, 2, 5, len(tokens)])
    word = _bytes(rng.choice(WORDS))
    tokens[start:end] = [rng.choice([b"", word, word, rng.choice(tokens), rng.randbytes(2), content[:200]])]
    return b"".join(tokens)


def _as_json(content, rng):
    """None if it is neither JSON nor JSON Lines."""
    for pieces in ([content], content.splitlines()):
        with suppress(ValueError, RecursionError):
            values = [json.loads(piece) for piece in pieces]
            if places := list(_places(values)):
                _change(*rng.choice(places), places, rng)
                return "".join(json.dumps(value) + "\n" for value in values).encode()
    return None


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        # A map has more corners than all else together.
        if isinstance(holder[key], dict | list) and key != "corners":
            yield from _places(holder[key])


def _change(holder, key, places, rng):
    old = holder[key]
    others = [deepcopy(other[at]) for other, at in rng.choices(places, k=6)]
    options = [rng.choice(VALUES), rng.choice(WORDS), others[0], [old], {rng.choice(WORDS): old}]
    options += [other for other in others if type(other) is type(old)]
    if isinstance(old, str):
        inner = _as_json(_bytes(old), rng) or _as_bytes(_bytes(old), rng)
        options += [inner.decode("utf-8", "surrogateescape")] * 3
    new, way = deepcopy(rng.choice(options)), rng.random()
    if way < 0.1:
        del holder[key]
    elif way < 0.25 and isinstance(holder, list):
        holder.insert(key, rng.choice([new, deepcopy(old)]))
    elif way < 0.25:
        holder[rng.choice([key.upper(), rng.choice(WORDS), str(rng.choice(places)[1])])] = new
    else:
        holder[key] = new

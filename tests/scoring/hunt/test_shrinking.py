from random import Random

import pytest

from scoring.hunt.mutations import mutate, tokens_of
from scoring.hunt.shrinking import shrink, simplicity

SEEDS = [
    b"",
    b"\xff\x00\xc3",
    b"a = 1\r\n[b]\n",
    b'{"a": [1.50, {"b": null}]}',
    b"[" * 5000,
    b"[" * 500 + b"]" * 500,
]


def test_any_bytes_can_be_mutated_and_shrunk():
    random = Random(0)
    for _ in range(300):
        mutant = mutate(random.choice(SEEDS), random, lambda: random.choice(SEEDS))
        assert b"".join(tokens_of(mutant)) == mutant
        byte = mutant[len(mutant) // 2 :][:1]
        assert shrink(mutant, lambda data, byte=byte: byte in data) == byte


@pytest.mark.parametrize("start", [b"# note\nname = 12\nother = 3\nname = 'x'\n", b"key=77\nkey=true"])
def test_inputs_with_one_cause_come_out_alike(start):
    def repeats_a_key(data):
        pairs = [line.partition(b"=") for line in data.splitlines()]
        keys = [key.strip() for key, _, value in pairs if key.strip() and value.strip()]
        return len(set(keys)) < len(keys)

    assert shrink(start, repeats_a_key) == b"0=0\n0=0"
    assert simplicity(b"0=0") < simplicity(b"a=0") < simplicity(b"#=0")

"""Reads the flags of the problem package format's default output validator as rules."""

from scoring.core.errors import InputError
from scoring.verifiers.rules.verdicts import OUTPUT, TOLERANCE, Rules

_TOLERANCES = {
    "float_tolerance": ("absolute", "relative"),
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
}


def rules_of_flags(flags: str) -> dict[str, str]:
    """A later tolerance replaces an earlier one, as a group's does the problem's."""
    words, switches, amounts = iter(flags.split()), set(), dict[str, str]()
    for word in words:
        if word in _TOLERANCES:
            amounts |= dict.fromkeys(_TOLERANCES[word], next(words, ""))
        elif word in ("case_sensitive", "space_change_sensitive"):
            switches.add(word)
        else:
            raise InputError(f"The default output validator has no flag {word[:80]!r}.")
    output = "tokens" if "case_sensitive" in switches else "tokens ignore-case"
    rules = {OUTPUT.name: f"{output} exact-space" if "space_change_sensitive" in switches else output}
    if amounts:
        rules[TOLERANCE.name] = ", ".join(f"{name} {amounts[name]}" for name in sorted(amounts))
    Rules.read(rules)
    return rules

"""Reads atlases and submissions, judges cases and ranks the results. Needs no server and no database.

atlas = scoring.load("key.csv")
report = atlas.score("run.eval")
atlas.judge("q3", text).correct
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scoring.library import Atlas, InputError, Judgement, NoSandboxError, Report, load

__all__ = ["Atlas", "InputError", "Judgement", "NoSandboxError", "Report", "load"]


def __getattr__(name: str) -> object:
    """They are imported when they are first used, since NumPy and pydantic take a while."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("scoring.library"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]

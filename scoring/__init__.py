"""Reads atlases and submissions, judges cases and ranks the results. Needs no server and no database.

atlas = scoring.load("key.csv")
report = atlas.score("run.eval")
atlas.judge("q3", text).correct
"""

from scoring.core.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scoring.library import Atlas, InputError, Judgement, NoSandboxError, Report, load

__all__ = ["Atlas", "InputError", "Judgement", "NoSandboxError", "Report", "load"]
__getattr__, __dir__ = on_demand(__name__, "library")

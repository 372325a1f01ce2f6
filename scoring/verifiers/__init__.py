"""The `verifiers` kind: programs that accept valid artifacts and reject invalid ones.

The names exported here are those of cert-atlas's `cert_atlas.score`.
"""

from typing import TYPE_CHECKING

from scoring.core.exports import on_demand

if TYPE_CHECKING:
    from scoring.verifiers.library import VerifierFn, command_verifier, format_report, load_index, score

__all__ = ["VerifierFn", "command_verifier", "format_report", "load_index", "score"]
__getattr__, __dir__ = on_demand(__name__, "library")

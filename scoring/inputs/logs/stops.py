"""Tells from a log why a model stopped, and so whether its reply was cut off."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scoring.inputs import plain_name, unboxed

STOP_FIELDS = ("finish_reason", "finish_reasons", "stop_reason", "done_reason", "status")
# These are listed, and not the ordinary ends, because vLLM's stop_reason can be any string or token.
_CUT_OFF = frozenset(
    {
        *("length", "content_filter", "incomplete", "max_output_tokens"),  # OpenAI, LiteLLM and Ollama
        *("max_tokens", "model_context_window_exceeded", "pause_turn", "refusal"),  # Anthropic
        *("safety", "recitation", "language", "blocklist", "prohibited_content", "spii", "other"),  # Gemini
        "model_length",  # Inspect and Mistral
        *("abort", "error", "repetition"),  # vLLM
        *("content_filtered", "guardrail_intervened"),  # Bedrock
    }
)


@dataclass(frozen=True)
class Unfinished:
    """A reply from a model that was stopped before it had done."""

    reply: Any
    mid_reply: bool = True
    """False if the reply is whole, and the model was denied its next turn."""


def was_cut_off(fields: Mapping[str, Any], sample: int = 0, prefix: str = "") -> bool:
    """Whether these fields of a reply say so. A list of reasons has one for each sample."""
    for name in STOP_FIELDS:
        reason = unboxed(fields.get(prefix + name))
        if isinstance(reason, list):
            reason = reason[sample] if sample < len(reason) else None
        if isinstance(reason, dict):
            reason = reason.get("type")
        # Python prints Gemini's as FinishReason.MAX_TOKENS. Others than Responses have a status too.
        if isinstance(reason, str) and plain_name(reason[-40:].rpartition(".")[2]) in (
            ("incomplete",) if name == "status" else _CUT_OFF
        ):
            return True
    return False


def as_stopped(reply: Any, *holders: Mapping[str, Any]) -> Any:
    """The reply, marked if any of the objects that hold it says that it was cut off."""
    return Unfinished(reply) if any(map(was_cut_off, holders)) else reply

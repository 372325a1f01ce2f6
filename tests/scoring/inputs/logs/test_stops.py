import pandas as pd
import pytest

from scoring.inputs.logs import Unfinished


def choice(text, reason):
    return {"choices": [{"message": {"content": text}, "finish_reason": reason, "stop_reason": 128009}]}


def batch(body):
    return {"custom_id": "a", "response": {"body": body}}


def responses(text, status):
    return batch({"status": status, "output": [{"type": "message", "content": text}]})


def anthropic(text, reason):
    message = {"content": [{"type": "text", "text": text}], "stop_reason": reason}
    return {"custom_id": "a", "result": {"type": "succeeded", "message": message}}


def gemini(text, reason):
    return {
        "id": "a",
        "response": {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]},
    }


def plain(name, shape=lambda reason: reason):
    return lambda text, reason: {"id": "a", "answer": text, name: shape(reason)}


FORMATS = {
    "chat": (lambda *reply: batch(choice(*reply)), "stop", "length", ""),
    "chat, filtered": (lambda *reply: batch(choice(*reply)), "stop", "content_filter", ""),
    "completions": (
        lambda text, why: batch({"choices": [{"text": text, "finish_reason": why}]}),
        "stop",
        "length",
        "",
    ),
    "Responses": (responses, "completed", "incomplete", ""),
    "Responses by path": (responses, "completed", "incomplete", "response.body.output.0.content"),
    "Anthropic": (anthropic, "end_turn", "max_tokens", ""),
    "Anthropic by path": (anthropic, "stop_sequence", "refusal", "result.message.content.0.text"),
    "Gemini": (gemini, "STOP", "MAX_TOKENS", "response.candidates.0.content.parts.0.text"),
    "LiteLLM": (lambda *reply: {"id": "a", **choice(*reply)}, "stop", "length", "choices.0.message.content"),
    "vLLM": (
        lambda text, why: {"id": "a", "outputs": [{"text": text, "finish_reason": why}]},
        "stop",
        "abort",
        "outputs.0.text",
    ),
    "a column": (plain("Finish Reason"), "", "FinishReason.MAX_TOKENS", ""),
    "a column from R": (plain("stop_reason", lambda why: [why]), "end_turn", "max_tokens", ""),
    "Ollama": (plain("done_reason"), "stop", "length", ""),
    "metadata": (plain("metadata", lambda why: {"finish_reason": why}), "stop", "length", ""),
    "the whole response": (plain("response", lambda why: choice("", why)), "stop", "length", ""),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_formats_stop_reason_is_read(replies, name):
    row, finished, cut_off, field = FORMATS[name]
    assert replies([row("It is", finished)], ids="a", answer_field=field).samples == [["It is"]]
    assert replies([row("It is", cut_off)], ids="a", answer_field=field).samples == [[Unfinished("It is")]]


def test_each_sample_has_its_own_stop_reason(replies):
    row = {"id": "a", "generations": ["x", "y", "z"], "finish_reason": ["stop", "length", "stop"]}
    assert replies([row], ids="a").samples == [["x"], [Unfinished("y")], ["z"]]
    assert replies([row], ids="a", answer_field="generations.1").samples == [[Unfinished("y")]]


def test_a_flattened_table_keeps_its_stop_reasons(replies):
    frame = pd.json_normalize([{"id": "a", "reply": {"text": "It is", "finish_reason": "length"}}])
    assert replies(frame.to_csv(), "a.csv", ids="a", answer_field="reply.text").samples == [
        [Unfinished("It is")]
    ]


def test_a_reply_that_spent_every_token_on_reasoning_is_there_and_cut_off(replies):
    assert replies([batch(choice(None, "length"))], ids="a").samples == [[Unfinished(None)]]

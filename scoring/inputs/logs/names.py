"""Names an entry after the model and the settings that its log states."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from scoring.inputs import Rows, look_up
from scoring.inputs.fields import without_point_zero
from scoring.inputs.logs.formats import AnswerFormat
from scoring.inputs.logs.inspect_logs import is_inspect

# A name is public, and a tool's other settings may hold a key or an address. A seed only tells runs apart.
_SETTINGS = (
    *("reasoning_effort", "effort", "reasoning_tokens", "reasoning_mode", "enable_thinking", "temperature"),
    *("max_tokens", "max_output_tokens", "max_gen_toks", "max_new_tokens", "token_limit", "num_fewshot"),
    *("top_p", "top_k", "min_p", "num_beams", "best_of", "verbosity", "do_sample"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
    *("revision", "quantization", "load_in_4bit", "load_in_8bit", "chat_template_args", "extra_body"),
    *("system_message", "system_instruction", "solver"),
)
_SHOWN = re.compile(r"[\w.+-]{1,16}", re.ASCII)
_ROOM = 68
"""For the model and the settings that are spelt out. With a digest, that fits an entry's name on a site."""


def entry_name(rows: Rows, layout: AnswerFormat) -> str:
    """Empty if the file names no model, or several."""
    about = rows.about
    model, mode, settings = about.get("model_name"), about.get("think_mode"), _settings([about])
    if is_inspect(about):
        model, settings = about["eval"].get("model"), _inspect_settings(about)
    elif layout.reply_field:
        replies = [
            reply for item in rows.items if isinstance((reply := layout.reply(item)).get("model"), str)
        ]
        if len({reply["model"] for reply in replies}) == 1:
            model, settings = replies[0]["model"], _shared_settings(replies)
    if not isinstance(model, str) or not model.isprintable() or not model:
        return ""
    if isinstance(mode, str) and mode.isprintable() and mode.strip().lower() not in ("true", "false", ""):
        model = f"{model}, {mode}"
    elif str(mode).strip().lower() in ("true", "1"):
        model = f"{model}, thinking"
    return _with_settings(model, settings)


def harness_run(results: Mapping[str, Any], task: str) -> dict[str, Any]:
    """The model and the settings in lm-evaluation-harness's file of results."""
    configs, arguments = results.get("configs"), look_up(results, "config.model_args")
    config = configs.get(task) if isinstance(configs, dict) else None
    if isinstance(arguments, str):
        arguments = dict(part.strip().partition("=")[::2] for part in arguments.split(","))
    generation = config.get("generation_kwargs") if isinstance(config, dict) else None
    settings = _settings([results, arguments, config, generation])
    if settings.get("num_fewshot") == 0:
        del settings["num_fewshot"]
    return {"model_name": results.get("model_name"), **settings}


def _inspect_settings(log: Mapping[str, Any]) -> dict[str, Any]:
    places = ("eval.model_args", "eval.config", "eval.model_generate_config", "plan.config")
    steps = look_up(log, "plan.steps")
    solvers = [
        [step.get("solver"), step.get("params")]
        for step in (steps if isinstance(steps, list) else ())
        if isinstance(step, dict)
    ]
    is_plain = [name for name, _ in solvers] in ([], ["generate"])
    return _settings([*(look_up(log, place) for place in places), {"solver": None if is_plain else solvers}])


def _shared_settings(replies: list[Mapping[str, Any]]) -> dict[str, Any]:
    """A reply from OpenAI's Responses repeats the settings of its request."""

    def of(reply: Mapping[str, Any]) -> dict[str, Any]:
        reasoning = reply.get("reasoning")
        effort = reasoning.get("effort") if isinstance(reasoning, dict) else None
        return _settings([{"reasoning_effort": effort}, reply])

    shared = of(replies[0])
    for other in map(of, replies) if shared else ():
        shared = {name: value for name, value in shared.items() if other.get(name) == value}
    return shared


def _settings(places: Iterable[Any]) -> dict[str, Any]:
    """A later place overrides an earlier one."""
    return {
        name: place[name]
        for place in places
        if isinstance(place, dict)
        for name in _SETTINGS
        if place.get(name) not in (None, "", {})
    }


def _with_settings(name: str, settings: Mapping[str, Any]) -> str:
    """Those that are too long to spell out share a digest."""
    others = {}
    for setting in filter(settings.__contains__, _SETTINGS):
        value = settings[setting]
        text = str(without_point_zero(value))
        if _SHOWN.fullmatch(text) and len(longer := f"{name}, {setting}={text}") <= _ROOM:
            name = longer
        else:
            others[setting] = value if isinstance(value, dict | list) else text
    digest = hashlib.sha256(json.dumps(others, sort_keys=True, default=str).encode()).hexdigest()
    return f"{name}, more={digest[:5]}" if others else name

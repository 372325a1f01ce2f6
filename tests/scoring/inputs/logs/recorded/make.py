"""Made the logs beside it, with inspect-ai 0.3.298 and lm-eval 0.4.13 on mock models. No test runs it.

Run it in an empty folder, with both tools installed and `minrank` on the path.

Both models answer each question three times. They are right, except that Inspect's gives up on the first two
questions in its second epoch, and the harness's gives up on the first in its first repeat.

inspect-limits.tar.gz, from inspect-ai 0.3.299, holds the two logs of `run_inspect_with_limits`.
"""

import json
import subprocess
import tarfile
from collections import Counter, deque
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import model_graded_qa
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

TASK = """\
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset


@task
def paths():
    return Task(dataset=json_dataset("questions.jsonl", FieldSpec(id="id", input="prompt")))
"""
YAML = """\
task: paths
dataset_path: json
dataset_kwargs: {data_files: {test: questions.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: prompt
doc_to_target: ""
generation_kwargs: {until: [], do_sample: true, temperature: 0.7, max_gen_toks: 4096}
repeats: 3
metric_list: [{metric: bypass}]
"""
GENERATE = "minrank generate paths --seed 1 --count 12 --unreachable 0.25 --prompts --out questions.jsonl"
subprocess.run(GENERATE.split(), check=True)
Path("paths.py").write_text(TASK)
Path("paths.yaml").write_text(YAML)
QUESTIONS = {q["prompt"]: q for q in map(json.loads, Path("questions.jsonl").read_text().splitlines())}


def solve(prompt):
    question = QUESTIONS[prompt]
    routes, seen = deque([[tuple(question["start"])]]), set(map(tuple, question["obstacles"]))
    while routes:
        row, column = (route := routes.popleft())[-1]
        if [[row, column]] == question["goals"]:
            return str(route)
        for cell in ((row + 1, column), (row - 1, column), (row, column + 1), (row, column - 1)):
            if min(cell) >= 0 and max(cell) < question["n"] and cell not in seen:
                seen.add(cell)
                routes.append([*route, cell])
    return "[]"


def reply(prompt, asked, questions, time):
    asked[prompt] += 1
    gives_up = prompt in list(QUESTIONS)[:questions] and asked[prompt] == time
    return "I cannot tell." if gives_up else f"Answer: {solve(prompt)}"


def run_inspect(log_format):
    asked = Counter()

    def output(messages, *_):
        text = reply(messages[0].text, asked, 2, 2)
        found = ModelOutput.from_content(
            "planner", [ContentReasoning(reasoning="Perhaps [(9, 9)]."), ContentText(text=text)]
        )
        found.usage = ModelUsage(
            input_tokens=100, input_tokens_cache_read=20, output_tokens=30, total_tokens=150, total_cost=0.002
        )
        return found

    model = get_model("mockllm/planner", custom_outputs=output)
    inspect_ai.eval("paths.py", model=model, epochs=3, max_samples=1, log_format=log_format, log_dir="logs")


def run_inspect_with_limits():
    """Two choices for each of four questions, graded by the same model. A run is cancelled, and then retried.

    The first reply goes past the sample's token limit. The second's last choice is cut off.
    """
    first, second = list(QUESTIONS)[:2]

    def output(messages, *_):
        prompt = messages[0].text
        text = solve(prompt) if prompt in QUESTIONS else "GRADE: C"
        found = ModelOutput.from_content("planner", text)
        last = ModelOutput.from_content("planner", f"Let me try {text}. It", stop_reason="max_tokens")
        found.choices += last.choices if prompt == second else found.choices
        tokens, cost = (5000, 1) if prompt == first else (100, 0.001) if prompt in QUESTIONS else (700, 0.07)
        found.usage = ModelUsage(
            input_tokens=tokens, output_tokens=30, total_tokens=tokens + 30, total_cost=cost
        )
        return found

    def task():
        dataset = json_dataset("questions.jsonl", FieldSpec(id="id", input="prompt"), limit=4)
        return inspect_ai.Task(dataset=dataset, scorer=model_graded_qa(), token_limit=1000, name="paths")

    settings = {"model": get_model("mockllm/planner", custom_outputs=output), "num_choices": 2}
    settings |= {"reasoning_effort": "high", "log_dir": "limits", "retry_cleanup": False}
    _, [log] = inspect_ai.eval_set(task(), **settings)
    log = inspect_ai.log.read_eval_log(log.location)
    log.status, log.samples = "cancelled", log.samples[:1]
    inspect_ai.log.write_eval_log(log, log.location)
    inspect_ai.eval_set(task(), **settings)
    with tarfile.open("inspect-limits.tar.gz", "w:gz") as archive:
        for path in Path("limits").glob("*.eval"):
            archive.add(path)


@register_model("mock")
class Mock(LM):
    def __init__(self, **_):
        super().__init__()

    def generate_until(self, requests):
        asked = Counter()
        return [reply(request.args[0], asked, 1, 1) for request in requests]

    loglikelihood = loglikelihood_rolling = None


run_inspect("eval")
run_inspect("json")
run_inspect_with_limits()
# The harness reads its options from the command line:
# --model mock --model_args model=mock/planner --include_path . --tasks paths --log_samples --output_path out
cli_evaluate()

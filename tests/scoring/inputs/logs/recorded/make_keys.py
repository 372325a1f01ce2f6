"""Made keys.tar.gz, with inspect-ai 0.3.299 and lm-eval 0.4.13 on mock models. No test runs it.

Run it in an empty folder, with both tools installed. The archive has small keys in the shapes of well-known
benchmarks, and what each tool logged. Every model is wrong on a question if its number is a multiple of 4.
"""

import json
import re
import sys
import tarfile
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.solver import multiple_choice
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

NUMBERS, WORDS = range(1, 13), ["north", "east", "south", "west"]
KEYS = {
    "quiz": [
        {"question": f"Question {n}?", "subject": ("law", "art")[n % 2], "choices": WORDS, "answer": n % 4}
        for n in NUMBERS
    ],
    "facts": [{"idx": 100 - n, "question": f"Question {n}?", "answer": n % 3 == 0} for n in NUMBERS],
    "sums": [{"question": f"Question {n}?", "answer": f"It is {n} thousand.\n#### {n},000"} for n in NUMBERS],
}
CHOICE = {"output_type": "multiple_choice", "metric_list": [{"metric": "acc"}]}
LAST_NUMBER = [
    {"function": "regex", "regex_pattern": "([0-9,]+)", "group_select": -1},
    {"function": "take_first"},
]
TASKS = {
    "quiz_law": CHOICE | {"doc_to_choice": list("ABCD"), "doc_to_target": "answer"},
    "quiz_art": CHOICE | {"doc_to_choice": "choices", "doc_to_target": "answer"},
    "facts": CHOICE | {"doc_to_choice": ["no", "yes"], "doc_to_target": "{{answer|int}}"},
    "sums": {
        "output_type": "generate_until",
        "doc_to_target": "answer",
        "metric_list": [{"metric": "exact_match", "regexes_to_ignore": ["(?s).*#### "]}],
        "filter_list": [
            {"name": "strict", "filter": [{"function": "take_first"}]},
            {"name": "flexible", "filter": LAST_NUMBER},
        ],
    },
}
TASKS["quiz_art"]["metric_list"] = [{"metric": "acc"}, {"metric": "acc_mutual_info"}]


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def said(prompt):
    """The question's number, or the next one where the model is to be wrong."""
    number = int(re.search(r"Question (\d+)", prompt)[1])
    return number + (number % 4 == 0)


@register_model("mock")
class Mock(LM):
    def __init__(self, **_):
        super().__init__()

    def generate_until(self, requests):
        return [f"First 2, then 5. She has ${said(each.args[0])},000 in all." for each in requests]

    def loglikelihood(self, requests):
        def score(request):
            prompt, option = request.args
            if not prompt:
                return -0.1
            number = said(prompt)
            is_so = request.doc["answer"] != (number != int(re.search(r"\d+", prompt)[0]))
            return (
                -1.5
                if option.strip() in ("ABCD"[number % 4], WORDS[number % 4], ("no", "yes")[is_so])
                else -7.25
            )

        return [(score(each), False) for each in requests]

    loglikelihood_rolling = None


for name, rows in KEYS.items():
    write(f"{name}.jsonl", rows)
for task, settings in TASKS.items():
    name, _, subject = task.partition("_")
    write(f"{task}.data", [row for row in KEYS[name][::-1] if row.get("subject", "") == subject])
    data = {
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": f"{task}.data"}},
        "test_split": "test",
    }
    Path(f"{task}.yaml").write_text(
        json.dumps({"task": task, "doc_to_text": "{{question}}"} | data | settings)
    )
for name in KEYS:
    tasks = ",".join(task for task in TASKS if task.startswith(name))
    flags = f"--include_path . --tasks {tasks} --log_samples --output_path harness-{name}"
    sys.argv[1:] = ["--model", "mock", "--model_args", "model=mock/m", *flags.split()]
    cli_evaluate()


def output(messages, *_):
    word = WORDS[said(prompt := messages[0].text) % 4]
    return ModelOutput.from_content("m", f"Not A.\nANSWER: {re.search(rf'(.)[)] {word}', prompt)[1]}")


samples = [Sample(row["question"], choices=WORDS, target="ABCD"[row["answer"]]) for row in KEYS["quiz"][::-1]]
task = inspect_ai.Task(dataset=samples, solver=multiple_choice(), name="quiz")
inspect_ai.eval(task, model=get_model("mockllm/m", custom_outputs=output), log_dir="inspect-quiz")

for path in Path().glob("harness-*/*/results_*.json"):  # The rest describes the machine.
    results = json.loads(path.read_text())
    path.write_text(
        json.dumps({"results": results["results"], "configs": {}, "model_name": results["model_name"]})
    )
with tarfile.open("keys.tar.gz", "w:gz") as archive:
    for pattern in ("*.jsonl", "harness-*", "inspect-*"):
        for path in sorted(Path().glob(pattern)):
            archive.add(path)

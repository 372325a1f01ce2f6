"""Made leaderboard/demo/quiz/, with inspect-ai 0.3.299 and lm-eval 0.4.13 on mock models. No test runs it.

Run it in an empty folder, with both tools installed. Each model answers each question twice. Inspect's is
often wrong on remainders, and the harness's is sometimes wrong on products.
"""

import csv
import re
import shutil
import tarfile
from pathlib import Path
from random import Random

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

PAGE = (Path(__file__).parents[1] / "docs/tasks/evaluate-a-model.md").read_text()
Path("quiz.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
Path("quiz.yaml").write_text(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])
rng, KEY = Random(1), {}
for _ in range(8):
    a, b = rng.randint(200, 999), rng.randint(12, 99)
    KEY[f"What is {a} plus {b}?"] = "sums", a + b
    KEY[f"What is {a} times {b}?"] = "products", a * b
    KEY[f"What is left when {a} is divided by {b}?"] = "remainders", a % b
with Path("key.csv").open("w") as file:
    rows = ((f"q{number}", question, *rest) for number, (question, rest) in enumerate(KEY.items(), 1))
    csv.writer(file, lineterminator="\n").writerows([("id", "question", "subject", "answer"), *rows])


def reply(question, weak_at, chance):
    subject, answer = KEY[question]
    answer += rng.random() < (chance if subject == weak_at else 0.05)
    return f"<think>It is near {round(answer, -1)}.</think>The answer is {answer:,}."


def output(messages, *_):
    found = ModelOutput.from_content("small", reply(messages[0].text, "remainders", 0.6))
    found.usage = ModelUsage(input_tokens=20, output_tokens=30, total_tokens=50)
    return found


@register_model("mock")
class Mock(LM):
    def __init__(self, **_):
        super().__init__()

    def generate_until(self, requests):
        return [reply(request.args[0], "products", 0.2) for request in requests]

    loglikelihood = loglikelihood_rolling = None


model = get_model("mockllm/small", custom_outputs=output)
[log] = inspect_ai.eval("quiz.py", model=model, epochs=2, max_samples=1, log_dir="logs")
shutil.move(log.location, "logs/inspect.eval")
# The harness reads its options from the command line:
# --model mock --model_args model=mock/large --include_path . --tasks quiz --log_samples --output_path out
cli_evaluate()
with tarfile.open("logs/harness.tar.gz", "w:gz") as archive:
    archive.add("out")

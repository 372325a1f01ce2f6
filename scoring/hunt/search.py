"""Runs the programs on the atlas and then on batches of mutants, and shrinks and confirms what they find.

Batches have a fixed size and their results keep their order, so the number of jobs changes nothing.
"""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import islice, takewhile

from scoring.core.errors import InputError
from scoring.evaluation.score import LoadedSubmission
from scoring.hunt.corpus import Corpus, Sample
from scoring.hunt.findings import Finding, Observation, Outcome, message_words
from scoring.hunt.shrinking import OutOfTriesError, shrink
from scoring.sandbox import Execution, Failure
from scoring.verifiers.judging import check_program_fits
from scoring.verifiers.kind import Verifiers
from scoring.verifiers.programs.loading import Verifier
from scoring.verifiers.rules.outputs import Comparison, compare_output
from scoring.verifiers.rules.verdicts import Ending, Rules
from scoring.verifiers.running import Answer, RunInput, map_in_threads, sandboxed

_BATCH = 500
# Of a batch's findings with the same outcomes and errors, only the smallest few are shrunk.
_SHRUNK_WITH_ERRORS, _SHRUNK_WITHOUT, _SHRUNK_TIMEOUTS = 3, 20, 1
_MOST_TRIES, _TRIES_FOR_A_TIMEOUT = 3000, 150
"""A try that times out is slow, so it counts as many."""


class Hunt:
    kind = Verifiers.name

    def __init__(self, entries: Mapping[str, LoadedSubmission], seed: int) -> None:
        """`entries` are the programs by name, all loaded on one atlas under the same rules."""
        self.names, self.seed, self._entries = list(entries), seed, list(entries.values())
        self.context = self._entries[0].context
        self._rules = Rules.read(self.context.rules)
        for name, entry in entries.items():
            if not isinstance(entry.value, Verifier):
                raise InputError(f"{name} is not a program, so it cannot be run.")
            check_program_fits(entry.value.program, self.context.atlas.cases(), self._rules)
        self.corpus = Corpus(self.context)
        self.findings: list[Finding] = []
        self.warnings: list[str] = []
        self.step = "Starting"
        """What the hunt is doing, for a display of progress."""
        self.cases_run = self.mutants_run = 0
        self.mutants_found = self.unconfirmed = 0
        """The mutants that were findings before shrinking, and the inputs that were not confirmed."""
        self.interrupted = threading.Event()
        """Set it to end the hunt soon. What has been found is then confirmed without more shrinking."""
        self._deadline = float("inf")
        self._reject_by_raising = [False for _ in entries]
        self._usual_errors = [frozenset[str]() for _ in entries]
        self._tried: dict[tuple[bytes, tuple[Outcome, ...]], bool] = {}
        self._confirmed: set[tuple[bytes, tuple[Outcome, ...]]] = set()

    def run(self, mutants: int | None, seconds: float | None) -> None:
        """`seconds` starts with the first mutant."""
        agreed = self._run_atlas()
        if seconds is not None:
            self._deadline = time.monotonic() + seconds
        # A mutant of a case on which the programs disagree would mostly repeat that disagreement.
        parents = [case for case in self.corpus.cases if case.id in agreed] or self.corpus.cases
        waiting = islice(self.corpus.mutants(parents, self.seed), mutants)
        while seen := self._observe_all(islice(waiting, _BATCH)):
            found = [each for each in seen if each.is_finding]
            self.mutants_run += len(seen)
            self.mutants_found += len(found)
            self._keep(self._worth_shrinking(found), in_atlas=False)

    def _run_atlas(self) -> set[str]:
        """Learns how each program rejects, and what the atlas shows. Gives the ids of the other cases."""
        samples = (
            max(self.corpus.samples(case), key=lambda each: len(each.data)) for case in self.corpus.cases
        )
        seen = self._observe_all(samples)
        self.cases_run = len(seen)
        for at, name in enumerate(self.names):
            refused = [each for each in seen if each.outcomes[at].verdict is not Ending.ACCEPTED]
            errors = Counter(message_words(each.messages[at], each.sample.data) for each in refused)
            # A message that a program gives for most of its rejections says nothing about their causes.
            for words, times in errors.most_common(1):
                self._usual_errors[at] = words if 2 * times > len(refused) else frozenset()
            verdicts = {each.outcomes[at].verdict for each in refused}
            if Ending.CRASHED in verdicts and Ending.REJECTED not in verdicts:
                self._reject_by_raising[at] = self._rules.exception_exits or not self._rules.crash_is_wrong
            if seen and len(refused) == len(seen):
                self.warnings.append(f"{name} accepted no case. minrank score may say why.")
        if any(self._reject_by_raising):
            again = self._observe_all(each.sample for each in seen if each.is_finding)
            seen = [each for each in seen if not each.is_finding] + again
        self._keep([each for each in seen if each.is_finding], in_atlas=True)
        return {each.sample.origin for each in seen if not each.is_finding}

    def _worth_shrinking(self, found: Iterable[Observation]) -> Iterator[Observation]:
        alike = defaultdict(list)
        for each in sorted(found, key=lambda each: len(each.sample.data)):
            alike[each.outcomes, self._errors(each)].append(each)
        for (outcomes, errors), some in alike.items():
            most = _SHRUNK_WITH_ERRORS if any(errors) else _SHRUNK_WITHOUT
            yield from some[: _SHRUNK_TIMEOUTS if Outcome(Ending.TIMED_OUT) in outcomes else most]

    def _keep(self, found: Iterable[Observation], *, in_atlas: bool) -> None:
        """Shrinks each, and keeps those that are new and have the same outcomes in fresh sandboxes."""
        self.step, fresh = "Shrinking", []
        for each in map_in_threads(self._shrink, found, self.context.jobs, self._sandboxes):
            if (key := (each.sample.digest, each.outcomes)) not in self._confirmed:
                self._confirmed.add(key)
                fresh.append(each)

        def confirm(_: None, before: Observation) -> Observation | None:
            with self._sandboxes() as runs:
                now = self._observe(runs, before.sample)
            return now if now.outcomes == before.outcomes else None

        confirmed = list(filter(None, map_in_threads(confirm, fresh, self.context.jobs, nullcontext)))
        self.unconfirmed += len(fresh) - len(confirmed)
        self.findings += [Finding(each, self._errors(each), in_atlas=in_atlas) for each in confirmed]

    def _shrink(self, runs: Sequence[RunInput], found: Observation) -> Observation:
        wanted, tries = found.outcomes, 0

        def holds(data: bytes) -> bool:
            nonlocal tries
            if self._must_stop() or (tries := tries + 1) > _MOST_TRIES:
                raise OutOfTriesError
            if not self.corpus.is_well_formed(sample := found.sample.with_data(data)):
                return False
            if (key := (sample.digest, wanted)) not in self._tried:
                self._tried[key] = self._has_outcomes(runs, sample, wanted)
            if self._tried[key] and Outcome(Ending.TIMED_OUT) in wanted:
                tries += _TRIES_FOR_A_TIMEOUT
            return self._tried[key]

        return found._replace(sample=found.sample.with_data(shrink(found.sample.data, holds)))

    def _has_outcomes(self, runs: Sequence[RunInput], sample: Sample, wanted: tuple[Outcome, ...]) -> bool:
        """Most edits make an input invalid, so programs that should accept it are asked first."""
        order = [Ending.ACCEPTED, Ending.CRASHED, Ending.REJECTED, Ending.TIMED_OUT]
        answers = {}
        for at in sorted(range(len(runs)), key=lambda at: order.index(wanted[at].verdict)):
            answers[at] = self._answer(at, runs[at](sample.input))
            if answers[at].verdict is not wanted[at].verdict:
                return False
        return self._outcomes([answers[at] for at in range(len(runs))]) == wanted

    def _observe_all(self, samples: Iterable[Sample]) -> list[Observation]:
        self.step = "Running mutants" if self.cases_run else "Running the atlas"
        in_time = takewhile(lambda _: not self._must_stop(), samples)
        return map_in_threads(self._observe, in_time, self.context.jobs, self._sandboxes)

    def _observe(self, runs: Sequence[RunInput], sample: Sample) -> Observation:
        answers = [self._answer(at, run(sample.input)) for at, run in enumerate(runs)]
        return Observation(sample, self._outcomes(answers), tuple(each.message for each in answers))

    def _answer(self, at: int, execution: Execution) -> Answer:
        answer = Answer.of(self._entries[at].value.program, execution, self.context)
        if execution.failure is not Failure.EXCEPTION:
            return answer
        # Even where a score takes it as a rejection, it is a finding if the program rejects otherwise.
        return answer._replace(verdict=Ending.REJECTED if self._reject_by_raising[at] else Ending.CRASHED)

    def _outcomes(self, answers: Sequence[Answer]) -> tuple[Outcome, ...]:
        outputs: list[bytes] = []

        def output_group(answer: Answer) -> int:
            if not self._rules.output or answer.verdict is not Ending.ACCEPTED:
                return 0
            for number, output in enumerate(outputs, start=1):
                if _are_equal(self._rules.output, output, answer.output):
                    return number
            outputs.append(answer.output)
            return len(outputs)

        return tuple(Outcome(answer.verdict, output_group(answer)) for answer in answers)

    def _errors(self, seen: Observation) -> tuple[frozenset[str], ...]:
        def error(outcome: Outcome, message: str, usual: frozenset[str]) -> frozenset[str]:
            words = message_words(message, seen.sample.data)
            is_silent = outcome.verdict is Ending.REJECTED and "\n" not in message
            return frozenset() if outcome.verdict is Ending.ACCEPTED or is_silent or words == usual else words

        return tuple(map(error, seen.outcomes, seen.messages, self._usual_errors))

    @contextmanager
    def _sandboxes(self) -> Iterator[Sequence[RunInput]]:
        with ExitStack() as stack:
            yield [stack.enter_context(sandboxed(each.value.program, each.context)) for each in self._entries]

    def _must_stop(self) -> bool:
        return self.interrupted.is_set() or time.monotonic() > self._deadline


def _are_equal(how: Comparison, one: bytes, other: bytes) -> bool:
    try:
        return compare_output(how, one, other) is None
    except ValueError:  # The first is not JSON, and they are not the same bytes.
        return False

"""Challenges on a verifier atlas."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scoring.atlas.challenges.cases import FOUND_BY, AcceptedCase, CaseType, NewCase, Response
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.core.errors import InputError
from scoring.inputs.trees import as_bytes, size_of
from scoring.kind import Challenges, Context, Reading
from scoring.verifiers.artifacts import ANCHORED, OUTPUTS_ONLY, Artifact, AtlasFacts
from scoring.verifiers.ceilings import find_ceilings
from scoring.verifiers.programs.loading import Submission, Verifier
from scoring.verifiers.rules.verdicts import NO_ANSWER, Ending, Rules
from scoring.verifiers.running import Answer, Input, run_program

_GROUP = "challenges"
_NO_OUTPUT = "This atlas judges only outputs, which a challenge does not state, so it takes none."


class VerifierChallenges(Challenges[Submission]):
    anchored_track = ANCHORED

    def case_types(self, atlas: Pack) -> list[CaseType]:
        return [each for each, _ in Counter(self.describe(case)[0] for case in atlas.cases()).most_common()]

    def describe(self, case: Case) -> tuple[CaseType, str | None]:
        artifact = Artifact.of(case)
        return CaseType(artifact.suffix, artifact.family), artifact.anchor

    def label(self, case: Case) -> bool | None:
        return Artifact.of(case).valid

    def why_not(self, outline: Outline) -> str:
        return _NO_OUTPUT if OUTPUTS_ONLY in outline.features else ""

    def matches(self, atlas: Pack, cases: Sequence[NewCase]) -> list[list[Case]]:
        keys = [max(case.named_files.values(), key=len, default=b"") for case in cases]
        holders = defaultdict(list)
        for case_id, content in atlas.files_equal_to(keys):
            holders[content].append(atlas.case(case_id))
        return [
            [old for old in holders[key] if _repeats(case, old, atlas.files(old))]
            for case, key in zip(cases, keys, strict=True)
        ]

    def case_id(self, ids: Iterable[str], accepted: AcceptedCase) -> str:
        """The open cases are exported under their ids, so it must be a path that gives the label."""
        if all(each.startswith(("y_", "n_", "i_")) for each in ids):
            return f"{'y' if accepted.valid else 'n'}_{_GROUP}_{accepted.number}"
        return f"{'valid' if accepted.valid else 'invalid'}/{_GROUP}/{accepted.number}"

    def add(self, reading: Reading, accepted: Sequence[AcceptedCase]) -> Reading:
        if OUTPUTS_ONLY in reading.features:
            raise InputError(_NO_OUTPUT)
        cases, files = list(reading.cases), dict(reading.files)
        # Where families are sides too, a new case counts toward its family's.
        further_sides = {
            case.groups.get("family"): dict.fromkeys(case.sides.keys() - Artifact.of(case).sides, 1)
            for case in cases
            if case.sides
        }
        has_families = any("family" in case.groups for case in cases)
        by_sizes = defaultdict(list)
        for old in cases:
            by_sizes[sum(map(size_of, Artifact.of(old).input_files(files[old.id]).values()))].append(old)
        suffixes = {case.data["suffix"] for case in cases}
        for each in accepted:
            new = each.case
            if new.type.suffix and new.type.suffix not in suffixes and "" in suffixes:
                # It was sent for a version that still showed extensions.
                new = new.model_copy(update={"type": new.type._replace(suffix="")})
            alike = by_sizes[sum(map(len, new.named_files.values()))]
            if any(_repeats(new, old, files[old.id]) for old in alike):
                continue
            artifact = Artifact(each.valid, *new.type, new.anchor)
            groups = {} if each.valid else {"defect": _GROUP}
            groups |= {"family": artifact.family or _GROUP} if has_families else {}
            case_id = self.case_id(reading.files, each)
            while case_id in files:
                case_id += "-again"
            sides = artifact.sides | further_sides.get(groups.get("family"), {})
            cases.append(Case(case_id, artifact._asdict(), sides, groups, notes={FOUND_BY: each.finder}))
            files[case_id] = new.named_files
        if len(cases) > len(reading.cases):
            # The digest that the atlas states for itself does not cover the new cases.
            facts = AtlasFacts.read(reading.prepared).model_copy(update={"stated_digest": ""})
            reading = replace(reading, cases=cases, files=files, prepared=facts.stored)
        return replace(reading, ceilings=find_ceilings(reading))

    def respond(self, submission: Submission, case: NewCase, context: Context) -> Response:
        if not isinstance(submission, Verifier):
            raise InputError("A self-reported record is not a program, so it cannot be run.")
        program, artifact = submission.program, Artifact(None, *case.type, case.anchor)
        content = case.files if artifact.suffix is None else case.content
        given = Input(artifact.name, content, artifact.facts(context.track))
        [execution] = run_program(program, [given], context, lambda _, done: done)
        verdict, message, _ = Answer.of(program, execution, context)
        always_wrong = verdict in NO_ANSWER and Rules.read(context.rules).crash_is_wrong
        label = None if always_wrong else verdict is Ending.ACCEPTED
        return Response(verdict=verdict.value, right_label=label, output=message)


def _repeats(new: NewCase, old: Case, stored: Mapping[str, Path | bytes]) -> bool:
    """The same files with another anchor are another case. With no anchor, they add nothing."""
    artifact = Artifact.of(old)
    return (
        (artifact.suffix, artifact.family) == new.type
        and new.anchor in (None, artifact.anchor)
        and {name: as_bytes(file) for name, file in artifact.input_files(stored).items()} == new.named_files
    )

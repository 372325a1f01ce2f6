"""A small kind that reads and judges whole columns, for `benchmarks.labels`. Each label is a side."""

import json

from scoring.core.cases import CaseMetadata, Cases, Judgement, Judgements, Tally
from scoring.core.columns import Categorical, records
from scoring.inputs import has_columns, read_columns
from scoring.kind import Kind, Reading


class LabelColumns(Kind):
    name = "label_columns"
    title = "Predicted labels, as columns"
    looks_like = "a table with id and label, and perhaps text"

    def recognises(self, tree):
        return False

    def read_atlas(self, tree, limits):
        has_text = has_columns(tree, ["text"])
        key = read_columns(tree, ["label", "text"] if has_text else ["label"], limits)
        labels = Categorical.of(key["label"])
        if has_text:
            data = records({"label": labels, "text": Categorical.each(key["text"])})
        else:
            data = labels.map(lambda label: {"label": label})
        metadata = labels.pair(Categorical.of(key.visibility)).map(
            lambda pair: CaseMetadata({pair[0]: 1}, {"label": pair[0]}, pair[1])
        )
        # With the labels in `prepared`, judging reads no case, whether the atlas is stored or in memory.
        prepared = json.dumps([labels.distinct, labels.codes]).encode()
        return Reading(Cases(key.ids, data, metadata), prepared=prepared)

    def read_submission(self, source, context):
        ids = context.atlas.ids
        said = read_columns(source.tree(), ["prediction"], context.limits, ids=ids)
        return ids, Categorical.of(said.in_order("prediction", len(ids)))

    def judge(self, submission, cases, context):
        atlas, (ids, said) = context.atlas, submission
        if ids != atlas.ids:
            by_id = dict(zip(ids, said, strict=True))
            said = Categorical.of(by_id.get(case_id, "") for case_id in atlas.ids)
        labels = Categorical(*json.loads(atlas.prepared()))
        judgements = Judgements(
            outcomes=labels.pair(said).map(lambda pair: outcome(*pair)),
            details=Categorical.repeat("", len(said)),
            evidence=said.map(lambda prediction: {"prediction": prediction}),
        )
        if len(cases) == len(judgements):
            return judgements
        return judgements.take([atlas.position(case.id) for case in cases])


def outcome(label, said):
    right = said.casefold() == label.casefold()
    return Judgement("right" if right else "wrong", right, {label: Tally(int(right), 1)})

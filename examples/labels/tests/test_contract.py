from pathlib import Path

from scoring.plugins.testing import KindContract

SAMPLE = Path(__file__).parent.parent / "sample"


class TestLabels(KindContract):
    kind = "labels"
    atlas = SAMPLE / "atlas.csv"
    submission = SAMPLE / "predictions.csv"
    answer_marker = "complaint"
    upload_marker = "no idea"

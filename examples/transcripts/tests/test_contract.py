from pathlib import Path

from scoring.plugins.testing import KindContract

SAMPLE = Path(__file__).parent.parent / "sample"


class TestTranscripts(KindContract):
    kind = "transcripts"
    atlas = SAMPLE / "atlas.csv"
    submission = SAMPLE / "transcripts.csv"
    answer_marker = "barley"
    upload_marker = "kitten"

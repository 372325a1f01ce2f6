import numpy as np

from leaderboard.boards import cases


def test_a_board_whose_verdicts_do_not_all_fit_still_finds_most_of_them(monkeypatch):
    read, verdicts = [], cases.Verdicts([], np.zeros(709, np.uint8))
    monkeypatch.setattr(cases, "_read_verdicts", lambda name: read.append(name) or verdicts)
    kept = cases._KeptVerdicts()

    def misses(runs):
        for _ in range(2):
            read.clear()
            for run in range(runs):
                kept(str(run))
        return len(read)

    assert misses(5000) == 0
    monkeypatch.setattr(cases, "_KEPT_BYTES", 5000 * verdicts.size)
    assert 500 <= misses(5500) < 2000

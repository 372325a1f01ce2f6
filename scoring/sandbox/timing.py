"""Counts time against a limit without the wait for a core, so that a busy machine changes no result.

Where the system gives no figures, both timers follow the wall clock.
"""

from scoring.sandbox.metering import ProcessSnapshot, ThreadTimes

WALL_CLOCK_FACTOR = 5
"""Nothing may take more than this many times its limit by the wall clock, whatever was counted."""


class CaseTimer:
    """Counts the processor time of a case's processes, plus the time that all of them are asleep.

    It never runs ahead of the wall clock. It follows the wall clock up to the first sample, so a quick case
    needs none.
    """

    def __init__(self) -> None:
        self.counted = 0.0
        self.elapsed = 0.0
        self._total = 0.0
        self._last: ProcessSnapshot | None = None

    def sample(self, elapsed: float, usage: ProcessSnapshot | None) -> None:
        """Records what the processes are doing, `elapsed` seconds after the start by the wall clock."""
        if usage and self._last:
            self._total += usage.processor_seconds - self._last.processor_seconds
        if not (usage and self._last and usage.runnable):
            self._total += elapsed - self.elapsed
        self.elapsed, self._last = elapsed, usage
        self.counted = min(self._total, elapsed)


class RunTimer:
    """Estimates how long a run would have taken so far if it had had `cores` cores to itself.

    Adding up processor time would not do, since a run uses several cores, and a sandbox that is stopped takes
    its count with it. So each interval is scaled by how much of the time that they asked for its threads got.
    """

    def __init__(self, cores: int) -> None:
        self.counted = 0.0
        self.elapsed = 0.0
        self._cores = cores
        self._last: dict[int, ThreadTimes] = {}

    def sample(self, elapsed: float, threads: dict[int, ThreadTimes]) -> None:
        ran = waited = 0
        for number, thread in threads.items():
            before = self._last.get(number, ThreadTimes(0, 0, runnable=False))
            ran += max(thread.ran - before.ran, 0)
            waited += max(thread.waited - before.waited, 0)
        speed = 1.0
        if waited and (runnable := sum(thread.runnable for thread in threads.values())):
            # With more threads than cores, some would have waited on an idle machine too.
            speed = min(ran / (ran + waited) * max(runnable / self._cores, 1), 1)
        self.counted += speed * (elapsed - self.elapsed)
        self.elapsed, self._last = elapsed, threads

from leaderboard.worker.process import WorkerProcess


def claim_job(platform=""):
    """The next job, taken by an idle worker with a sandbox that never does it."""
    worker = WorkerProcess()
    worker._isolation_problem, worker.platform = None, platform
    work = worker.claim()
    return work and work.job

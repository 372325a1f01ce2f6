from celery import shared_task

from leaderboard.workflows import doorbell
from leaderboard.workflows.station import station


@shared_task(name=doorbell.TASK)
def work() -> None:
    station.work()

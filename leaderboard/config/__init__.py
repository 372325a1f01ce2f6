"""Settings from the environment, URLs, Celery and WSGI."""

from leaderboard.config.celery import app

__all__ = ["app"]

"""The job queue, and the Celery worker that imports atlases and scores submissions."""

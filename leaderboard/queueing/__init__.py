"""Work that is kept in the database: claiming it, holding its lease, and waking the workers.

What each sort of job does is in `worker/jobs/`.
"""

from celery import Celery

app = Celery("minrank")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Threads other than the one that made the app look for the default one.
app.set_default()

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from leaderboard.accounts.services import make_token
from tests.support import PERFECT, as_bytes


class Caller(Client):
    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, f"/api/v1/{path}", *args, **kwargs)

    def send(self, route="atlases/suite/submissions", content=PERFECT, file_name="check.py", **fields):
        return self.post(route, {"file": SimpleUploadedFile(file_name, as_bytes(content)), **fields})


@pytest.fixture
def api():
    def api(user=None, token=None):
        token = token or (user and make_token(user, "a test"))
        return Caller(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"} if token else {})

    return api

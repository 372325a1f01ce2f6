"""The lists and plots, for `test_lists` and `benchmarks.lists`. A superuser reads them."""

ATLAS, API = "/atlases/suite/", "/api/v1/atlases/suite"

WITHOUT_DEFECTS = {
    "home": "/",
    "board": ATLAS,
    "plots": f"{ATLAS}plots/",
    "a plot as a file": f"{ATLAS}plots/sides.svg",
    "cases": f"{ATLAS}cases/",
    "history": "/submissions/{pk}/history/",
    "my submissions": f"{ATLAS}mine/",
    "my submissions on all atlases": "/submissions/",
    "manage: submissions": f"{ATLAS}manage/uploads/",
    "manage: people": f"{ATLAS}manage/people/",
    "manage: log": f"{ATLAS}manage/log/",
    "admin: atlases": "/admin/atlases/atlas/",
    "admin: runs": "/admin/submissions/run/",
    "API: atlases": "/api/v1/atlases",
    "API: board": f"{API}/board",
    "API: cases": f"{API}/cases",
    "API: 100 submissions": f"{API}/submissions?limit=100",
    "API: 1,000 submissions": f"{API}/submissions?limit=1000",
    "board.csv": f"{API}/board.csv",
    "people.csv": f"{API}/people.csv",
}
WITH_DEFECTS = {
    "manage": f"{ATLAS}manage/",
    "heat map": f"{ATLAS}heatmap/",
    "board: choosing a defect": f"{ATLAS}?by=defect",
    "board: one defect": f"{ATLAS}?by=defect&group=d1",
    "a submission": "/submissions/{pk}/",
}
WIDE_EXPORT = f"{API}/submissions.csv"


def suite(defects, invalid):
    cases = {f"invalid/d{n % defects}/{n}.txt": f"bad {n}" for n in range(invalid)}
    return cases | {f"valid/plain/{n}.txt": f"good {n}" for n in range(4)}


def fetch(client, address):
    """Gives the size of the answer, and keeps no piece of one that streams."""
    reply = client.get(address)
    assert reply.status_code == 200, address
    return sum(map(len, reply.streaming_content if reply.streaming else [reply.content]))

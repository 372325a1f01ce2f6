from tests.scoring.verifiers.suites.test_recipes import SCHEMAS
from tests.support import zipped


def test_a_refusal_lists_the_recipes_that_fit_and_one_of_them_loads(api, organiser, worker):
    caller, suite = (
        api(organiser),
        zipped(SCHEMAS | {"tests/draft4/a.json": SCHEMAS["tests/draft7/const.json"]}),
    )
    caller.send("atlases", suite, "suite.zip", slug="schema")
    worker.work()
    recipes = caller.get("atlases/schema/versions/1").json()["fitting_recipes"]
    assert recipes == ["json-schema:draft4", "json-schema:draft7"]
    number = caller.send("atlases/schema/versions", suite, "suite.zip", recipe=recipes[1]).json()["number"]
    worker.work()
    version = caller.get(f"atlases/schema/versions/{number}").json()
    assert (version["live"], version["cases"]) == (True, 3)

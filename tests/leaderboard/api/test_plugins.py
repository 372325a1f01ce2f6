import json

from tests.labels import label_atlas, label_rows, predictions
from tests.support import words


def test_a_plug_in_gets_the_api_whatever_its_sides_are_called(
    labels_kind, make_atlas, api, owner, worker, client
):
    names = {"north": "0", "south": "score", "west": 'a"b.c'}
    make_atlas(label_atlas([row | {"group": names[row["group"]]} for row in label_rows()]))
    questions, ids = client.get("/atlases/suite/questions/").getvalue(), []
    for group in names:
        answers = predictions(questions, wrong=lambda question, group=group: question["text"] == f"{group} 1")
        ids.append(api(owner).send(content=answers, file_name="p.jsonl", name=group).json()["id"])
    worker.work()
    assert api().get(f"submissions/{ids[0]}/report").json()["sides"]["0"]["right"] == 11
    for group, side in names.items():
        assert words(client.get("/atlases/suite/", {"sort": f"side.{side}"}), "#board bdi")[0] == group
    first, *_ = json.loads(api().get("atlases/suite/board.json").getvalue())
    assert (first["name"], first["score"], first["score_"]) == ("north", 11 / 12, 1)
    page = client.get(f"/submissions/{ids[0]}/compare/", {"to": ids[1]})
    assert words(page, "#cases .figures div") == ["Fixed 1", "Broken 1"]

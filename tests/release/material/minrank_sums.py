"""A plug-in that overrides every optional member of `Kind`, and uses every argument that the manual lists.

Each member leaves a word that starts with "zz", or a number, by which its effect can be found.
"""

import os

from scoring.plugins import (
    Case,
    Control,
    Finding,
    InputError,
    Judgement,
    Kind,
    Listing,
    Paragraph,
    Reading,
    Table,
    Tally,
    Term,
    Visibility,
    has_columns,
    json_lines,
    read_table,
)


class Sums(Kind[dict[str, str]]):
    name = "sums"
    title = "Sums zztitle"
    looks_like = "a table with id, terms and total"
    questions_name = "sums.jsonl"
    example_name = "totals.jsonl"
    options = (Term("offset", "Offset zzoption", "Added to every answer. zzoptionmeaning"),)
    glossary = (
        Term("odd", "Odd zzside", "zzsidemeaning"),
        Term("even", "Even"),
        Term("parity", "Parity zzgroup"),
        Term("off", "Off zzverdict", "zzverdictmeaning"),
        Term("distance", "Distance zzfigure"),
    )
    board_figures = ("distance",)

    def recognises(self, tree):
        return has_columns(tree, ("terms", "total"))

    def read_atlas(self, tree, limits):
        cases, files = [], {}
        for case_id, row in read_table(tree, ("terms", "total"), limits).items():
            side = "odd" if int(row["total"]) % 2 else "even"
            visibility = row["visibility"] and Visibility(row["visibility"])
            cases.append(
                Case(
                    case_id,
                    {"total": int(row["total"])},
                    sides={side: 1},
                    groups={"parity": side},
                    title=f"zzcase{case_id}",
                    notes={"Note": "zzcasenote"},
                    visibility=visibility,
                )
            )
            files[case_id] = {"terms.txt": row["terms"].encode()}
        assert tree.name
        assert all(path.is_file() for path in tree.files.values())
        return Reading(cases, files=files, notes=["zzreadingnote"], warnings=["zzreadingwarning"])

    def check_options(self, options):
        super().check_options(options)
        if not options.get("offset", "0").isdigit():
            raise InputError("The offset must be a number. zzbadoption")

    def read_submission(self, source, context):
        rows = read_table(source.tree(), ["answer"], context.limits, ids=context.atlas.ids)
        if any(row["answer"] == "refuse" for row in rows.values()):
            raise InputError("It asks to be refused. zzrefused")
        return {case_id: row["answer"] for case_id, row in rows.items()}

    def judge(self, submission, cases, context):
        (context.scratch / "started").touch()
        prefix = "MINRANK_LIMIT_"
        names = [name.removeprefix(prefix).lower() for name in os.environ if name.startswith(prefix)]
        limits = {name: getattr(context.limits, name) for name in names}
        for done, case in enumerate(cases, start=1):
            said = submission.get(case.id, "")
            number = int(said) + int(context.options.get("offset", 0)) if said.isdigit() else 0
            distance = abs(number - context.atlas.case(case.id).data["total"])
            yield Judgement(
                "off" if distance else "exact",
                correct=not distance,
                sides={case.groups["parity"]: Tally(right=int(not distance), total=1)},
                flags=() if said.isdigit() else ("no_number",),
                counters={"distance": distance, **limits},
                detail="zzsecretdetail",
                evidence={"said": f"zzsecretsaid {said}", "length": f"zzlength{len(said)}"},
            )
            context.progress(done)

    def tiebreak(self, totals):
        return -totals.counters.get("distance", 0)

    def metrics(self, totals):
        return {
            "distance": totals.counters.get("distance", 0) / 7,
            "counters": dict(totals.counters),
            "counts": dict(totals.counts),
            "values": dict(totals.values),
            "right": {name: tally.right for name, tally in totals.sides.items()},
        }

    def question_and_answer(self, atlas, case):
        return self._terms(atlas, case), case.data["total"]

    def controls(self, context):
        yield Control("zzcontrol", dict.fromkeys(context.atlas.ids, "3"))
        yield Control("the totals", {c.id: str(c.data["total"]) for c in context.atlas.cases()}, right=True)
        if "faulty" in context.atlas.ids:
            yield Control("zzfaultycontrol", {}, right=True)

    def audit(self, atlas):
        yield Finding.warning("first_case", "zzfinding", atlas.ids[:1])
        if "faulty" in atlas.ids:
            yield Finding.error(code="faulty_case", message="zzerror", cases=["faulty"])

    def guide(self, outline, limits):
        return [
            Paragraph(f"zzguide{outline.cases} `zzlimit{limits.submission_mb}`"),
            Table("zztable", ("zzheader", "total"), (("zzcell", "3"),)),
        ]

    def show_case(self, atlas, case, evidence, view):
        total = Listing("Total", f"zzsecrettotal{case.data['total']}")
        return [total, *(Listing(caption=name, text=text) for name, text in evidence.items())]

    def public_evidence(self, case, evidence):
        return {"length": f"{evidence['length']} zzpublic"} if evidence else {}

    def questions(self, atlas):
        rows = ({"id": case.id, "terms": self._terms(atlas, case)} for case in atlas.cases())
        yield self.questions_name, json_lines(rows)

    def example(self, atlas):
        return b"".join(json_lines({"id": case_id, "answer": "0"} for case_id in atlas.ids))

    def export(self, atlas, cases):
        rows = ({"id": case.id, "terms": self._terms(atlas, case), **case.data} for case in cases)
        yield "atlas.jsonl", json_lines(rows)

    def _terms(self, atlas, case):
        return atlas.files(case)["terms.txt"].decode()

"""`exactile report` as a user runs it."""

import json

from test_samples import TABLE, ReportTest, failing_run, finding, result


def run_of(*results):
    return {"schema": 1, "label": "casts", "results": list(results)}


class Rendering(ReportTest):
    def test_gives_the_same_files_as_the_run_did(self):
        self.exactile("verify --from float32 --to float8_e4m3fn --out run --table", TABLE, status=1)
        first = self.snapshot()
        for name in ("report.html", "junit.xml", "summary.md"):
            (self.folder / "run" / name).unlink()
        self.exactile("report run", status=1)
        self.assertEqual(self.snapshot(), first)

    def test_carries_the_replay_files_to_the_new_folder(self):
        self.exactile("verify --from float32 --to float8_e4m3fn --out run --table", TABLE, status=1)
        self.exactile("report run --out copy --label renamed --meta board=7", status=1)
        saved = json.loads((self.folder / "copy/results.json").read_text())
        self.assertEqual((saved["label"], saved["meta"]), ("renamed", {"board": "7"}))
        self.exactile("replay", f"copy/{saved['results'][0]['findings'][0]['replay']}", status=1)

    def test_a_label_need_not_be_utf8(self):
        self.save("a", run_of(result("law/a")))
        self.exactile("report a --out b --label", "caf\udce9")
        self.assertIn("caf\ufffd", (self.folder / "b/junit.xml").read_text())

    def test_merges_runs(self):
        self.save("a", run_of(result("law/a")))
        self.save("b", run_of(result("law/b", "fail")))
        self.exactile("report a b --out both", status=1)
        self.assertEqual([r["id"] for r in self.results("both")], ["law/a", "law/b"])
        self.refused("report a b --out b", "would replace one of the runs")

    def test_a_run_that_judged_nothing_could_not_check(self):
        self.assertIn("Nothing was judged", (self.render(run_of(), status=2) / "report.html").read_text())

    def test_refuses_damaged_and_newer_files(self):
        self.refused("report run", "cannot read run/results.json")
        text = (self.render(failing_run()) / "results.json").read_text()
        self.refused("report run/results.json", "give the folder")
        self.refused("report run --label x", "need --out")
        for damaged, cause in [
            (text[: len(text) // 2], "run/results.json: it is not valid JSON"),
            (text.replace('"schema": 1', '"schema": 2'), "it has schema 2"),
            (text.replace('"cases": 4096', '"cases": "many"', 1), "results[0].evidence.cases must be"),
        ]:
            (self.folder / "run/results.json").write_text(damaged)
            self.refused("report run --out new", cause)


class Baseline(ReportTest):
    def test_gates_on_what_is_new(self):
        known = result("law/known", "fail", findings=[finding()])
        self.save("old", run_of(known, result("law/a"), result("law/b", "fail")))
        self.save("better", run_of(known, result("law/a"), result("law/b")))
        self.save("shorter", run_of(known, result("law/a")))
        self.assertIn("fixed: law/b", self.exactile("report better --baseline old").stdout)
        self.assertIn("newly failing: law/b", self.exactile("report old --baseline better", status=1).stdout)
        self.assertIn("no longer covered: law/b", self.exactile("report shorter --baseline old", status=1).stdout)
        self.assertIn("**Regressed** since", (self.folder / "shorter/summary.md").read_text())
        self.assertIn("Does not conform", (self.folder / "better/summary.md").read_text())

    def test_is_never_overwritten_or_guessed(self):
        self.save("old", run_of(result("law/a")))
        self.save("new", run_of(result("law/a")))
        self.refused("report new --baseline old --out old/", "would replace the baseline")
        self.refused("report new --baseline gone", "cannot read gone/results.json")


class StoredForms(ReportTest):
    def test_the_first_release_of_schema_1_opens(self):
        text = """{"schema":1,"verdict":"does not conform","label":"t.csv","meta":{},"environment":{},"results":[
        {"id":"convert/float32/float8_e4m3fn/nearest-even","status":"fail",
         "evidence":{"kind":"exhaustive","cases":4294967296,"unspecified":0},
         "findings":[{"cause":"overflow","message":"m","count":2,"ranges":[{"first":"0x43f00000","last":"0x43f00001"}],
                      "witness":{"input":"0x43f00000  480"},"replay":"failures/7c1e.json"}],"seconds":0.02}]}"""
        page = (self.render(json.loads(text)) / "report.html").read_text()
        self.assertIn("Judged exhaustively, on 4,294,967,296 inputs.", page)
        self.assertIn("0x43f00000  480", page)

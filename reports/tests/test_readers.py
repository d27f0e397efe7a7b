"""Has outside programs read our files: a JSON Schema validator, a JUnit library and GitHub's Markdown parser."""

import json
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from test_samples import HOSTILE, TABLE, ReportTest, failing_run, optional_module
from test_support import ROOT

jsonschema = optional_module("jsonschema")
junitparser = optional_module("junitparser")


def closed(node):
    """The published schema admits members that a later release may add. Our own files must have none."""
    if "properties" in node:
        node["additionalProperties"] = False
    return node


@unittest.skipUnless(jsonschema, "needs python3-jsonschema")
class Schema(ReportTest):
    def setUp(self):
        super().setUp()
        schema = json.loads((ROOT / "docs/results.schema.json").read_text(), object_hook=closed)
        jsonschema.Draft202012Validator.check_schema(schema)
        self.validator = jsonschema.Draft202012Validator(schema)

    def test_holds_for_what_we_write(self):
        self.save("sample", failing_run())
        self.exactile("report sample --out a", status=1)
        self.exactile("verify --from float32 --to float8_e4m3fn --out b --table", TABLE, status=1)
        self.exactile("check model op/*/stray-load proof/mapping convert/int4/int8 --out c")
        for name in "abc":
            self.validator.validate(json.loads((self.folder / name / "results.json").read_text()))

    def test_refuses_what_the_reader_does(self):
        for index, change in enumerate([{"status": "fine"}, {"evidence": {"kind": "proved"}}, {"details": {"a": 1}}]):
            run = failing_run()
            run["results"][0] |= change
            self.assertFalse(self.validator.is_valid(run))
            self.save(f"run{index}", run)
            self.refused(f"report run{index}", "results[0]")


@unittest.skipUnless(junitparser, "needs python3-junitparser")
class JUnit(ReportTest):
    def test_has_the_counts_of_the_page(self):
        folder = self.render(failing_run())
        page = (folder / "report.html").read_text()
        shown = {status: int(count) for status, count in re.findall(r'data-status="([a-z-]+)"><b>(\d+)', page)}
        self.assertEqual(len(shown), 9)
        expected = (
            sum(shown.values()),
            shown["fail"] + shown["crash"] + shown["timeout"],
            shown["unknown"],
            shown["waived"] + shown["unsupported"] + shown["not-run"],
        )
        suites = junitparser.JUnitXml.fromfile(str(folder / "junit.xml"))
        self.assertEqual((suites.tests, suites.failures, suites.errors, suites.skipped), expected)
        suites.update_statistics()  # counts the cases afresh
        self.assertEqual((suites.tests, suites.failures, suites.errors, suites.skipped), expected)

    def test_keeps_text_as_text(self):
        (suite,) = junitparser.JUnitXml.fromfile(str(self.render(failing_run(HOSTILE)) / "junit.xml"))
        cases = {case.name: case for case in suite}
        self.assertEqual(suite.name, HOSTILE.replace("\n", " "))
        self.assertIn(HOSTILE, cases["convert/float16/int8/up"].result[0].text)
        self.assertIn(HOSTILE, cases["op/divide/subject"].system_out)
        self.assertIn(
            "exactile replay failures/7c1e.json", cases["convert/float32/bfloat16/nearest-even"].result[0].text
        )


@unittest.skipUnless(shutil.which("cmark-gfm"), "needs cmark-gfm")
class Markdown(ReportTest):
    def summary(self, name, text):
        self.save(name, failing_run(text))
        self.save(f"{name}-before", {"schema": 1, "label": text, "results": []})
        self.exactile(f"report {name} --baseline {name}-before", status=1)
        command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", self.folder / name / "summary.md"]
        return ElementTree.fromstring(f"<div>{subprocess.check_output(command, text=True)}</div>")

    def test_keeps_text_as_text(self):
        plain, hostile = self.summary("plain", "a"), self.summary("hostile", HOSTILE)
        self.assertEqual([node.tag for node in hostile.iter()], [node.tag for node in plain.iter()])
        self.assertEqual(hostile.findtext("h3/code"), HOSTILE.replace("\n", " "))
        self.assertEqual(hostile.findtext("table/tbody/tr/td"), "2")

import json
import subprocess
import sys

from test_support import ROOT, PackageTest

# Makes NumPy's entry go from float64 through float32, as several libraries do.
SPOILED = """
import libraries, audit, sys
libraries.astype = lambda to: lambda x: x.astype("float32").astype(to)
sys.exit(audit.main())
"""


class Audit(PackageTest):
    def audit(self, *program, status):
        done = subprocess.run(
            [sys.executable, "-B", *program, "numpy", "--sweep-seconds", "0", "--out", self.folder],
            cwd=ROOT / "examples/audit",
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return (self.folder / "comparison.md").read_text()

    def test_it_says_what_was_sampled(self):
        table = self.audit("audit.py", status=0)
        self.assertIn("| float16 | float32 | ok |\n", table)
        self.assertIn("| float32 | float16 | ok (sampled) |\n", table)

    def test_it_finds_a_departure_that_it_was_not_told_of(self):
        self.assertIn("| float64 | float16 | **double-rounding** (sampled) |", self.audit("-c", SPOILED, status=1))
        results = json.loads((self.folder / "results.json").read_text())["results"]
        self.assertEqual([result["status"] for result in results].count("fail"), 1)

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


class CommandTest(unittest.TestCase):
    """Runs the binary that $EXACTILE names, in an empty folder."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def exactile(self, words, *more, status=0):
        command = [os.environ["EXACTILE"], *words.split(), *map(str, more)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def refused(self, words, cause):
        """Bad input gives status 2, names its cause, and changes no file."""
        before = self.snapshot()
        self.assertIn(cause, self.exactile(words, status=2).stderr)
        self.assertEqual(self.snapshot(), before)

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def results(self, folder):
        return json.loads((self.folder / folder / "results.json").read_text())["results"]

    def causes(self, folder="r"):
        return {finding["cause"] for result in self.results(folder) for finding in result["findings"]}

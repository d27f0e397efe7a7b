import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = Path(os.environ["EXACTILE_BUILD"])
JOBS = len(os.sched_getaffinity(0))


class OutsideTest(unittest.TestCase):
    """Works as a user would, in an empty folder that the tests of one class share."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    @classmethod
    def command(cls, *words, status=0, **options):
        options = {"cwd": cls.folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        done = subprocess.run(list(map(str, words)), text=True, check=False, **options)
        if done.returncode != status:
            raise AssertionError(f"{done.args} gave status {done.returncode}\n{done.stdout}")
        return done.stdout

    def build_example(self, source, name, *options):
        """Copies a project out of the tree, builds it and runs its tests. Returns its build folder."""
        build = shutil.copytree(source, self.folder / name) / "build"
        self.command("cmake", "-G", "Ninja", "-S", build.parent, "-B", build, *options)
        self.command("cmake", "--build", build, "--parallel", JOBS)
        self.command("ctest", "--test-dir", build, "--output-on-failure", "--no-tests=error")
        return build

    def assert_does_the_main_job(self, exactile):
        """Passes a right cast, names the fault of a wrong one, and proves a planner with its own Z3."""
        cast = ["--from", "float32", "--to", "float8_e4m3fn"]
        self.assertIn("PASS", self.command(exactile, "check", *cast))
        (self.folder / "cast.csv").write_text(self.command(exactile, "table", *cast, "--round", "toward-zero"))
        verdict = self.command(exactile, "verify", *cast, "--table", "cast.csv", "--out", "report", status=1)
        self.assertIn("truncation", verdict)
        self.assertIn("truncation", (self.folder / "report/report.html").read_text())
        self.assertIn("PASS", self.command(exactile, "prove", "decompress_int4/balanced"))

    def assert_stands_alone(self, prefix, checkout=ROOT):
        libraries = self.command("ldd", prefix / "bin/exactile")
        self.assertIn(f"=> {prefix}/", libraries)
        self.assertNotIn(str(checkout), libraries)
        for file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(checkout), file.read_text(), file)

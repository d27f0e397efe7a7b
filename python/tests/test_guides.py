"""Follows each guide in an empty folder, and holds it to the output that it shows.

A block whose first line is a comment with a file's name is saved. In a `console` block, each `$` line is run, and the
lines under it must appear in its output, with `...` standing for anything. Other `python` blocks are run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from test_support import ROOT, PackageTest


class Guides(PackageTest):
    def shell(self, command, shown=()):
        folders = [Path(os.environ["EXACTILE"]).parent, Path(sys.executable).parent, os.environ["PATH"]]
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env={**os.environ, "PATH": os.pathsep.join(map(str, folders)), "CPATH": str(ROOT / "properties/judge")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        context = f"$ {command}\n{done.stdout}"
        self.assertEqual(done.returncode, int(any(line.startswith("FAIL") for line in shown)), context)
        for line in shown:
            self.assertRegex(done.stdout, ".*".join(map(re.escape, line.split("..."))), context)

    def follow(self, page):
        ran = 0
        program = ""
        for language, text in re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S):
            if named := re.match(r"(?://|#) (\w+\.\w+)\n", text):
                (self.folder / named[1]).write_text(text)
            elif language == "python":
                program += text
            elif language == "console":
                for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
                    command, *shown = step.splitlines()
                    self.shell(command, shown)
                    ran += 1
        if program:
            (self.folder / "page.py").write_text(program)
            self.shell("python page.py")
        self.assertTrue(ran or program)

    def test_for_kernel_engineers(self):
        self.follow("guide-kernels.md")

    def test_for_library_maintainers(self):
        self.follow("guide-libraries.md")

    def test_for_silicon_test_engineers(self):
        self.follow("guide-silicon.md")

    def test_the_python_page(self):
        self.follow("python.md")

"""`cmake --install` from this build, used from outside the tree."""

import os

from test_support import BUILD, OutsideTest


class Install(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.command("cmake", "--install", BUILD, "--prefix", cls.folder / "first place")
        cls.prefix = (cls.folder / "first place").rename(cls.folder / "prefix")
        cls.examples = cls.prefix / "share/doc/exactile/examples"
        cls.found_there = f"-DCMAKE_PREFIX_PATH={cls.prefix}"

    def test_the_command_runs_after_a_move(self):
        self.assert_stands_alone(self.prefix)
        self.assert_does_the_main_job(self.prefix / "bin/exactile")

    def test_a_googletest_project_needs_neither_z3_nor_rapidcheck(self):
        hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("rapidcheck", "CLI11")]
        build = self.build_example(self.examples / "googletest", "googletest", self.found_there, *hidden)
        links = self.command("ninja", "-C", build, "-t", "commands")
        self.assertIn("libexactile_simulator.a", links)
        self.assertNotRegex(links, "libz3|rapidcheck")
        failure = self.command(build / "casts_test", "--gtest_also_run_disabled_tests", status=1)
        self.assertRegex(failure, r"truncation: .*\n +input +0x")

    def test_a_project_adds_an_op_of_its_own(self):
        build = self.build_example(self.examples / "own_op", "own_op", self.found_there)
        entries = self.command("ctest", "--test-dir", build, "--show-only")
        for kind in ("op/residual_add/balanced", "law/residual_add/commutes", "proof/residual_add/balanced"):
            self.assertIn(kind, entries)
        self.assertIn("residual_add", (build / "residual_add-report/report.html").read_text())

        self.command("cmake", build, "-DCMAKE_CXX_FLAGS=-DGRAIN=1 " + os.environ["CXXFLAGS"])
        self.command("cmake", "--build", build)
        self.assertIn("refuted", self.command(build / "my_ops", "prove", "residual_add", status=1))
        self.assertIn("misaligned", self.command(build / "my_ops", "check", "op/residual_add/balanced", status=1))

    def test_an_unknown_component_is_named(self):
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nfind_package(exactile REQUIRED COMPONENTS jugde)"
        )
        self.assertIn("no component 'jugde'", self.command("cmake", "-B", "unknown", self.found_there, status=1))

"""Each way to get Exactile, from a clone of the last commit that is gone by the time that it is used.

Each builds from source, so ccache helps: set CMAKE_CXX_COMPILER_LAUNCHER. pip needs its index.
"""

import os
import shutil
import sys
import tempfile

from test_support import JOBS, ROOT, OutsideTest

PYTHON_JOB = """
import numpy as np, exactile
assert exactile.convert(np.float32([1.1, 1e9]), "float8_e4m3fn", saturate=True).tolist() == [1.125, 448]
assert exactile.ops.broadcast_inner(np.float32([2, 6]), np.float32([2])).tolist() == [1, 3]
exactile.assert_conforms(lambda x: x.astype(np.float16), "float32", "float16")
print(exactile.check(lambda x: x.astype(np.float32).astype(np.float16), "float64", "float16"))
"""
TYPED_JOB = "import exactile\nok: int = exactile.check(abs, 'f32', 'f32').id\n"


class Packages(OutsideTest):
    def setUp(self):
        self.checkout = self.folder / "checkout"
        self.command("git", "clone", "--quiet", ROOT, self.checkout)
        self.addCleanup(shutil.rmtree, self.checkout, ignore_errors=True)
        self.command("git", "checkout", "--quiet", "-B", "main", cwd=self.checkout)
        self.environment = {**os.environ, "CCACHE_BASEDIR": tempfile.gettempdir(), "CCACHE_NOHASHDIR": "1"}

    def new_venv(self, name):
        self.command(sys.executable, "-m", "venv", name)
        return self.folder / name / "bin"

    def assert_python_works(self, venv):
        shutil.rmtree(self.checkout)
        self.assertIn("double-rounding", self.command(venv / "python", "-c", PYTHON_JOB))
        self.assert_stands_alone(next(venv.parent.glob("lib/*/site-packages/exactile")))
        self.assert_does_the_main_job(venv / "exactile")

    def test_the_deb_and_the_install(self):
        (self.checkout / "build").mkdir()
        (self.checkout / "build/z3").symlink_to((ROOT / "build/z3").resolve())
        there = {"cwd": self.checkout, "env": self.environment}
        self.command("cmake", "--preset", "release", "-DEXACTILE_TESTS=OFF", "-DEXACTILE_BENCHMARKS=OFF", **there)
        self.command("cmake", "--build", "build/release", "--parallel", JOBS, **there)
        self.command("cmake", "--install", "build/release", "--prefix", self.folder / "installed", **there)
        self.command("cpack", "--config", "build/release/CPackConfig.cmake", "-B", self.folder, **there)
        shutil.rmtree(self.checkout)

        (deb,) = self.folder.glob("exactile_*.deb")
        self.assertIn("libhwy1", self.command("dpkg-deb", "--field", deb, "Depends"))
        self.command("dpkg-deb", "--extract", deb, "unpacked")
        for prefix in (self.folder / "installed", self.folder / "unpacked/usr"):
            self.assert_stands_alone(prefix, self.checkout)
            self.assert_does_the_main_job(prefix / "bin/exactile")
        for example in ("googletest", "own_op"):
            self.build_example(
                prefix / "share/doc/exactile/examples" / example, example, f"-DCMAKE_PREFIX_PATH={prefix}"
            )

    def test_the_wheel(self):
        venv = self.new_venv("wheel")
        self.command(venv / "pip", "wheel", "--no-deps", self.checkout, env=self.environment)
        self.command(venv / "pip", "install", "mypy", *self.folder.glob("exactile-*.whl"))
        self.assert_python_works(venv)
        complaint = self.command(venv / "mypy", "--strict", "-c", TYPED_JOB, status=1)
        self.assertRegex(complaint, 'has type "str", variable has type "int".*\nFound 1 error')

    def test_pip_from_a_git_url(self):
        venv = self.new_venv("git")
        self.command(venv / "pip", "install", f"git+{self.checkout.as_uri()}", env=self.environment)
        self.assert_python_works(venv)

    def test_fetch_content_needs_neither_z3_nor_rapidcheck(self):
        options = [f"-DEXACTILE_GIT_URL={self.checkout.as_uri()}", "-DCMAKE_DISABLE_FIND_PACKAGE_rapidcheck=ON"]
        build = self.build_example(ROOT / "examples/googletest", "fetched", *options)
        self.assertNotIn("Z3_LIBRARY", (build / "CMakeCache.txt").read_text())

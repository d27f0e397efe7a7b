import os
import shlex
import subprocess
import sys
from pathlib import Path

from test_support import ROOT, CommandTest

HERE = Path(__file__).parent


class Subjects(CommandTest):
    def check(self, what, library, symbol, status=0):
        path = Path(os.environ["EXACTILE_BUILD"]) / f"examples/lib{library}.so"
        if not path.exists():
            self.skipTest(f"{library} was not built, for want of its headers")
        self.exactile(f"check {what} --symbol {symbol} --out r --library", path, status=status)
        return self.results("r")[0]

    def test_eigen(self):
        self.check("--from float32 --to float16", "eigen_casts", "to_half")
        self.check("--from float16 --to float32", "eigen_casts", "from_half")
        self.check("--from float32 --to bfloat16", "eigen_casts", "to_bfloat16")

    def test_eigen_goes_from_double_through_float(self):
        result = self.check("--from float64 --to float16", "eigen_casts", "double_to_half", 1)
        self.assertEqual(self.causes(), {"double-rounding"})
        self.assertIn("first to float32", result["details"]["summary"])

    def test_highway_truncates_bfloat16(self):
        if os.environ["HIGHWAY_VERSION"] != "1.0.3":
            self.skipTest("this is known of Highway 1.0.3")
        result = self.check("--from float32 --to bfloat16", "highway_casts", "to_bfloat16", 1)
        self.assertEqual(result["findings"][0]["cause"], "truncation")

    def test_cuda_on_the_host(self):
        for target, symbol in (("float8_e4m3fn", "to_e4m3"), ("float8_e5m2", "to_e5m2")):
            self.check(f"--from float32 --to {target}", "cuda_host_casts", symbol)
            result = self.check(f"--from float32 --to {target}", "cuda_host_casts", f"{symbol}_satfinite", 1)
            self.assertEqual(self.causes(), {"overflow"})
            self.assertIn("cuda-satfinite", result["details"]["matches profiles"])

    def test_numpy_as_a_command(self):
        command = shlex.join([sys.executable, str(HERE / "numpy_cast.py")])
        self.exactile("check --from float32 --to float16 --command", command)

    def test_an_op(self):
        result = self.check("broadcast_inner", "broadcast_op", "divide")
        self.assertIn("declined", result["evidence"]["unverified"][0])
        result = self.check("broadcast_inner operation=divide", "broadcast_op", "multiply_by_reciprocal", 1)
        self.assertEqual(result["findings"][0]["cause"], "inexact-division")
        self.exactile("replay r", status=1)
        library = Path(os.environ["EXACTILE_BUILD"]) / "examples/libbroadcast_op.so"
        self.exactile("replay r --symbol divide --library", library)

    def test_the_op_header_is_plain_c(self):
        header = ROOT / "properties/judge/exactile_op.h"
        subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", "-xc", header], check=True)

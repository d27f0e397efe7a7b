"""The GPU example compiles, and its host symbols conform. Its GPU symbols are judged only where there is a GPU."""

import os
import shutil
import unittest

from test_support import ROOT, OutsideTest

SATURATING = ("float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn")


@unittest.skipUnless(shutil.which("nvcc"), "nvcc is not installed")
class GpuExample(OutsideTest):
    def judge(self, side, architecture, *options):
        source = ROOT / "examples/gpu/cuda_casts.cu"
        self.command("nvcc", "-O2", f"-arch={architecture}", "-shared", "-Xcompiler", "-fPIC", source, "-o", "casts.so")
        for target in ("float16", "bfloat16", *SATURATING):
            profile = ["--profile", "cuda-satfinite"] if target in SATURATING else []
            subject = ["--library", "./casts.so", "--symbol", f"{side}_{target}"]
            cast = ["--from", "float32", "--to", target, *profile]
            self.assertIn("PASS", self.command(os.environ["EXACTILE"], "check", *cast, *subject, *options))

    def test_on_the_host(self):
        self.judge("host", "sm_90")

    @unittest.skipUnless(shutil.which("nvidia-smi"), "there is no GPU")
    def test_on_the_gpu(self):
        self.judge("gpu", "native", "--exhaustive")

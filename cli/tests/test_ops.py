import json

import numpy as np
from test_support import CommandTest

SCATTER = "run quant_update_scatter var=var.npy indices=indices.npy updates=updates.npy scales=scales.npy --out r"
ENGINES = ("reference", "simulator", "native")


class OpTest(CommandTest):
    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def expect(self, words, expected, planners=("balanced", "published")):
        for engine in ENGINES:
            for planner in planners:
                self.exactile(f"{words} --engine {engine} --planner {planner}")
                np.testing.assert_array_equal(np.load(self.folder / "r/out.npy"), expected, strict=True)


class Run(OpTest):
    def test_decompress_matches_numpy(self):
        rng = np.random.default_rng(1)
        packed = rng.integers(-(2**15), 2**15, (6, 10, 3), np.int16)
        scale, bias = rng.standard_normal((2, 6, 10, 1)).astype(np.float16)
        self.save(packed=packed, scale=scale, bias=bias)
        codes = (packed.view(np.uint16).reshape(-1, 1, 4) >> np.arange(0, 16, 4).reshape(4, 1)) & 15
        expected = (codes.reshape(6, 10, 12).astype(np.float16) * scale + bias).reshape(6, 120)
        self.expect("run decompress_int4 packed=packed.npy scale=scale.npy bias=bias.npy --out r", expected)

    def test_a_dropped_tail_is_refused_or_found(self):
        self.save(packed=np.ones((1, 1, 6), np.int16), scale=np.ones((1, 1, 1), np.float16))
        words = "run decompress_int4 packed=packed.npy scale=scale.npy bias=scale.npy --out r"
        for engine in ENGINES:
            self.refused(f"{words} --engine {engine}", "not a multiple of 4")
        self.refused(f"{words} --planner published", "has no tail")
        self.exactile(f"{words} --planner published --engine simulator", status=1)
        (finding,) = self.results("r")[0]["findings"]
        self.assertEqual(finding["cause"], "never-written")
        self.exactile("replay", "r/" + finding["replay"], status=1)

    def test_broadcast_matches_numpy(self):
        rng = np.random.default_rng(2)
        for dtype in (np.float32, np.float16):
            data, b = rng.standard_normal((2, 42, 3)).astype(dtype), rng.standard_normal((2, 1, 3)).astype(dtype)
            self.save(data=data, b=b)
            words = "run broadcast_inner data=data.npy b=b.npy --out r"
            self.expect(f"{words} slices=2 operation=subtract in_place=true", data - b, ["balanced"])
            (self.folder / "rows.csv").write_text("My rows\r\nk;L\r\n42;3\r\n\r\n42;3\r\n")
            self.expect(f"{words} worklist=rows.csv", data / b)
            self.refused(f"{words} slices=4", "divide the 6 elements of b")
            self.refused(f"{words} colour=red", "unknown key 'colour'")

    def scatter_inputs(self):
        rng = np.random.default_rng(3)
        var = rng.integers(-128, 128, (3, 2, 9, 5), np.int8)
        updates = (rng.standard_normal((2, 2, 4, 5)) * 90).astype(np.float16)
        scales = rng.uniform(0.5, 2, 5).astype(np.float32)
        self.save(var=var, updates=updates, scales=scales, indices=np.array([[2, 5], [2, 1]]))
        return var, np.clip(np.rint(updates / scales), -128, 127)

    def test_scatter_matches_numpy_and_leaves_a_trace(self):
        var, quantized = self.scatter_inputs()
        var[2, :, 5:9], var[2, :, 1:5] = quantized
        self.expect(SCATTER, var)
        (self.folder / "small.toml").write_text("family = 'ascend'\ncores = 2\nmemory = 1024\n")
        self.exactile(f"{SCATTER} --engine simulator --machine small.toml")
        events = json.loads((self.folder / "r/trace.json").read_text())["traceEvents"]
        self.assertEqual({event["name"] for event in events if event["ph"] == "X"}, {"load", "vector", "store"})

    def test_scatter_names_a_bad_index(self):
        self.scatter_inputs()
        causes = {"indices[1] is position 6": [0, 6], "indices[0] is position -1": [-1, 0]}
        causes |= {"indices[1] names batch 3": [[0, 0], [3, 0]], "indices[0] and indices[1] overlap": [[1, 3], [1, 0]]}
        for cause, indices in causes.items():
            self.save(indices=np.array(indices))
            for engine in ENGINES:
                self.refused(f"{SCATTER} --engine {engine}", cause)


class Plan(OpTest):
    def plan(self, words, case):
        (self.folder / "case.json").write_text(json.dumps(case))
        return json.loads(self.exactile(f"plan {words} case.json").stdout)

    def test_decompress_splits(self):
        case = {"packed": [1, 5, 4], "scale": [1, 5, 1], "bias": [1, 5, 1], "cores": 1}
        for planner, sizes in {"published": [0, 0, 0, 0, 0, 20], "balanced": [0, 4, 4, 4, 4, 4]}.items():
            (tile,) = self.plan(f"decompress_int4 --planner {planner}", case)["tiles"]
            self.assertEqual([end - begin for begin, end in tile["workers"]], sizes)

    def test_scatter_has_twelve_rules(self):
        case = {
            "var": [1, 4096, 128],
            "indices": [1, 2],
            "updates": [1, 1024, 128],
            "scales": [128],
            "zero_points": [128],
        }
        plan = self.plan("quant_update_scatter --planner published", case)
        self.assertEqual((plan["mode"], plan["tiling_key"], plan["data"][9]), (3, 18, 39168))
        breaches = [
            {"var": [4096, 128]},
            {"scales": [0]},
            {"updates.format": "f32"},
            {"var": [4, 128], "updates": [1, 128]},
            {"reduce": "add"},
            {"axis": 0},
            {"quant_axis": 1},
            {"round_mode": "round"},
            {"scales": [64]},
            {"zero_points": [64]},
            {"updates": [1, 5000, 128]},
            {"indices": [1, 3]},
        ]
        for rule, breach in enumerate(breaches, 1):
            (self.folder / "case.json").write_text(json.dumps(case | breach))
            self.refused("plan quant_update_scatter case.json", f"rule {rule}:")

    def test_a_format_is_read_however_its_key_is_spelt(self):
        case = {"var": [1, 8, 4], "indices": [1], "updates": [1, 2, 4], "scales": [4], "zero-points": [4]}
        (self.folder / "case.json").write_text(json.dumps(case | {"zero-points.format": "float64"}))
        self.refused("plan quant_update_scatter case.json", "rule 3:")

    def test_a_huge_shape_needs_no_memory(self):
        shape = [2**20, 2**18, 1024]
        case = {"var": shape, "indices": [2**20], "updates": shape, "scales": [1024]}
        self.assertEqual(self.plan("quant_update_scatter", case)["cores"], 64)


class Prove(CommandTest):
    def test_a_known_flaw_is_simulated_exported_and_replayed(self):
        self.exactile("prove broadcast_inner/published/workers --export smt --out r")
        (result,) = self.results("r")
        self.assertEqual((result["status"], result["evidence"]["kind"]), ("expected-finding", "proved"))
        (finding,) = result["findings"]
        self.assertIn("out-of-bounds-read", finding["witness"]["simulator"])
        self.exactile("replay", "r/" + finding["replay"], status=1)
        scripts = [path.read_text() for path in (self.folder / "smt").rglob("*.smt2")]
        self.assertTrue(
            any(":status sat" in text for text in scripts) and any(":status unsat" in text for text in scripts)
        )

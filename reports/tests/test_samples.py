"""Invented runs that have something for every part of a report, and the base of the tests that render them."""

import importlib
import json

from test_support import ROOT, CommandTest

TABLE = ROOT / "properties/recorded/onnxruntime-nosaturate.float8_e4m3fn.csv"

HOSTILE = "</script></pre><img src=x onerror=alert(1)>]]><!-- \"'&amp; {{label}} `` [a](//b) @me **c** |\n# d"


def optional_module(name):
    """None if it is not installed, so that the tests that need it show as skipped."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return None


def result(name, status="pass", kind="sampled", **more):
    evidence = {"kind": kind, "cases": 0 if status == "not-run" else 4096, **more.pop("evidence", {})}
    return {"id": name, "status": status, "evidence": evidence, "findings": [], **more}


def finding(cause="truncation", **more):
    """float32 1.01171875 lies halfway between the bfloat16 values 1.0078125 and 1.015625."""
    codes = {"input": "0x3f818000", "expected": "0x3f82", "actual": "0x3f81", "inner": "0x3f81", "outer": "0x3f82"}
    values = {"0x3f818000": "1.01171875", "0x3f82": "1.015625", "0x3f81": "1.0078125"}
    return {
        "cause": cause,
        "message": "drops the low bits: 0x3f818000 (1.01171875) gives 0x3f81, not 0x3f82",
        "count": 2048,
        "ranges": [{"first": "0x3f818000", "last": "0x3f81ffff"}],
        "witness": {name: f"{codes[name]}  {values[codes[name]]}" for name in ("input", "expected", "actual")},
        "replay": "failures/7c1e.json",
        "codes": {"from": "float32", "to": "bfloat16", **codes, "values": {k: values[v] for k, v in codes.items()}},
        "binades": [{"negative": sign, "binade": b, "count": 50 + b} for b in range(-20, 40) for sign in (False, True)],
        "lanes": [256 * (lane % 8 == 7) for lane in range(64)],
        **more,
    }


def launch(planner, busy, text):
    return {
        "planner": planner,
        "machine": text,
        "machine_cores": 8,
        "memory": 4096,
        "cycles": max(busy),
        "agents": [text, "vector pipe"],
        "work": [{"cores": 4, "busy_cycles": busy}],
        "buffers": [{"name": text, "bytes": 1024}],
        "timeline": [{"agent": agent, "name": text, "start": 0, "cycles": busy[agent]} for agent in (0, 1)],
        "timeline_cycles": max(busy),
    }


def failing_run(text=None):
    """Has every status and every record. `text` goes wherever a user's can."""

    def say(usual):
        return text or usual

    pair = "convert/float32/bfloat16"
    coverage = [
        {"seconds": s, "cases": 100 * s, "features": f} for s, f in ((0, 9), (1, 30), (4, 41), (20, 44), (60, 44))
    ]
    fault = {"kind": say("R1"), "tier": say("default"), "cases": 12}
    results = [
        result(f"{pair}/nearest-even", "fail", "exhaustive", subject=say("libcast.so"), findings=[finding()]),
        result(f"{pair}/up", "waived", findings=[finding("ties-away", waiver=say("erratum-12"))]),
        result(f"{pair}/down", "not-run"),
        result("convert/float32/float16/up/pytorch", kind="exhaustive", subject=say("libcast.so")),
        result("convert/float16/float32/up", evidence={"seed": 7}),
        result("convert/float16/float32/down", "not-run"),
        result(
            "convert/float16/int8/up", "crash", findings=[{"cause": "crash", "message": say("SIGSEGV on 17 inputs")}]
        ),
        result("convert/float32/int8/up", "timeout", findings=[{"cause": say("timeout"), "message": "hangs"}]),
        result("convert/int8/float16/up", "unsupported"),
        result(
            "op/divide/subject",
            description=say("The kernel gives the reference's bits."),
            source=say("IEEE 754"),
            evidence={
                "tolerance": say("within 1 ulp"),
                "unverified": [say("NaN")],
                "assumptions": [say("No flushing")],
            },
        ),
        result(
            "op/divide/uneven", simulations=[launch("published", [90, 30], say("a")), launch("balanced", [40, 40], "b")]
        ),
        result("law/divide/by-one", description="Dividing by one changes nothing.", source="IEEE 754"),
        result(
            "proof/divide/tiles", kind="proved", details={"claims": say("no overflow"), "solver effort": "9 queries"}
        ),
        result("proof/divide/workers", "unknown", "proved", details={"unknown": say("out of steps")}),
        result(
            "proof/divide/tail",
            "expected-finding",
            "proved",
            details={"claims": "no overflow; the tail is written", "documented finding": say("The tail is dropped.")},
            findings=[
                {"cause": "refuted", "message": "it is false that the tail is written", "witness": {say("n"): "5"}}
            ],
        ),
        result("fuzz/divide", campaign={"corpus": 31, "coverage": coverage, "never_reached": [say("empty tile")]}),
        result("fault/truncates", seeded_fault={**fault, "caught_by": say("a tie"), "typical_test_catches": True}),
        result("fault/late-carry", "fail", seeded_fault=fault),
        result(f"{say('thermal')}/{say('soak')}"),
    ]
    waiver = {"id": say("erratum-12"), "reason": say("Fixed in the next stepping"), "expires": "2030-01-01"}
    return {
        "schema": 1,
        "label": say("Sample casts"),
        "meta": {say("firmware"): say("2.4")},
        "environment": {
            "command": say("exactile check"),
            "commit": say("0123456789ab"),
            "started": say("2030-01-01T00:00Z"),
        },
        "input_hashes": {say("dump.bin"): "xxh3-128:00112233445566778899aabbccddeeff"},
        "waivers": [{**waiver, "scope": say("ties-away, rounding up"), "state": "used"}],
        "results": results,
    }


class ReportTest(CommandTest):
    def save(self, name, run):
        (self.folder / name).mkdir()
        (self.folder / name / "results.json").write_text(json.dumps(run))

    def render(self, run, status=1):
        """The folder of the run's reports."""
        self.save("run", run)
        self.exactile("report run", status=status)
        return self.folder / "run"

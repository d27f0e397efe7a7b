import json
import os
import random
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time

from test_support import ROOT, CommandTest

E4M3 = "--from float32 --to float8_e4m3fn"
# An op or a tiler that declines whatever has an element.
ONLY_EMPTY = """import json, sys
case = json.loads(sys.stdin.buffer.readline())
if case.get("elements") or any(output["bytes"] for output in case.get("outputs", [])):
    sys.exit(77)
print(end="" if "op" in case else '{"cores": []}')
"""


class CampaignTest(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copy(os.environ["SUBJECTS"], self.folder / "mine.so")

    def start(self, words, **options):
        command = [os.environ["EXACTILE"], *words.split()]
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, **options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def cases(self, folder="r"):
        return sum(result["evidence"]["cases"] for result in self.results(folder))

    def wait_for_cases(self):
        while not (self.folder / "r/results.json").exists():
            time.sleep(0.05)


class Campaigns(CampaignTest):
    def test_our_kernels_resume_and_merge(self):
        self.exactile("fuzz --time 600 --cases 1500 --shard 0/2 --out a")
        self.assertEqual(self.cases("a"), 1500)
        self.exactile("fuzz --time 600 --cases 100 --shard 0/2 --out a")
        self.assertEqual(self.cases("a"), 1600)
        self.refused("fuzz --time 1 --shard 1/2 --out a", "each shard needs a folder of its own")
        self.refused("fuzz --time 1 --shard 0/2 --seed 2 --out a", "another subject, pattern, machine or seed")
        self.refused("report a --out all", "shard 1/2 of 'Fuzz campaign' is missing")
        self.exactile("fuzz --time 600 --cases 200 --shard 1/2 --out b")
        self.refused("report a a b --out all", "doubled")
        self.exactile("report a b --out all")
        self.assertEqual(self.cases("all"), 1800)

    def test_every_op_is_a_target(self):
        self.exactile("fuzz --time 600 --cases 1 --out r")
        listed = self.exactile("list ops").stdout.splitlines()[1:]
        due = {f"fuzz/op/{line.split()[0]}/balanced" for line in listed if line[2] != " "}
        self.assertLessEqual(due, {result["id"] for result in self.results("r")})

    def test_findings_are_grouped_shrunk_and_replayable(self):
        self.exactile(f"fuzz {E4M3} --library mine.so --symbol two_faults --time 600 --cases 600 --out r", status=1)
        self.assertEqual(self.causes(), {"ties-away", "subnormals-flushed"})
        for file in (self.folder / "r/failures").iterdir():
            self.assertEqual(len(json.loads(file.read_text())["inputs"]), 1)
        self.exactile("replay r", status=1)
        self.exactile("replay r --library mine.so --symbol sound")

    def test_a_rebuilt_subject_goes_on_without_its_mended_findings(self):
        words = f"fuzz {E4M3} --library mine.so --symbol two_faults --time 600 --cases 100 --out r"
        self.exactile(words, status=1)
        saved = set((self.folder / "r/failures").iterdir())
        source = '#include "properties/tests/e4m3fn.hpp"\nextern "C" void two_faults(unsigned* in, char* out, long n) {'
        source += "while (n-- > 0) out[n] = exactile::to_e4m3fn(in[n], {.flushes = true}); }"
        compiler = ["c++", "-std=c++20", "-shared", "-fPIC", f"-I{ROOT}", "-xc++", "-", "-o", self.folder / "mine.so"]
        subprocess.run(compiler, input=source, text=True, check=True)
        self.exactile(words, status=1)
        self.assertEqual((self.causes(), self.cases()), ({"subnormals-flushed"}, 200))
        self.assertEqual(self.results("r")[0]["evidence"]["unspecified"], 100)
        self.assertLessEqual(saved, set((self.folder / "r/failures").iterdir()))

    def test_a_new_build_does_not_pass_on_the_cases_of_the_old(self):
        words = f"fuzz {E4M3} --library mine.so --symbol sound --out r"
        self.exactile(f"{words} --time 600 --cases 20")
        with (self.folder / "mine.so").open("ab") as library:
            library.write(b"rebuilt")
        self.exactile(f"{words} --time 1e-9", status=2)
        self.exactile(f"{words} --time 600 --cases 20")

    def test_another_command_does_not_replace_its_findings(self):
        self.exactile(f"fuzz {E4M3} --library mine.so --symbol two_faults --time 600 --cases 100 --out r", status=1)
        self.exactile("check convert/int8/int4 --out other")
        for words in ("replay r", "check convert/int8/int4", "report other"):
            self.refused(f"{words} --out r", "would replace a campaign's results")
        self.exactile("report r --label night --out r", status=1)

    def test_empty_cases_alone_are_no_pass(self):
        only_empty = shlex.join([sys.executable, "-S", "-c", ONLY_EMPTY])
        self.exactile("fuzz broadcast_inner --time 600 --cases 40 --out op --command", only_empty, status=2)
        self.exactile("fuzz --time 600 --cases 40 --out tiler --tiler", only_empty, status=2)

    def test_a_subject_that_crashes_is_not_the_end(self):
        self.exactile(
            "fuzz decompress_int4 --library mine.so --symbol op_overruns --time 600 --cases 50 --out r", status=1
        )
        self.assertEqual((self.causes(), self.cases()), ({"out-of-bounds"}, 50))

    def test_a_worker_that_dies_or_hangs_is_a_finding(self):
        campaign = self.start("fuzz convert --time 600 --jobs 1 --timeout 2 --out r")
        self.wait_for_cases()
        for fate, cause in ((signal.SIGSEGV, "crash"), (signal.SIGSTOP, "timeout")):
            subprocess.run(["pkill", f"-{int(fate)}", "-P", str(campaign.pid)], check=True)
            self.assertIn(f"FOUND fuzz/convert {cause}", campaign.stdout.readline())
        self.assertIn("another campaign", self.exactile("fuzz convert --time 1 --out r", status=2).stderr)
        campaign.terminate()
        self.assertEqual(campaign.wait(), 1)
        self.assertEqual(self.causes(), {"crash", "timeout"})

    def test_a_full_disk_loses_nothing(self):
        words = f"fuzz {E4M3} --library mine.so --symbol two_faults --time 600 --cases 600 --out r"
        self.exactile(words, status=1)
        before = self.snapshot()

        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        full = self.start(words, preexec_fn=fill_the_disk, stderr=subprocess.PIPE)
        self.assertIn("cannot write", full.stderr.read())
        self.assertEqual(self.snapshot(), before)

    def test_refusals(self):
        self.refused("fuzz nothing --time 1 --out r", "selects nothing")
        self.refused("fuzz --time 0 --out r", "--time")
        self.refused("fuzz convert --time 1 --timeout 0 --out r", "--timeout must be above 0")
        self.refused("fuzz --time 1 --shard 2/2 --out r", "--shard takes I/N")
        self.refused(f"fuzz {E4M3} --library mine.so --symbol none --time 1 --out r", "undefined symbol")
        self.exactile("check convert/int8/int4 --out r")
        self.refused("fuzz --time 1 --out r", "other than a campaign")


class Kills(CampaignTest):
    kills = int(os.environ.get("KILLS", "3"))

    def test_none_loses_a_reported_finding_or_the_corpus(self):
        chance = random.Random(1)
        reported, cases = set(), 0
        for _ in range(self.kills):
            campaign = self.start(f"fuzz {E4M3} --library mine.so --symbol every_fault --time 600 --out r")
            time.sleep(chance.uniform(0, 0.3 if chance.random() < 0.5 else 3))
            campaign.kill()
            reported |= {line.split()[2].rstrip(":") for line in campaign.stdout if line.startswith("FOUND")}
            if reported:
                self.assertLessEqual(reported, self.causes())
                self.assertGreaterEqual(self.cases(), cases)
                cases = self.cases()
        self.exactile(f"fuzz {E4M3} --library mine.so --symbol every_fault --time 600 --cases 300 --out r", status=1)
        self.assertLessEqual(reported, self.causes())
        for finding in self.results("r")[0]["findings"]:
            self.exactile("replay", "r/" + finding["replay"], status=1)
        self.assertEqual(list(self.folder.rglob("*.partial-*")), [])


class Sweeps(CampaignTest):
    def test_four_merged_shards_equal_the_whole(self):
        words = "check --from float32 --to bfloat16 --exhaustive --library mine.so --symbol bfloat16_with_rare_faults"
        self.exactile(f"{words} --out whole", status=1)
        for shard in range(4):
            self.start(f"{words} --shard {shard}/4 --out s{shard}").communicate()
            self.assertEqual(self.results(f"s{shard}")[0]["evidence"]["kind"], "sampled")
        self.refused("report s0 s1 s3 --out all", "shard 2/4")
        self.exactile("report s3 s1 s0 s2 --out all", status=1)
        self.assertEqual(self.results("all"), self.results("whole"))
        self.assertEqual(self.causes("all"), {"ties-away", "unexplained"})

    def test_a_waiver_counts_over_all_the_shards(self):
        # The kernel's binade of ties has 64 wrong inputs of each sign, and so 64 in each half of the sweep.
        words = "check --from float32 --to bfloat16 --exhaustive --library mine.so --symbol bfloat16_with_rare_faults"
        waiver = '[[waiver]]\nid = "{0}"\nreason = "r"\nexpires = 2999-01-01\ncheck = "convert"\ncause = "{0}"\n'
        for most, status in ((127, 1), (128, 0)):
            text = f"{waiver.format('unexplained')}max_count = 512\n{waiver.format('ties-away')}max_count = {most}"
            (self.folder / "w.toml").write_text(text)
            for shard in range(2):
                self.exactile(f"{words} --waivers w.toml --shard {shard}/2 --out s{shard}")
            self.exactile("report s0 s1 --out all", status=status)

    def test_shards_under_two_versions_of_a_profile_do_not_merge(self):
        for shard, overflow in enumerate(("saturate", "ieee")):
            (self.folder / "chip.toml").write_text(f"[[rule]]\noverflow = '{overflow}'")
            self.exactile(f"check {E4M3} --profile chip.toml --exhaustive --shard {shard}/2 --out s{shard}")
        self.refused("report s0 s1 --out all", "is missing")

    def test_shards_of_the_suite_hold_each_check_once(self):
        self.exactile("check convert/int8 --out whole")
        for shard in range(3):
            self.exactile(f"check convert/int8 --shard {shard}/3 --out s{shard}")
        self.exactile("report s0 s1 s2 --out all")
        whole, merged = ({r["id"]: (r["status"], r["evidence"]) for r in self.results(f)} for f in ("whole", "all"))
        self.assertEqual(merged, whole)


class Tilers(CommandTest):
    def fuzz(self, old="", new="", status=1, cases=150):
        source = (ROOT / "examples/subjects/tiler.py").read_text()
        self.assertIn(old, source)
        (self.folder / "tiler.py").write_text(source.replace(old, new))
        shutil.rmtree(self.folder / "r", ignore_errors=True)
        command = shlex.join([sys.executable, "-S", "tiler.py"])
        self.exactile(
            f"fuzz rank=1 element_bytes=2 --time 600 --cases {cases} --jobs 1 --out r --tiler", command, status=status
        )
        return {finding["cause"]: finding["witness"]["shape"] for finding in self.results("r")[0]["findings"]}

    def test_the_example_passes(self):
        self.fuzz(status=0, cases=60)

    def test_a_failing_shape_is_shrunk_and_replays(self):
        self.assertEqual(self.fuzz("min(begin + each, elements)", "begin + each", cases=10), {"out-of-bounds": "[1]"})
        self.exactile("replay r", status=1)
        self.exactile("replay r --command", shlex.join([sys.executable, str(ROOT / "examples/subjects/tiler.py")]))

    def test_a_count_in_32_bits(self):
        self.assertEqual(
            self.fuzz('plan(case["elements"]', 'plan(case["elements"] % 2**32', cases=20), {"gap": f"[{2**32}]"}
        )

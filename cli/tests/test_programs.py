import json
import os
import shutil

from test_support import CommandTest

E4M3 = "--from float32 --to float8_e4m3fn"
STOCHASTIC = "--from float32 --to bfloat16 --round stochastic"


class ProgramTest(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copy(os.environ["SUBJECTS"], self.folder / "mine.so")

    def check(self, symbol, what=E4M3, status=0):
        self.output = self.exactile(f"check {what} --library mine.so --symbol {symbol} --out r", status=status).stdout
        (result,) = self.results("r")
        return result

    def replay_of(self, result):
        return json.loads((self.folder / "r" / result["findings"][0]["replay"]).read_text())


class Libraries(ProgramTest):
    def test_a_sound_one_passes_and_its_profiles_are_named(self):
        result = self.check("sound")
        self.assertIn("ml_dtypes", result["details"]["matches profiles"])
        self.assertNotIn("cuda", result["details"]["matches profiles"])
        self.check("chatters")
        self.assertLess(len(self.output), 1000)

    def test_two_faults_are_told_apart_and_replay(self):
        result = self.check("two_faults", status=1)
        self.assertEqual(self.causes(), {"ties-away", "subnormals-flushed"})
        self.assertRegex(result["details"]["summary"], "rounds ties away from zero.*otherwise conforms")
        self.exactile("replay r", status=1)
        self.exactile("replay r --library mine.so --symbol sound")

    def test_a_crash_is_shrunk(self):
        result = self.check("crashes", status=1)
        self.assertEqual(result["status"], "crash")
        self.assertRegex(result["findings"][0]["message"], "SIGABRT.*<b>infinite</b>")
        self.assertEqual(self.replay_of(result)["inputs"], ["0x7f800000"])
        self.assertNotIn("<b>infinite", (self.folder / "r/report.html").read_text())
        self.exactile("replay r", status=1)
        self.assertEqual(self.check("exits", status=1)["status"], "crash")

    def test_a_hang_is_shrunk(self):
        result = self.check("hangs", f"{E4M3} --timeout 1", status=1)
        self.assertEqual(result["status"], "timeout")
        self.assertEqual(self.replay_of(result)["inputs"], ["0x7f800000"])

    def test_no_tolerance_excuses_a_memory_fault(self):
        for symbol, cause in (("reads_too_far", "out-of-bounds"), ("skips_the_tail", "unwritten")):
            result = self.check(symbol, f"{E4M3} --tolerance steps=255", status=1)
            self.assertEqual(self.causes(), {cause})
            self.assertEqual(len(self.replay_of(result)["inputs"]), 1)

    def test_a_fault_on_no_elements_can_be_mended(self):
        self.assertEqual(self.replay_of(self.check("always_does_one", status=1))["inputs"], [])
        self.exactile("replay r", status=1)
        self.exactile("replay r --library mine.so --symbol sound")

    def test_a_tail_with_a_fault_of_its_own(self):
        result = self.check("truncates_the_tail", status=1)
        self.assertEqual(self.causes(), {"position"})
        self.assertIn("there it truncates", result["findings"][0]["message"])

    def test_packed_codes(self):
        self.check("unpacks_low_first", "--from int4 --to int8 --packing low-first")
        self.check("unpacks_low_first", "--from int4 --to int8 --packing high-first", status=1)
        self.check("packs_low_first", "--from int8 --to int4 --packing low-first")

    def test_packed_buffers_are_watched_too(self):
        for symbol, pair in (
            ("unpacks_and_clears_its_input", "int4 --to int8"),
            ("packs_and_writes_before", "int8 --to int4"),
        ):
            self.check(symbol, f"--from {pair} --packing low-first", status=1)
            self.assertEqual(self.causes(), {"out-of-bounds"})

    def test_a_wrong_code_of_two_bits_is_not_called_unwritten(self):
        self.check("truncates_to_int2", "--from float32 --to int2", status=1)
        self.assertEqual(self.causes(), {"truncation"})

    def test_ops(self):
        self.check("op_overruns", "decompress_int4", status=1)
        self.assertEqual(self.causes(), {"out-of-bounds"})
        result = self.check("op_does_nothing", "decompress_int4 --tolerance steps=60000", status=1)
        self.assertIn("further cases unverified", result["evidence"]["unverified"][0])
        self.assertEqual(self.causes(), {"unwritten"})
        self.assertEqual(self.check("op_declines", "decompress_int4", status=2)["status"], "unknown")

    def test_refusals(self):
        self.refused(f"check {E4M3} --library mine.so --symbol missing --out r", "undefined symbol: missing")
        self.refused(f"check {E4M3} --library ./none.so --symbol f --out r", "No such file")
        self.refused(f"check {E4M3} --library mine.so", "go together")
        self.refused("check --library mine.so --symbol sound", "say what your code does")
        self.refused(f"check {E4M3} --library mine.so --symbol sound --timeout 0", "--timeout")
        self.refused(f"check {E4M3} --library mine.so --symbol sound --tolerance quotient", "ops that divide")
        self.refused("check decompress_int4 profile=mine --library mine.so --symbol op_declines", "unknown profile")
        self.refused(f"check {E4M3} --command no-such-program", "not found")
        self.refused(
            "check mx_quantize --library mine.so --symbol op_declines --packing low-first", "need a conversion"
        )
        self.refused(f"fuzz {E4M3} --random-argument --time 1", "--library or --command")

    def test_an_unset_variable_does_not_turn_the_check_on_our_own_kernel(self):
        for words in (f"check {E4M3} --command", f"check {E4M3} --profile", "fuzz --time 1 --tiler"):
            self.assertIn(f"'{words.split()[-1]}' is empty", self.exactile(words, "", status=2).stderr)
        self.refused(f"check {E4M3} --command=", "--command= has no value")


class Commands(CommandTest):
    def check(self, command, status, what="--from uint8 --to uint8"):
        self.exactile(f"check {what} --timeout 1 --out r --command", command, status=status)
        return self.causes()

    def test_one_that_streams_more_than_a_pipe_holds(self):
        self.assertEqual(self.check("cat", 0, "--from float32 --to float32"), set())

    def test_each_way_to_go_wrong(self):
        self.assertEqual(self.check("head -c 100", 1), {"unwritten"})
        self.assertEqual(self.check("cat; yes", 1), {"out-of-bounds"})
        self.assertEqual(self.check("cat; exit 3", 1), {"crash"})
        self.assertEqual(self.check("cat; sleep 100 & wait", 1), {"timeout"})
        self.assertEqual(self.check("tr a b", 1), {"unexplained"})


class Policy(ProgramTest):
    def test_tolerances_are_shown_and_bounded(self):
        for tolerance, words in (("neighbour", "either neighbour"), ("steps=1", "within 1 code step")):
            # Its tie at 464 gives NaN, which is a neighbour of that input but no step from 448.
            result = self.check(
                "rounds_ties_away", f"{E4M3} --tolerance {tolerance}", status=int(tolerance == "steps=1")
            )
            self.assertEqual(result["evidence"]["tolerance"], words)
            self.assertGreater(int(result["details"]["tolerated"]), 0)
            self.check("two_faults", f"{E4M3} --tolerance {tolerance}", status=1)
            self.assertIn("subnormals-flushed", self.causes())
        self.check("saturates", f"{E4M3} --tolerance neighbour", status=1)
        self.assertEqual(self.causes(), {"overflow"})

    def test_stochastic_rounding(self):
        self.assertIn("false-alarm rate 1e-06", self.check("stochastic", STOCHASTIC)["evidence"]["tolerance"])
        self.assertNotIn(
            "tolerance", self.check("stochastic_with_our_bits", f"{STOCHASTIC} --random-argument")["evidence"]
        )
        self.check("stochastic", f"{STOCHASTIC} --random-argument", status=1)
        self.check("stochastic_with_half_the_noise", STOCHASTIC, status=1)
        self.assertEqual(self.causes(), {"stochastic-bias"})
        self.exactile("replay r", status=1)

    def test_a_wild_result_in_the_statistical_test_is_a_finding(self):
        result = self.check("stochastic_with_a_rare_fault", STOCHASTIC, status=1)
        self.assertTrue(self.replay_of(result)["inputs"][0].endswith("1234"))
        self.exactile("replay r", status=1)

    def test_a_waiver_does_not_hide_the_tail_of_a_random_subject(self):
        result = self.waive("stochastic_with_two_faults", 1, STOCHASTIC, cause='"nan-handling"')
        self.assertEqual({finding.get("waiver") for finding in result["findings"]}, {"HW-1", None})

    def waive(self, symbol, status, what=E4M3, **changes):
        fields = {
            "id": '"HW-1"',
            "reason": '"<i>saturates</i>"',
            "expires": "2999-01-01",
            "check": '"convert/float32/*"',
            "cause": '"overflow"',
        } | changes
        (self.folder / "w.toml").write_text("[[waiver]]\n" + "".join(f"{k} = {v}\n" for k, v in fields.items()))
        return self.check(symbol, f"{what} --waivers w.toml", status)

    def test_a_waiver_covers_only_what_it_names(self):
        self.assertEqual(self.waive("saturates", 0)["status"], "waived")
        self.assertNotIn("conforms (", self.output)
        result = self.waive("saturates", 1, inputs='["0x00000000..0x7fffffff"]')
        self.assertEqual(
            {(f.get("waiver"), f["ranges"][0]["first"]) for f in result["findings"]},
            {("HW-1", "0x43e80001"), (None, "0xc3e80001")},
        )
        self.waive("saturates", 1, max_count=5)
        self.waive("saturates", 1, output='"0x7e"')
        self.waive("saturates", 1, check='"convert/float16"')
        self.waive("two_faults", 1, cause='"ties-away"')

    def test_stale_and_expired_waivers_are_flagged(self):
        self.waive("sound", 0)
        self.assertIn("STALE waiver HW-1", self.output)
        self.waive("saturates", 1, expires="2020-01-01")
        self.assertIn("EXPIRED waiver HW-1", self.output)

    def test_bad_waivers(self):
        start = '[[waiver]]\nid = "a"\nreason = "b"\nexpires = 2999-01-01\n'
        for rest, cause in (
            ('check = "convert"', "needs cause"),
            ('check = "*"\ncause = "overflow"', "too broad"),
            ('check = "convert"\ncause = "unexplained"', "too broad"),
            ('check = "convert"\ncause = "out-of-bounds"', "cannot be waived"),
            ('check = "convert"\ncause = "overflow"\ninput = "0x1"', "unknown key 'input'"),
            ('check = "convert"\ncause = "overflow"\ninputs = "12"', "0x hex"),
            ("check = ", "line 5"),
            ("a." * 400_000 + "a = 1", "could nest too deep"),
        ):
            (self.folder / "w.toml").write_text(start + rest)
            self.refused(f"check {E4M3} --waivers w.toml --out r", cause)

"""What earlier versions wrote still opens, whole. Each folder of stored/ is one schema version."""

import json
import shutil

from test_support import ROOT, CommandTest


class Version1(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "cli/tests/stored/1", self.folder, dirs_exist_ok=True)

    def test_results_come_through_a_report(self):
        for folder, status in (("run", 1), ("flaws", 0), ("campaign", 0)):
            self.exactile(f"report {folder} --out again-{folder}", status=status)
            for old, new in zip(self.results(folder), self.results(f"again-{folder}"), strict=True):
                self.assertEqual(old, {key: new[key] for key in old})

    def test_each_failure_replays(self):
        files = sorted(self.folder.glob("*/failures/*.json"))
        self.assertEqual({json.loads(file.read_text())["kind"] for file in files}, {"call", "op", "proof"})
        for file in files:
            self.exactile("replay", file, status=1)

    def test_a_pack_and_its_waivers_are_read(self):
        self.exactile("verify --pack pack --output pack/expected.hex")
        self.exactile("verify --pack pack --waivers waivers.toml --out r")
        self.assertEqual((self.results("r")[0]["status"], self.causes()), ("waived", {"ties-away"}))

    def test_a_campaign_resumes(self):
        self.exactile("fuzz op/decompress_int4 --time 600 --cases 5 --out campaign")
        self.assertGreaterEqual(sum(result["evidence"]["cases"] for result in self.results("campaign")), 25)

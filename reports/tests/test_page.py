"""report.html in a browser."""

import base64
import shutil
import subprocess
import unittest

from test_browser import BrowserTest, webdriver
from test_samples import HOSTILE, failing_run, finding, result

FAILED = "convert/float32/bfloat16/nearest-even"


class Page(BrowserTest):
    def test_the_first_screen_has_the_verdict_and_its_limits(self):
        run = failing_run()
        run["results"] = [r for r in run["results"] if r["status"] in ("pass", "waived", "not-run")]
        self.open(self.render(run, status=0))
        self.assertEqual(self.find("#verdict").text, "Accepted only with waivers and a tolerance")
        self.assertIn("9 of 10 checks passed; 1 failed under a waiver", self.find(".hero").text)
        self.assertIn("pytorch", self.find(".hero").text)
        for words in ("1 result waived, not passed", "Fixed in the next", "within 1 ulp", "NaN", "2 checks not run"):
            self.assertIn(words, self.find("#limits").text)
        self.assertLess(self.evaluate("document.getElementById('overview').getBoundingClientRect().bottom"), 800)

    def test_every_record_is_shown(self):
        self.open(self.render(failing_run()))
        for section, words in {
            "reproduce": ["exactile check", "0123456789ab", "Seed\n7", "xxh3-128:0011"],
            "findings": ["only at 7, 15, 23", "tie", "0x3f818000 to 0x3f81ffff", "Waived by erratum-12"],
            "waivers": ["2030-01-01", "1 finding"],
            "requirements": ["thermal/soak", "confirmed", "assumed\nA1", "No flushing", "IEEE 754"],
            "simulations": ["published", "balanced", "4 of 8 cores", "1,024 B of 4,096 B, 25%"],
            "proofs": ["out of steps"],
            "campaigns": ["44 features, all reached by 20 s", "Never reached: empty tile"],
            "faults": ["1 of 2 caught", "survived"],
        }.items():
            for text in words:
                self.assertIn(text, self.find(f"#{section}").text)
        self.click("#proofs details:nth-child(2) summary")
        self.assertEqual(
            self.texts("#proofs details:nth-child(2) li")[:2], ["no overflow", "the tail is written refuted"]
        )

    def test_filters_combine_and_survive_a_reload(self):
        self.open(self.render(failing_run()))
        self.assertEqual(len(self.listed()), 19)
        self.click("#counts [data-status=pass]")
        self.assertEqual(len(self.listed()), 9)
        self.click("[name=family] [value=convert]")
        self.assertEqual(len(self.listed()), 2)
        self.find("[name=q]").send_keys("LIBCAST float16")
        self.browser.refresh()
        self.assertEqual(self.listed(), ["convert/float32/float16/up/pytorch"])
        self.click("#clear")
        self.find("[name=q]").send_keys('"17 inputs"')
        self.assertEqual(self.listed(), ["convert/float16/int8/up"])

    def test_links_lead_to_results_and_findings(self):
        self.open(self.render(failing_run()), "#results?id=proof/divide/tail")
        self.assertEqual(self.listed(), ["proof/divide/tail"])
        self.click("#list .links a:last-child")
        self.assertIn("The tail is dropped.", self.find(":target").text)
        self.click(".matrix a.fail")
        self.assertEqual(self.listed(), [FAILED, "convert/float32/bfloat16/up", "convert/float32/bfloat16/down"])
        self.browser.back()
        self.assertIn("#finding-", self.browser.current_url)
        targets = "[...document.links].map(a => a.getAttribute('href').split('?')[0])"
        self.assertEqual(self.evaluate(f"{targets}.filter(id => !document.querySelector(id))"), [])

    def test_the_keyboard_is_enough(self):
        self.open(self.render(failing_run()))
        keys = webdriver.Keys
        self.press("/", "bfloat16", keys.ENTER, "j", "j", "k", keys.ENTER)
        self.assertEqual(self.texts("#list [open] summary code"), ["convert/float32/bfloat16/up"])
        self.press(keys.ESCAPE)
        self.assertEqual(len(self.listed()), 19)
        self.find(".matrix a[tabindex='0']").send_keys(keys.RIGHT, keys.RIGHT, keys.DOWN)
        self.assertEqual(self.evaluate("document.activeElement.hash"), "#results?pair=float16/int8")

    def test_a_replay_command_is_copied_as_one_safe_line(self):
        failed = result(FAILED, "fail", findings=[finding(replay="failures/a b;c.json")])
        self.open(self.render({"schema": 1, "results": [failed]}))
        self.click("#findings .command button")
        webdriver.ActionChains(self.browser).send_keys("/").key_down(webdriver.Keys.CONTROL).send_keys("v").perform()
        webdriver.ActionChains(self.browser).key_up(webdriver.Keys.CONTROL).perform()
        self.assertEqual(self.find("[name=q]").get_property("value"), "exactile replay 'failures/a b;c.json'")

    def test_each_status_has_its_own_sign_in_light_and_dark(self):
        self.open(self.render(failing_run()))
        signs = "[...document.querySelectorAll('#counts .status')].map(e => getComputedStyle(e, '::before').content)"
        self.assertEqual(len(set(self.evaluate(signs))), 9)
        background = self.find("body").value_of_css_property("background-color")
        self.click("#theme")
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), background)

    def test_every_finding_can_be_read_without_scripts(self):
        many = [result(f"law/{i}", "fail", findings=[finding(message=f"wrong on case {i}.")]) for i in range(300)]
        self.open(self.render({"schema": 1, "results": many}), scripts=False)
        self.assertEqual(self.find("#verdict").text, "Does not conform")
        self.assertFalse(self.find("#filters").is_displayed())
        self.find("#findings .rest summary").click()
        text = self.find("#findings").text
        self.assertEqual([i for i in range(300) if f"wrong on case {i}." not in text], [])

    def test_a_long_list_comes_a_page_at_a_time(self):
        self.open(self.render({"schema": 1, "results": [result(f"law/{i}") for i in range(70)]}, status=0))
        self.assertEqual(len(self.listed()), 50)
        self.click("#more")
        self.assertEqual(len(self.listed()), 70)

    def test_text_stays_text_and_fits_a_phone(self):
        self.save("before", {"schema": 1, "label": HOSTILE, "results": [result(HOSTILE)]})
        self.save("run", failing_run(HOSTILE))
        self.exactile("report run --baseline before", status=1)
        self.open(self.folder / "run", width=375)
        self.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        self.assertEqual(self.evaluate("[document.images.length, document.scripts.length]"), [0, 2])
        for selector in ("h1", ".hashes dt", "#waivers td p", "#changes", "#findings", "#simulations", "#list"):
            self.assertIn(HOSTILE, self.find(selector).get_property("textContent"))
        self.assertEqual(self.find("#outcome").text, "Regressed")
        self.assertLessEqual(self.evaluate("document.documentElement.scrollWidth"), 375)
        self.click("#requirements details:last-child a")
        self.assertEqual(self.find("#list code").get_property("textContent"), f"{HOSTILE}/{HOSTILE}")
        self.assertEqual(len(self.listed()), 1)

    @unittest.skipUnless(shutil.which("pdftotext"), "needs poppler-utils")
    def test_prints_what_is_folded_and_no_controls(self):
        self.open(self.render(failing_run()))
        pdf = base64.b64decode(self.browser.execute_cdp_cmd("Page.printToPDF", {})["data"])
        text = " ".join(subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=pdf).decode().split())
        for words in ("Does not conform", "failures/7c1e.json", "Assumed, not confirmed", "Signature", "1 of "):
            self.assertIn(words, text)
        self.assertIn("it is false that the tail is written", text)
        self.assertNotIn("Copy", text)

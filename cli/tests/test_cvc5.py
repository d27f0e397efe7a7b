"""Has a second solver re-check every exported obligation. It may time out, but may not disagree."""

import os
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from test_support import CommandTest

MILLISECONDS = os.environ.get("EXACTILE_CVC5_MILLISECONDS", "1500")


def recheck(script):
    """Z3's answer and cvc5's. The stated status is removed first, or cvc5 would abort on a disagreement."""
    status = re.search(r"\(set-info :status (\w+)\)", script)
    command = ["cvc5", "--lang=smt2", "--fp-exp", f"--tlimit={MILLISECONDS}"]
    done = subprocess.run(command, input=script.replace(status[0], ""), capture_output=True, text=True, check=False)
    timed_out = "interrupted" in done.stdout + done.stderr
    return status[1], "unknown" if timed_out else (done.stdout + done.stderr).strip()


class Cvc5(CommandTest):
    def test_a_false_status_is_noticed(self):
        script = "(set-logic QF_NIA)(set-info :status unsat)(declare-const x Int)(assert (= (* x x) 4))(check-sat)"
        self.assertEqual(recheck(script), ("unsat", "sat"))

    def test_never_disagrees(self):
        self.exactile("prove --export smt")
        scripts = {path.read_text(): path for path in sorted((self.folder / "smt").rglob("*.smt2"))}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            answers = dict(zip(scripts.values(), pool.map(recheck, scripts), strict=True))
        tally = Counter(answers.values())
        print(tally)
        self.assertEqual({path: pair for path, pair in answers.items() if pair[1] not in (pair[0], "unknown")}, {})
        self.assertGreater(tally["unsat", "unsat"], len(answers) / 2)

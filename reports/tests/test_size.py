"""Times a run of 50,000 results, a tenth of which fail."""

import itertools
import resource
import time

from test_browser import BrowserTest
from test_samples import finding, result


def large_run(count):
    formats = [f"format{number}" for number in range(28)]
    pairs = itertools.cycle(itertools.product(formats, formats))
    results = []
    for i, (source, target) in zip(range(count), pairs, strict=False):
        one = result(f"convert/{source}/{target}/mode{i}", subject="kernel on avx2", evidence={"seed": i}, seconds=0.01)
        if i % 10 == 0:
            wrong = finding(f"cause{i % 7}", message=f"is wrong at {i}", replay=f"failures/{i}.json")
            one |= {"status": "fail", "findings": [{**wrong, "binades": wrong["binades"][:8]}]}
        results.append(one)
    return {"schema": 1, "label": "Large", "results": results}


class LargeRun(BrowserTest):
    def test_renders_and_opens_in_two_seconds(self):
        self.save("run", large_run(50_000))
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        self.exactile("report run", status=1)
        after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

        self.open(self.folder / "run", "#results?q=mode49999")
        painted = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() / 1000)))"
        usable = self.browser.execute_async_script(painted)
        print(f"rendered in {wall:.2f} s ({cpu:.2f} s of CPU); a search is on screen {usable:.2f} s after opening")
        self.assertEqual(len(self.listed()), 1)
        self.assertLess(cpu, 2)
        self.assertLess(usable, 2)

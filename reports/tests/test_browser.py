"""The base of the tests that drive report.html in headless Chromium."""

import json
import shutil
import unittest

from test_samples import ReportTest, optional_module

webdriver = optional_module("selenium.webdriver")


@unittest.skipUnless(webdriver and shutil.which("chromedriver"), "needs chromium, chromium-driver and python3-selenium")
class BrowserTest(ReportTest):
    """Every test fails if the page logs anything, or asks for anything but itself."""

    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        # Chromium's sandbox does not start as root.
        for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
            options.add_argument(flag)
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        cls.browser = webdriver.Chrome(service=service, options=options)
        cls.addClassCleanup(cls.browser.quit)

    def open(self, folder, fragment="", width=1280, scripts=True):
        self.browser.get("about:blank")
        self.browser.get_log("performance")
        self.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.url = (folder / "report.html").as_uri()
        self.browser.get(self.url + fragment)

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        return {url for url in urls if not url.startswith("data:")}

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.requests(), {self.url})

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        """Of the elements that are laid out."""
        visible = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.browser.execute_script(f"return {visible}.map(e => e.innerText)", selector)

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def click(self, selector):
        """Clicks, and waits until the page has handled what that set off."""
        element = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def listed(self):
        return self.texts("#list summary code")

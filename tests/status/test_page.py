"""The status page in a real browser, against a running devnet.

Usage: test_page.py QUARRY ODD_CARD SCREENSHOT_FOLDER
"""

import contextlib
import signal
import sys
import unittest
from pathlib import Path
from typing import ClassVar

from browser import Tab, chromium
from harness import ODD_NAME, Server, eventually, odd_card_devnet, require


class PageTest(unittest.TestCase):
    miner: ClassVar[Server]
    tab: ClassVar[Tab]

    @classmethod
    def setUpClass(cls) -> None:
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.tab = stack.enter_context(chromium())
        cls.miner = stack.enter_context(odd_card_devnet(sys.argv[1], sys.argv[2]))
        cls.tab.call("Page.navigate", url=f"http://{cls.miner.address}/")
        cls.wait_for("h1", "Mining on 1 GPU")

    @classmethod
    def wait_for(cls, selector: str, words: str) -> None:
        eventually(f"'{words}' in {selector}", lambda: words in cls.tab.text(selector))

    def test_it_shows_the_rate_the_odds_the_card_and_the_blocks(self) -> None:
        self.assertRegex(self.tab.text("#hashrate"), r"^[1-9][\d.]* [kM]?H/s$")
        self.assertGreater(self.tab.evaluate("document.getElementById('chart-area').getBBox().height"), 50)
        self.assertRegex(self.tab.text("#expected"), r"^[\d.]+ m?s$")
        self.assertEqual(self.tab.text("#difficulty"), "20 k")
        self.assertIn("90 °C", self.tab.text("#devices"))
        self.assertRegex(self.tab.text("#counts"), r"(?s)Final\s+[1-9].*Orphaned\s+[1-9]")
        self.wait_for("#blocks", "Final")
        self.assertNotRegex(self.tab.text("body"), "NaN|undefined|null|Infinity")

    def test_the_chart_gives_a_reading_under_the_pointer(self) -> None:
        box = self.tab.evaluate("document.getElementById('chart').getBoundingClientRect().toJSON()")
        self.tab.call("Input.dispatchMouseEvent", type="mouseMoved", x=box["left"] + 1, y=box["top"] + 1)
        self.wait_for("#chart-cursor", "H/s, ")

    def test_a_name_stays_text(self) -> None:
        self.assertEqual(self.tab.text("#devices .name"), ODD_NAME)
        self.assertIn(ODD_NAME, self.tab.evaluate("document.getElementById('blocks').textContent"))
        self.assertEqual(self.tab.evaluate("document.body.querySelectorAll('script, img').length"), 0)

    def test_it_loads_nothing_from_outside_and_raises_no_error(self) -> None:
        urls = {sent["request"]["url"] for sent in self.tab.seen("Network.requestWillBeSent")}
        self.assertEqual(
            {url for url in urls if not url.startswith("data:")},
            {f"http://{self.miner.address}/{path}" for path in ("", "page.css", "page.js", "status")},
        )
        self.assertEqual(self.tab.seen("Runtime.exceptionThrown"), [])
        self.assertEqual([log for log in self.tab.seen("Log.entryAdded") if log["entry"]["source"] != "network"], [])

    def test_it_fits_a_phone_and_a_desk_in_light_and_dark(self) -> None:
        spills = "[...document.querySelectorAll('html, .panel, dd')].filter(e => e.scrollWidth > e.clientWidth).length"
        grounds = set()
        for width, scheme in ((360, "light"), (360, "dark"), (1200, "light"), (1200, "dark")):
            self.tab.emulate(width, scheme)
            self.assertEqual(self.tab.evaluate(spills), 0, f"at {width} pixels")
            grounds.add(self.tab.evaluate("getComputedStyle(document.body).backgroundColor"))
            Path(sys.argv[3], f"page-{width}-{scheme}.png").write_bytes(self.tab.screenshot())
        self.assertEqual(len(grounds), 2)

    def test_it_says_when_the_node_stops_answering_and_recovers_with_it(self) -> None:
        self.miner.process.send_signal(signal.SIGSTOP)
        try:
            self.wait_for("h1", "The node is not answering")
            self.assertIn("These figures are from", self.tab.text("#subline"))
        finally:
            self.miner.process.send_signal(signal.SIGCONT)
        self.wait_for("h1", "Mining on 1 GPU")


if __name__ == "__main__":
    require("chromium")
    unittest.main(argv=sys.argv[:1])

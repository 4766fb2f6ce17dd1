"""The metrics, the Grafana board and the alert rules, against a real Prometheus that scrapes a devnet.

Usage: test_prometheus.py QUARRY ODD_CARD
"""

import contextlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.error
import urllib.parse
from pathlib import Path
from typing import Any, ClassVar

from harness import ODD_NAME, ROOT, Server, eventually, odd_card_devnet, require, serving

SHIPPED = ROOT / "config" / "monitoring"


def is_ready(prometheus: Server) -> bool:
    try:
        return bool(prometheus.get("/-/ready"))
    except urllib.error.HTTPError:
        return False


class PrometheusTest(unittest.TestCase):
    miner: ClassVar[Server]
    prometheus: ClassVar[Server]

    @classmethod
    def setUpClass(cls) -> None:
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.miner = stack.enter_context(odd_card_devnet(sys.argv[1], sys.argv[2]))

        # The shipped config, but faster and at this miner's port.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        config = (SHIPPED / "prometheus.yml").read_text()
        (folder / "prometheus.yml").write_text(config.replace("15s", "1s").replace("127.0.0.1:9900", cls.miner.address))
        shutil.copy(SHIPPED / "alerts.yml", folder)
        command = [
            "prometheus",
            f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data",
            "--web.listen-address=127.0.0.1:0",
        ]
        cls.prometheus = stack.enter_context(serving(command, "Listening on", {}))
        eventually("Prometheus to start", lambda: is_ready(cls.prometheus))

    def series(self, query: str) -> list[Any]:
        """Waits until the query gives numbers."""

        def result() -> list[Any]:
            answer = self.prometheus.json("/api/v1/query?" + urllib.parse.urlencode({"query": query}))
            return [series for series in answer["data"]["result"] if series["value"][1] not in ("NaN", "+Inf")]

        return eventually(query, result)

    def promtool(self, *arguments: str, text: str = "") -> None:
        run = subprocess.run(["promtool", *arguments], input=text, text=True, capture_output=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def test_promtool_passes_the_metrics(self) -> None:
        self.promtool("check", "metrics", text=self.miner.get("/metrics"))

    def test_a_name_stays_text(self) -> None:
        self.assertEqual([series["metric"]["name"] for series in self.series("quarry_device_info")], [ODD_NAME])

    def test_every_query_of_the_board_has_data(self) -> None:
        panels = json.loads((SHIPPED / "grafana.json").read_text())["panels"]
        queries = [target["expr"] for panel in panels for target in panel["targets"]]
        self.assertGreaterEqual(len(queries), len(panels))
        for query in queries:
            self.series(query.replace("$instance", self.miner.address).replace("$__rate_interval", "1m"))

    def test_each_alert_fires_on_its_fault_alone(self) -> None:
        self.promtool("test", "rules", str(Path(__file__).with_name("alerts_test.yml")))

    def test_the_alerts_read_series_that_exist_and_see_the_hot_card(self) -> None:
        self.series('ALERTS{alertname="QuarryDeviceHot",device="gpu0"}')
        rules = self.prometheus.json("/api/v1/rules")["data"]["groups"][0]["rules"]
        self.assertEqual([rule["name"] for rule in rules if rule["health"] == "err"], [])
        self.assertEqual([rule["name"] for rule in rules if rule["alerts"]], ["QuarryDeviceHot"])
        for rule in rules:
            selectors = re.findall(r"\b(?:up|miner_\w+|quarry_\w+)(?:\{.*?\})?", rule["query"])
            self.assertTrue(selectors)
            for selector in selectors:
                self.series(selector)


if __name__ == "__main__":
    require("prometheus", "promtool")
    unittest.main(argv=sys.argv[:1])

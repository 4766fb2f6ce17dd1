"""Mines devnet blocks on lavapipe under the validation layers. Usage: test_devnet.py QUARRY KERNEL"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

QUARRY, KERNEL = sys.argv[1:3]
REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "reference" / "qpow.py"
BLOCKS = 3


class DevnetTest(unittest.TestCase):
    def test_mines_blocks_and_the_layers_are_silent(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        arguments = f"devnet --engine vulkan --kernel {KERNEL} --blocks {BLOCKS} --difficulty 2000 --json"
        run = subprocess.run(
            [QUARRY, *arguments.split(), "--data-dir", folder.name],
            env={**os.environ, "VK_LOADER_DEBUG": "layer"},
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        self.assertRegex(run.stderr, r"Insert\w* device layer \W?VK_LAYER_KHRONOS_validation")
        self.assertNotRegex(run.stdout + run.stderr, r"Validation (Error|Warning|Performance)|VUID-|SYNC-HAZARD")

        blocks = [line for line in run.stdout.splitlines() if json.loads(line)["event"] == "block"]
        self.assertEqual([json.loads(block)["engine"] for block in blocks], ["vulkan"] * BLOCKS)
        journal = map(json.loads, Path(folder.name, "blocks.jsonl").read_text().splitlines())
        self.assertEqual({entry["kernel"] for entry in journal if "kernel" in entry}, {KERNEL})
        if not REFERENCE.exists():
            print(f"skipped: the independent check of the seals: no {REFERENCE}")
            return
        subprocess.run([sys.executable, "-B", REFERENCE, "-"], input="\n".join(blocks), text=True, check=True)


unittest.main(argv=sys.argv[:1])

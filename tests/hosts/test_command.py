"""The `quarry` command from outside. Usage: test_command.py QUARRY STAND_IN_PLUGIN [unittest's arguments]"""

import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

QUARRY, STAND_IN = (Path(argument).resolve() for argument in sys.argv[1:3])
REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "reference"
PATIENCE = 120
CPU = "--engine cpu --threads 1"
ENDLESS = str(2**200)

Record = dict[str, Any]


def records(text: str) -> list[Record]:
    return [json.loads(line) for line in text.splitlines()]


def only(events: list[Record], kind: str) -> list[Record]:
    return [event for event in events if event["event"] == kind]


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()
        self.program = QUARRY
        self.environment = {**os.environ, "TMPDIR": str(self.scratch)}
        self.environment.pop("QUARRY_CONFIG", None)

    def start(self, arguments: str) -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            [self.program, *arguments.split()],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.addCleanup(watchdog.cancel)
        return process

    def finish(self, process: "subprocess.Popen[str]", code: int = 0) -> tuple[str, str]:
        out, err = process.communicate()
        self.assertEqual(process.returncode, code, out + err)
        self.assertNotIn("Sanitizer", err)
        return out, err

    def quarry(self, arguments: str, code: int = 0) -> tuple[str, str]:
        return self.finish(self.start(arguments), code)

    def refusal(self, arguments: str, code: int) -> str:
        out, err = self.quarry(arguments, code)
        self.assertEqual(out, "")
        return err

    def read_until(self, stream: Any, pattern: str) -> "re.Match[str]":
        for line in stream:
            if match := re.search(pattern, line):
                return match
        self.fail(f"the output ended without {pattern}")

    def configure(self, **mining: object) -> None:
        (self.folder / "new.json").write_text(json.dumps({"mining": {"enabled": True, **mining}}))
        (self.folder / "new.json").rename(self.folder / "node.json")
        self.environment["QUARRY_CONFIG"] = "node.json"

    def use_stand_in(self, behaviour: str = "") -> None:
        self.configure(plugin=str(STAND_IN))
        self.environment["STAND_IN"] = behaviour

    def need_reference(self) -> None:
        if not REFERENCE.is_dir():
            self.skipTest(f"{REFERENCE} is missing")


class Usage(CommandTest):
    def test_help_and_version(self) -> None:
        self.assertIn("check-config", self.quarry("--help")[0])
        self.assertIn("--rivals", self.quarry("devnet --help")[0])
        self.assertRegex(self.quarry("--version")[0], r"^quarry \d+\.\d+\.\d+\n$")

    def test_bad_usage_names_its_cause(self) -> None:
        for arguments, cause in {
            "": "devnet",
            "mine": "mine",
            "devnet --blocks 0": "--blocks",
            "devnet --blocks -1": "--blocks",
            "devnet --seconds nan": "--seconds",
            "devnet --difficulty 0": "at least 1",
            f"devnet --difficulty {2**512}": "at most",
            "devnet --rivals 101": "--rivals",
            "devnet --forever --blocks 1": "--forever",
            "devnet --config none.json": "none.json: cannot be read",
            "bench --engine vulcan": 'did you mean "vulkan"',
            "bench --kernel cpu-scalar,fast": "--kernel",
            "parity --engine cpu --device 0": "--device",
            "verify 00 00 1": "PRE_HASH",
            f"verify {'0' * 64} {'1' * 128} 1.5": "DIFFICULTY",
            "check-config": "QUARRY_CONFIG",
        }.items():
            with self.subTest(arguments):
                self.assertIn(cause, self.refusal(arguments, 2))

    def test_check_config(self) -> None:
        self.configure(engine="CUDA", cpu={"threads": "4"})
        mining = json.loads(self.quarry("check-config node.json")[0])["mining"]
        self.assertEqual((mining["engine"], mining["cpu"]["threads"], mining["duty_percent"]), ("cuda", 4, 100))
        self.configure(engin="cuda")
        self.assertIn('node.json:1: mining.engin: unknown key; did you mean "engine"?', self.refusal("check-config", 2))

    def test_verify(self) -> None:
        self.need_reference()
        groups = json.loads((REFERENCE / "vectors.json").read_text())["groups"]
        by_kind = {
            kind: [v for g in groups if g["kind"] == kind for v in g["vectors"]] for kind in ("validity", "pow_hash")
        }
        for case in by_kind["validity"]:
            self.quarry(f"verify {case['pre_hash']} {case['seal']} {case['difficulty']}", 0 if case["valid"] else 1)
        case = by_kind["pow_hash"][-1]
        self.assertEqual(
            self.quarry(f"verify 0x{case['pre_hash']} {case['seal'].upper()} 0", 1)[0], case["hash"] + "\n"
        )


class Loading(CommandTest):
    def test_search_and_hash(self) -> None:
        (self.folder / "bin").mkdir()
        self.program = Path(shutil.copy(QUARRY, self.folder / "bin"))
        self.environment["LD_LIBRARY_PATH"] = f"{self.scratch}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        # With a hash that nothing has, a Quarry that is installed on this machine is not loaded either.
        self.configure(plugin_sha256="0" * 64)
        if "cannot find" in (message := self.refusal("devices", 1)):
            self.assertIn(f"Looked in:\n  {self.folder}/lib\n  {self.scratch}\n", message)

        shutil.copy(STAND_IN, self.scratch / "libquarry.so.1")
        digest = hashlib.sha256(STAND_IN.read_bytes()).hexdigest()
        self.assertIn(f"{self.scratch}/libquarry.so.1 has SHA-256 {digest}", self.refusal("devices", 1))
        self.configure(plugin_sha256=digest)
        self.assertEqual(json.loads(self.quarry("devices --json")[0])["devices"][0]["auto"], "cuda")

    def test_an_absent_card_is_an_error(self) -> None:
        self.assertIn("ffff:ff:1f.7", self.refusal("devnet --device ffff:ff:1f.7", 1))


class Devnet(CommandTest):
    def test_a_few_blocks_pass_the_reference(self) -> None:
        out, _ = self.quarry(f"devnet {CPU} --json --block-time 0.02")
        blocks = only(records(out), "block")
        self.assertEqual([(block["height"], block["engine"]) for block in blocks], [(n, "cpu") for n in range(1, 6)])
        self.assertEqual(list(blocks[0]), ["event", "height", "pre_hash", "seal", "difficulty", "engine"])
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.need_reference()
        oracle = subprocess.run(
            [sys.executable, "-B", REFERENCE / "qpow.py", "-"], input=out, text=True, capture_output=True
        )
        self.assertEqual(oracle.stdout, "5 of 5 hold\n")

    def test_a_seed_repeats_rivals_and_pauses(self) -> None:
        def story(seed: int) -> list[Record]:
            out, _ = self.quarry(
                f"devnet {CPU} --json --blocks 20 --difficulty 50 --finality-depth 2 --rivals 30 --sync-pauses 15"
                f" --peer-pauses 15 --pause-seconds 0.005 --seed {seed} --data-dir data{seed}"
            )
            luck = ("seal", "seconds", "hashes", "stale")
            return [{k: v for k, v in e.items() if k not in luck} for e in records(out) if e["event"] != "refused"]

        events = story(1)
        self.assertEqual(story(1), events)
        self.assertNotEqual(story(2)[:-1], events[:-1])
        kinds, summary = Counter(event["event"] for event in events), events[-1]
        self.assertEqual({event["reason"] for event in only(events, "pause")}, {"syncing", "no_peers"})
        self.assertGreater(kinds["orphaned"], 0)
        self.assertEqual((summary["final"], summary["orphaned"]), (kinds["final"], kinds["orphaned"]))
        self.assertEqual(sum(summary[fate] for fate in ("final", "best", "overtaken", "orphaned")), 20)

    def test_it_ends_when_the_time_is_up(self) -> None:
        events = records(self.quarry(f"devnet {CPU} --json --seconds 0.2 --difficulty {ENDLESS}")[0])
        self.assertEqual([(event["event"], event["blocks"]) for event in events], [("summary", 0)])
        self.assertGreaterEqual(events[0]["seconds"], 0.2)

    def test_signals_end_it_with_a_summary(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start(f"devnet {CPU} --forever --difficulty {ENDLESS} --rebuild-every 0.02")
            self.read_until(process.stdout, "template rebuilt at height 1")
            process.send_signal(number)
            self.assertIn("summary: 0 blocks", self.finish(process)[0])
            self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_closed_pipe_ends_it_cleanly(self) -> None:
        process = self.start(f"devnet {CPU} --forever --difficulty 1")
        self.read_until(process.stdout, "block 1 mined")
        assert process.stdout
        process.stdout.close()
        self.assertEqual(process.wait(), 1)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_an_edit_starts_a_miner_that_was_off(self) -> None:
        self.configure(enabled=False)
        self.assertIn("mining.enabled", self.refusal(f"devnet {CPU}", 1))
        process = self.start(f"devnet {CPU} --blocks 1 --difficulty 10")
        self.read_until(process.stderr, "difficulty 10")
        self.configure(enabled=True)
        self.assertIn("block 1 mined on cpu", self.finish(process)[0])

    def test_a_plugin_that_fails_or_lies_is_caught(self) -> None:
        self.use_stand_in("failed")
        self.assertIn("the card fell off", self.refusal("devnet", 1))
        self.use_stand_in("bad-seal")
        process = self.start("devnet --forever --difficulty 1")
        self.read_until(process.stdout, "seal refused as invalid")
        process.terminate()
        self.assertIn("1 invalid", self.finish(process, 1)[0])


class Status(CommandTest):
    def test_the_plugin_agrees_with_the_chain_and_shows_a_pause(self) -> None:
        # With this seed, blocks are final and orphaned before the first pause.
        process = self.start(
            f"devnet {CPU} --json --forever --difficulty 50 --finality-depth 1 --rivals 50 --peer-pauses 20"
            " --pause-seconds 1000 --seed 8 --listen 0"
        )
        address = self.read_until(process.stderr, r"127\.0\.0\.1:\d+")[0]
        kinds: Counter[str] = Counter()
        while not kinds["pause"]:
            kinds[self.read_until(process.stdout, r'"event":"(\w+)"')[1]] += 1
        self.assertGreater(min(kinds["final"], kinds["orphaned"]), 0)

        for _ in range(PATIENCE * 10):
            status = json.loads(self.quarry(f"status http://{address}/ --json")[0])
            if status["state"] == "no_peers" and status["devices"]:
                break
        self.assertEqual(
            [status["blocks"][fate] for fate in ("final", "orphaned")], [kinds["final"], kinds["orphaned"]]
        )
        self.configure(http={"listen": address})
        text = self.quarry("status")[0]
        self.assertRegex(text, r"State +.*peers")
        self.assertRegex(text, r"\ncpu +.* cpu-\w+")
        self.assertIn(f"{kinds['orphaned']} orphaned", text)

    def test_no_miner_answers(self) -> None:
        with socket.socket() as server:
            server.bind(("127.0.0.1", 0))
            server.settimeout(PATIENCE)
            port = server.getsockname()[1]
            self.assertIn(f"127.0.0.1:{port}: Connection refused", self.refusal(f"status {port}", 1))
            server.listen()
            for reply, cause in {
                b"HTTP/1.1 404 Not Found\r\n\r\n": "404",
                b"HTTP/1.0 200 OK\r\n\r\n{}": "not Quarry's",
            }.items():
                process = self.start(f"status {port}")
                with server.accept()[0] as connection:
                    self.assertTrue(connection.recv(1000).startswith(b"GET /status "))
                    connection.sendall(reply)
                self.assertIn(cause, self.finish(process, 1)[1])
        self.configure()
        self.assertIn("sets no port", self.refusal("status", 2))


class Bench(CommandTest):
    BRIEF = "bench --seconds 0.05 --warm-up 0"

    def test_the_live_path(self) -> None:
        result = json.loads(self.quarry(f"{self.BRIEF} --json --threads 1 --kernel cpu-scalar --batch-nonces 32")[0])
        self.assertEqual((result["engine"], result["kernel"], result["batch_nonces"]), ("cpu", "cpu-scalar", 32))
        self.assertGreater(min(result["hashrate"], result["first_hash_seconds"], result["resident_bytes"]), 0)
        # Shares are Poisson. This bound fails less than once in a million runs, however few are expected.
        expected = result["verified_error"] ** -2
        found = expected * result["verified_hashrate"] / result["hashrate"]
        self.assertLess(abs(found - expected), 6 * expected**0.5 + 5)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_figures_of_a_known_plugin(self) -> None:
        self.use_stand_in()
        result = json.loads(self.quarry(f"{self.BRIEF} --json --template-every 0.001")[0])
        expected = {
            "hashrate": 1e9,
            "verified_hashrate": 0.5e9,
            "useful_hashrate": 0.99e9,
            "clock_mhz": 1980,
            "megahashes_per_joule": 2,
            "batch_nonces": 1e6,
            "batch_host_seconds": 1e-5,
            "batch_device_seconds": 1e-3,
            "switch_p99_seconds": 0.002,
        }
        for field, value in expected.items():
            self.assertAlmostEqual(result[field] / value, 1, places=4, msg=field)
        self.assertRegex(self.quarry(self.BRIEF)[0], r"hash rate +1\.000 GH/s")

    def test_kernels_take_turns(self) -> None:
        self.use_stand_in()
        out, err = self.quarry(f"{self.BRIEF} --json --kernel all --rounds 3 --verbose")
        turns = [line for line in err.splitlines() if line in ("cuda", "cuda-loop")]
        self.assertEqual(turns[2:], ["cuda", "cuda-loop", "cuda-loop", "cuda", "cuda", "cuda-loop"])
        result = json.loads(out)
        self.assertEqual(result["kernel"], "cuda-loop")
        self.assertEqual(
            [[round(rate) for rate in each["rounds"]] for each in result["kernels"]], [[2e9] * 3, [1e9] * 3]
        )

    def test_an_absent_kernel_fails_alone(self) -> None:
        self.use_stand_in()
        self.assertRegex(
            self.quarry(f"{self.BRIEF} --kernel cuda-wgmma,cuda", 1)[0], r"1\.000 GH/s.*\ncuda-wgmma +no card"
        )

    def test_a_busy_card_needs_force(self) -> None:
        self.use_stand_in("busy")
        self.assertIn("another process is using Stand-in", self.refusal(self.BRIEF, 1))
        self.assertIn("warning: another process", self.quarry(f"{self.BRIEF} --force")[1])

    def test_ctrl_c_gives_no_figure(self) -> None:
        self.use_stand_in()
        process = self.start("bench --seconds 1000 --verbose")
        self.read_until(process.stderr, "^cuda")
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process, 1)[0], "")
        self.assertEqual(list(self.scratch.iterdir()), [])


class Tools(CommandTest):
    def test_devices(self) -> None:
        self.assertRegex(self.quarry("devices")[0], r"\(processor.*\)\n  cpu +.*cpu-scalar")

    def test_parity(self) -> None:
        self.assertRegex(self.quarry("parity --kernel cpu-scalar --count 2000")[0], r"cpu-scalar +2000 +0 .* passed\n")
        self.use_stand_in("mismatch")
        self.assertRegex(self.quarry("parity", 1)[0], r"77 +FAILED")

    def test_tune(self) -> None:
        self.assertRegex(self.quarry("tune --kernel cpu-scalar")[0], r"cpu-scalar .*H/s +best")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])

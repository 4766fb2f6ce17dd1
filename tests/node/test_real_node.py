"""The patched node that QUANTUS_NODE names, mining private chains through the plugin. Each check prints what it saw."""

import re
import signal
import subprocess
import sys
import time
import unittest
from functools import cache
from pathlib import Path
from statistics import median

from support import (
    HOPELESS,
    PLUGIN,
    ROOT,
    DevnetError,
    Node,
    await_height,
    await_state,
    best_chain,
    binary,
    enter_private_network,
    has_private_network,
    header,
    journal,
    log_times,
    measure_hashrate,
    network,
    note,
    rest,
    start,
    start_paced,
    wait_for,
)

ALONE = "--force-authoring"
STOCK_MINER = "Successfully mined and submitted"
RACE_BLOCK_SECONDS = 0.03


@cache
def hashrate_of_a_node() -> float:
    with network(1, HOPELESS) as chain:
        (node,) = chain.nodes
        start(node, ALONE, enabled=True)
        return measure_hashrate(node)


def agreed_counts(node: Node) -> tuple[int, int]:
    """Waits for the node's counts of final and orphaned blocks to be the chain's, and returns them.

    Even a lone miner can have orphans: for a moment after a block, the node may offer another template on its parent.
    """
    final = best_chain(node, node.final_height())
    made = {b["seal"] for b in journal(node) if b.get("fate") != "refused" and b["height"] <= len(final)}
    truth = sum(h.inner_hash == node.wallet.inner_hash for h in final), len(made - {h.seal for h in final})

    def counts() -> tuple[int, int]:
        blocks = node.status()["blocks"]["lifetime"]
        return blocks["final"], blocks["orphaned"]

    wait_for(f"{node.name} to count {truth}", lambda: counts() == truth, 60)
    return truth


class StartUp(unittest.TestCase):
    def test_with_no_config_file_the_stock_miner_runs(self) -> None:
        with network(1) as chain:
            (node,) = chain.nodes
            node.start(ALONE)
            node.wait_until_up()
            wait_for("a block of the stock miner", lambda: STOCK_MINER in node.log())
            self.assertNotIn("Quarry: ", node.log())
            self.assertFalse((node.chain_dir / "quarry").exists())

    def test_each_fault_ends_start_up_with_its_cause(self) -> None:
        faults: list[tuple[dict[str, object], bool, str]] = [
            ({"enabeld": True}, True, r"node\.json:\d+: mining\.enabeld.*enabled"),
            ({"plugin": "absent.so"}, True, r"quarry_devnet/absent\.so does not exist"),
            ({"enabled": True, "devices": [{"id": "ffff:ff:1f.7"}]}, True, "ffff:ff:1f.7"),
            ({"enabled": True}, False, "not a validator"),
        ]
        with network(1) as chain:
            (node,) = chain.nodes
            for mining, validator, cause in faults:
                with self.subTest(cause):
                    node.configure(**mining)
                    node.start(validator=validator)
                    with self.assertRaisesRegex(DevnetError, f"ended with status 1:(?s:.*)Quarry: .*{cause}"):
                        node.wait_until_up()
                    self.assertNotRegex(node.log(), "Local node identity|panicked")  # Its network has not started.
                    note(re.findall("Quarry: .*", node.log())[-1])
                    node.stop()

    def test_the_devnet_command_mines_and_leaves_no_node_behind(self) -> None:
        command = [ROOT / "scripts" / "node-devnet", binary(), "--blocks", "3", "--prefix", PLUGIN.parents[1]]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(sum(map(float, re.findall(r"earned ([\d.]+)", done.stdout))), 0)
        folder = re.findall(r"in (\S+)\.\.\.", done.stderr)[0]
        self.assertFalse(Path(folder).exists())
        self.assertEqual(subprocess.run(["pgrep", "-f", folder], check=False).returncode, 1)


class Mining(unittest.TestCase):
    def test_an_edit_starts_200_blocks_that_are_paid_and_a_second_node_imports(self) -> None:
        with network(2) as chain:
            miner, follower = chain.nodes
            start(miner, ALONE, enabled=False)
            time.sleep(3)  # The stock miner would have made several blocks by now.
            self.assertEqual((miner.height(), miner.status()["state"]), (0, "disabled"))

            miner.configure(enabled=True)
            began = time.monotonic()
            await_height(miner, 200)
            seconds, devices = time.monotonic() - began, miner.status()["devices"]
            height, final = rest(miner), miner.final_height()
            blocks = best_chain(miner, height)
            self.assertNotIn(STOCK_MINER, miner.log())
            self.assertEqual({block.inner_hash for block in blocks}, {miner.wallet.inner_hash})
            wait_for("the journal", lambda: {block.seal for block in blocks} <= {b["seal"] for b in journal(miner)})
            self.assertGreater(final, 0)
            self.assertEqual(agreed_counts(miner)[0], final)
            self.assertGreater(miner.balance(miner.wallet), 0)
            self.assertEqual(miner.balance(follower.wallet), 0)
            note(f"200 blocks in {seconds:.1f} s on {', '.join(device['kernel'] for device in devices)}")
            note(f"#{height} best, #{final} final, {miner.balance(miner.wallet) / 1e12:.2f} coins at the address")

            start(follower, enabled=False)
            self.assertEqual(rest(miner, follower), height)
            self.assertEqual(best_chain(follower, height), blocks)
            self.assertEqual(follower.balance(miner.wallet), miner.balance(miner.wallet))

    def test_two_miners_count_their_final_and_orphaned_blocks_as_the_chain_does(self) -> None:
        # Unpaced, a card would use up the chain's easy blocks before the race could be stopped.
        pace = int(hashrate_of_a_node() * RACE_BLOCK_SECONDS)
        with network(2) as chain:
            first, second = chain.nodes
            for node in chain.nodes:
                start_paced(node, pace, enabled=False)
            wait_for("a peer", lambda: first.rpc("system_health")["peers"])
            for node in chain.nodes:
                node.configure(enabled=True)
            await_height(first, 60)
            rest(second)
            raced = rest(first, second)

            # Nothing is final yet, so each node still holds every block that it made.
            for node in chain.nodes:
                wait_for("the journal", lambda node=node: all("fate" in b for b in journal(node)))  # type: ignore[misc]
                blocks = [block for block in journal(node) if block["fate"] != "refused"]
                headers = [header(node, "0x" + block["block_hash"]) for block in blocks]
                self.assertEqual([h.seal for h in headers], [block["seal"] for block in blocks])
                self.assertEqual({h.inner_hash for h in headers}, {node.wallet.inner_hash})
                raced = max(raced, *(block["height"] for block in blocks))

            first.configure(enabled=True)
            wait_for("the race to be final", lambda: second.final_height() >= raced, 900)
            rest(first, second)
            orphans = 0
            for node in chain.nodes:
                truth = agreed_counts(node)
                note(f"{node.name}: {truth[0]} final and {truth[1]} orphaned, by its own count and by the chain")
                orphans += truth[1]
            self.assertGreater(orphans, 0, "the race made no fork, so it showed nothing")

    def test_mining_pauses_without_peers_and_through_a_sync(self) -> None:
        with network(2) as chain:
            miner, peer = chain.nodes
            start(miner, enabled=True)
            await_state(miner, "no_peers")
            self.assertEqual(miner.height(), 0)
            start(peer, enabled=False)
            await_height(miner, 5)
            wait_for("the log to catch up", lambda: "Quarry: mining resumes" in miner.log())

            mark = len(miner.log())
            peer.stop()
            await_state(miner, "no_peers")
            note(wait_for("the reason", lambda: re.search("Quarry: .*peers.*", miner.log()[mark:]))[0])
            time.sleep(2)  # For a seal that was on its way.
            height, hashes = miner.height(), miner.status()["hashes"]
            time.sleep(2)
            self.assertEqual((miner.height(), miner.status()["hashes"]), (height, hashes))
            start(peer, enabled=False)
            await_height(miner, height + 5)

            # Left behind, the peer comes back as a miner.
            peer.stop()
            miner.stop()
            start(miner, ALONE, enabled=True)
            await_height(miner, miner.height() + 100)
            height = rest(miner)
            start(peer, enabled=True)
            await_height(peer, height + 2)
            note(wait_for("the reason", lambda: re.search("Quarry: .*sync.*", peer.log()), 10)[0])


class Stopping(unittest.TestCase):
    def test_a_signal_ends_mining_cleanly_within_two_seconds(self) -> None:
        with network(1) as chain:
            (node,) = chain.nodes
            times = []
            for how in [signal.SIGTERM] * 20 + [signal.SIGINT]:
                start(node, ALONE, enabled=True)
                await_height(node, node.height() + 2)
                began = time.monotonic()
                self.assertEqual(node.stop(how), 0)
                times.append(time.monotonic() - began)
                self.assertIn("Quarry: stopped", node.log())
                # On SIGINT the node's own mining loop returns, which the node may log as a failed essential task.
                self.assertNotRegex(node.log(), "panicked|stalled" + ("|Essential" if how == signal.SIGTERM else ""))
            note(
                f"SIGTERM: median {median(times[:20]):.2f} s, worst {max(times[:20]):.2f} s; SIGINT: {times[20]:.2f} s"
            )
            self.assertLess(max(times), 2)

    def test_after_sigkill_it_mines_on_and_settles_the_earlier_blocks(self) -> None:
        with network(1) as chain:
            (node,) = chain.nodes
            start(node, ALONE, enabled=True)
            await_height(node, 20)
            self.assertEqual(node.stop(signal.SIGKILL), -signal.SIGKILL)
            earlier = [block for block in journal(node) if block.get("fate") != "refused"]
            self.assertGreater(len(earlier), 0)

            start(node, ALONE, enabled=True)
            wait_for("finality", lambda: node.final_height() >= max(block["height"] for block in earlier), 900)
            rest(node)
            final = {block.seal for block in best_chain(node, node.final_height())}
            truth = {block["seal"]: "final" if block["seal"] in final else "orphaned" for block in earlier}
            wait_for(
                "the fates", lambda: truth.items() <= {b["seal"]: b.get("fate") for b in journal(node)}.items(), 60
            )
            self.assertEqual(node.status()["blocks"]["undecided"], [])
            note(f"{len(truth)} blocks were undecided at the kill; {list(truth.values()).count('final')} became final")


class Delays(unittest.TestCase):
    def test_templates_come_sooner_than_jobs_and_blocks_come_with_the_miner_port_open(self) -> None:
        # That port is bound on every interface.
        port = ["--miner-listen-port", "9833"] if has_private_network() else []
        with network(1, int(hashrate_of_a_node() / 3)) as chain:
            (node,) = chain.nodes
            start(node, ALONE, "--log", "quarry=debug", *port, enabled=True)
            await_height(node, 20)
            log, device = node.log(), node.status()["devices"][0]

        def milliseconds(pattern: str) -> float:
            return median(map(int, re.findall(pattern, log))) / 1000

        to_plugin, to_hash = milliseconds(r"waited at most (\d+) us"), device["switch_delay"]["p50_seconds"] * 1000
        to_submit = milliseconds(r"seal waited (\d+) us")
        note(f"medians on {device['kernel']}: template to plugin {to_plugin:.2f} ms at most, then {to_hash:.2f} ms to")
        note(f"its first hash; seal to submit {to_submit:.2f} ms")
        if not port:
            self.skipTest("the miner port needs a private network namespace")

        self.assertIn("Miner server listening", log)
        ready = log_times(log, r"Prepared block .*? hash: 0x(\w+)")
        sent = log_times(log, r"Broadcasting job .*?pre_hash=(\w+)")
        to_job = median(sent[job] - ready[job] for job in sent)
        note(f"the stock path, in the same run: template to job {to_job:.0f} ms, over {len(sent)} jobs")
        self.assertLess(to_plugin + to_hash, to_job)


if __name__ == "__main__":
    enter_private_network()
    unittest.main(testRunner=unittest.TextTestRunner(sys.stdout, verbosity=2))

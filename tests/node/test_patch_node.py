"""scripts/patch-node, on a small mock of the node's checkout."""

import difflib
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SERVICE = "node/src/service.rs"

# Only the shape that the anchors rely on, and look-alikes that they must pass over.
CHECKOUT = {
    "node/Cargo.toml": '[package]\nname = "quantus-node"\n\n[dependencies]\nlog = "0.4"\n\n[dev-dependencies]\n',
    "node/src/main.rs": "#[cfg(unix)]\nmod service;\nmod zoo;\n\nfn main() {}\n",
    SERVICE: """\
async fn mining_loop(miner_server: Option<Server>) {
\tloop {
\t\tif let Some(ref server) = miner_server {
\t\t\tserver.forget();
\t\t}
\t\t// About the branch.
\t\tif let Some(ref server) = miner_server {
\t\t\thandle_external_mining(server).await;
\t\t}
\t}
}

fn spawn_authority_tasks(task_manager: T, client: C, sync_service: S, allow_mining_without_peers: bool) {
\tlet worker_handle = work();
\tGauges::start_monitoring_task(client);
}

fn elsewhere() {
\tlet rpc_extensions_builder = 1;
}

pub fn new_full<N>(
\tconfig: Settings,
) -> Outcome {
\tlet Parts {
\t\tmut task_manager,
\t} = new_partial(&config)?;
\t#[allow(unused)]
\tlet rpc_extensions_builder = 2;
}
""",
    "Cargo.lock": "version = 4\n"
    + "".join(
        f'\n[[package]]\nname = "{name}"\nversion = "{version}"\n{more}'
        for name, version, more in [
            ("hex", "0.4.3", ""),
            ("libc", "0.2.1", ""),
            ("log", "0.4.1", ""),
            ("quantus-node", "0.10.0", 'dependencies = [\n "log",\n "sha2 0.9.9",\n]\n'),
            ("serde_json", "1.0.1", ""),
            ("sha2", "0.9.9", ""),
            ("sha2", "0.10.9", ""),
        ]
    ),
}


class PatchNode(unittest.TestCase):
    def setUp(self) -> None:
        self.checkout = Path(tempfile.mkdtemp(prefix="a checkout "))
        self.addCleanup(shutil.rmtree, self.checkout)
        self.write(CHECKOUT)

    def write(self, files: dict[str, str]) -> None:
        for file, text in files.items():
            (self.checkout / file).parent.mkdir(parents=True, exist_ok=True)
            (self.checkout / file).write_bytes(text.encode())

    def files(self) -> dict[str, str]:
        paths = (path for path in self.checkout.rglob("*") if path.is_file())
        return {str(path.relative_to(self.checkout)): path.read_bytes().decode() for path in paths}

    def patch(self, *flags: str, status: int = 0) -> str:
        command = [str(ROOT / "scripts" / "patch-node"), str(self.checkout), *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def assert_refused(self, cause: str, *flags: str) -> None:
        before = self.files()
        self.assertIn(cause, self.patch(*flags, status=1))
        self.assertEqual(self.files(), before)

    def test_only_inserts_and_each_insertion_is_in_its_place(self) -> None:
        self.patch()
        files = self.files()
        for file, stock in CHECKOUT.items():
            marks = {line[0] for line in difflib.ndiff(stock.splitlines(), files[file].splitlines())}
            self.assertEqual(marks, {" ", "+"}, file)
        self.assertRegex(files[SERVICE], r"(?s)forget.*is_loaded.*end\n\t\t// About the branch")
        self.assertRegex(files[SERVICE], r"(?s)work\(\).*quarry::connect.*ByBridge.*start_monitoring_task")
        self.assertRegex(files[SERVICE], r"quarry::load.*\n.*end\n\tlet Parts")
        self.assertRegex(files[SERVICE], r"(?s)new_partial.*keep_alive\(quarry\).*end\n\t#\[allow\(unused\)\]")
        self.assertIn("#[cfg(unix)]\nmod service;\n", files["node/src/main.rs"])
        self.assertIn(' "log",\n "quarry-host",\n "sha2 0.9.9",\n', files["Cargo.lock"])
        self.assertIn(' "serde_json",\n "sha2 0.10.9",\n]\n\n[[package]]\nname = "serde_json"', files["Cargo.lock"])

    def test_the_checkout_needs_nothing_of_this_one(self) -> None:
        self.patch()
        files = self.files()
        self.assertIn('quarry-host = { path = "quarry-host" }', files["node/Cargo.toml"])
        self.assertLessEqual({"node/quarry-host/src/bridge/mod.rs", "node/src/quarry.rs"}, files.keys())
        self.assertEqual([file for file, text in files.items() if str(ROOT) in text], [])

    def test_a_second_run_touches_nothing(self) -> None:
        self.patch()
        times = {file: (self.checkout / file).stat().st_mtime_ns for file in self.files()}
        self.assertIn("already", self.patch())
        self.assertEqual({file: (self.checkout / file).stat().st_mtime_ns for file in self.files()}, times)

    def test_an_older_patch_is_brought_up_to_date(self) -> None:
        self.patch()
        current = self.files()
        self.write({"node/quarry-host/src/old.rs": "", SERVICE: current[SERVICE].replace("quarry::load", "old::name")})
        self.patch()
        self.assertEqual(self.files(), current)

    def test_revert_restores_every_byte_and_keeps_the_users_edits(self) -> None:
        self.assertIn("no Quarry", self.patch("--revert"))
        self.patch()
        self.write({SERVICE: self.files()[SERVICE] + "// Mine.\n"})
        self.patch("--revert")
        self.assertEqual(self.files(), CHECKOUT | {SERVICE: CHECKOUT[SERVICE] + "// Mine.\n"})
        self.assertFalse((self.checkout / "node" / "quarry-host").exists())

    def test_a_node_that_gates_its_own_authoring_is_left_to_it(self) -> None:
        later = CHECKOUT[SERVICE].replace("\tloop {\n", "\tloop {\n\t\thandle.set_authoring_enabled(true);\n")
        self.write({SERVICE: later.replace("Option<Server>", "Option<Server>, max_tip_age: u64")})
        self.patch()
        self.assertRegex(self.files()[SERVICE], r"(?s)set_authoring_enabled.*is_loaded.*Pauses::ByNode")

    def test_a_missing_anchor_is_named_and_nothing_changes(self) -> None:
        for file, old, cause in [
            (SERVICE, "fn new_full", "missing anchor: fn new_full"),
            (SERVICE, "new_partial", "fn new_full: missing anchor: the call of new_partial"),
            (SERVICE, "rpc_extensions_builder = 2", "fn new_full: missing anchor: let rpc_extensions_builder"),
            (SERVICE, "start_monitoring_task", "missing anchor: the call of start_monitoring_task"),
            (SERVICE, "worker_handle", "missing anchor: the variable worker_handle"),
            (SERVICE, "handle_external_mining", "missing anchor: the branch that calls handle_external_mining"),
            ("node/src/main.rs", "mod service", "main.rs: missing anchor: mod service;"),
            ("node/Cargo.toml", "[dependencies]", "Cargo.toml: missing anchor: [dependencies]"),
            ("Cargo.lock", "0.10.9", "missing anchor: the package sha2 0.10"),
        ]:
            with self.subTest(cause):
                self.write(CHECKOUT | {file: CHECKOUT[file].replace(old, "renamed")})
                self.assert_refused(cause)

    def test_an_anchor_that_occurs_twice_is_refused(self) -> None:
        self.write({SERVICE: CHECKOUT[SERVICE].replace("server.forget()", "handle_external_mining(server)")})
        self.assert_refused("ambiguous anchor")

    def test_a_folder_that_is_no_checkout_is_refused(self) -> None:
        shutil.rmtree(self.checkout / "node")
        self.assert_refused("node/Cargo.toml: missing anchor")

    def test_the_users_own_files_are_never_replaced(self) -> None:
        for file in ("node/src/quarry.rs", "node/quarry-host/notes.txt"):
            with self.subTest(file):
                self.write({file: "Mine.\n"})
                self.assert_refused("is not Quarry's")
                self.assert_refused("is not Quarry's", "--revert")
                (self.checkout / file).unlink()

    def test_a_lost_marker_costs_none_of_the_nodes_lines(self) -> None:
        self.patch()
        self.write({SERVICE: self.files()[SERVICE].replace("\t\t// quarry: end\n", "", 1)})
        self.assert_refused("lost its partner", "--revert")


if __name__ == "__main__":
    unittest.main()

//! The whole bridge, with the real plugin mining on the CPU.

use std::path::Path;
use std::sync::Mutex;

use quarry_host::{Bridge, ErrorKind, Node, Pauses, LOG_TARGET};
use serde_json::{json, Value};

use crate::chain::Chain;
use crate::support::{eventually, save_config, scratch};

const EASY: u64 = 50;
const HOPELESS: u64 = u64::MAX - 1;

fn settings(enabled: bool) -> Value {
    json!({"enabled": enabled, "engine": "cpu", "cpu": {"threads": 1}})
}

fn connect(folder: &Path, chain: &Chain, enabled: bool) -> Bridge {
    let mut bridge = Bridge::open(&save_config(folder, settings(enabled)), folder).unwrap();
    bridge.connect(chain.clone(), Pauses::ByBridge).unwrap();
    bridge
}

#[track_caller]
fn await_status(bridge: &Bridge, pointer: &str, expected: impl Into<Value>) {
    let expected = expected.into();
    eventually(|| bridge.miner().status().unwrap().pointer(pointer) == Some(&expected));
}

fn mine_block(chain: &Chain) {
    chain.state().build(EASY);
    eventually(|| chain.candidate().is_none());
}

#[test]
fn a_refused_seal_is_followed_by_another_and_each_fate_is_counted() {
    let chain = Chain::new();
    let bridge = connect(&scratch(), &chain, true);
    chain.state().refusals = 2;
    mine_block(&chain);
    mine_block(&chain);
    await_status(&bridge, "/blocks/recent/0/fate", "best");
    await_status(&bridge, "/blocks/recent/0/block_hash", hex::encode(chain.best_hash()));

    chain.state().retract(2);
    chain.state().extend([9; 64]);
    await_status(&bridge, "/blocks/recent/0/fate", "imported");
    chain.state().final_height = 2;
    for (count, expected) in [("found", 4), ("refused", 2), ("final", 1), ("orphaned", 1), ("pending", 0)] {
        await_status(&bridge, &format!("/blocks/{count}"), expected);
    }
    drop(bridge);
    assert_eq!(chain.users(), 1, "a thread still holds the node");
}

#[test]
fn the_template_and_the_reason_for_a_pause_reach_the_plugin() {
    let chain = Chain::new();
    let bridge = connect(&scratch(), &chain, true);
    chain.state().build(HOPELESS);
    await_status(&bridge, "/difficulty", HOPELESS.to_string());
    await_status(&bridge, "/height", 1);
    chain.state().syncing = true;
    await_status(&bridge, "/state", "syncing");
    chain.state().alone = true;
    await_status(&bridge, "/state", "no_peers");
    chain.state().syncing = false;
    chain.state().alone = false;
    await_status(&bridge, "/state", "mining");
}

#[test]
fn blocks_that_a_restart_left_undecided_are_settled() {
    let (folder, chain) = (scratch(), Chain::new());
    let bridge = connect(&folder, &chain, true);
    mine_block(&chain);
    mine_block(&chain);
    drop(bridge);

    chain.state().retract(2);
    chain.state().extend([9; 64]);
    chain.state().final_height = 2;
    let bridge = connect(&folder, &chain, false);
    await_status(&bridge, "/blocks/lifetime/final", 1);
    await_status(&bridge, "/blocks/lifetime/orphaned", 1);
    await_status(&bridge, "/blocks/undecided", json!([]));
}

#[test]
fn an_edit_starts_an_idle_plugin_on_the_template_that_it_has() {
    let (folder, chain) = (scratch(), Chain::new());
    chain.state().build(EASY);
    let bridge = connect(&folder, &chain, false);
    await_status(&bridge, "/state", "disabled");
    assert!(chain.candidate().is_some());
    save_config(&folder, settings(true));
    eventually(|| chain.candidate().is_none());
}

#[test]
fn what_the_plugin_refuses_fails_the_start_with_its_words() {
    let folder = scratch();
    let refusal = |mining| Bridge::open(&save_config(&folder, mining), &folder).err().expect("it started");
    let misspelt = refusal(json!({"enabeld": true}));
    assert_eq!(misspelt.kind(), ErrorKind::Config);
    assert!(misspelt.to_string().contains("enabled"), "{misspelt}");
    assert_eq!(refusal(json!({"enabled": true, "devices": [{"id": "ffff:ff:1f.7"}]})).kind(), ErrorKind::Device);
}

#[test]
fn the_plugins_lines_and_each_fate_reach_the_log() {
    struct Lines(Mutex<Vec<String>>);
    impl log::Log for Lines {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            self.0.lock().unwrap().push(format!("{}: {}", record.target(), record.args()));
        }
        fn flush(&self) {}
    }
    static LINES: Lines = Lines(Mutex::new(Vec::new()));
    log::set_logger(&LINES).unwrap();
    log::set_max_level(log::LevelFilter::Info);

    let chain = Chain::new();
    chain.state().alone = true;
    let _bridge = connect(&scratch(), &chain, true);
    let logged = |part: &str| {
        let ours = format!("{LOG_TARGET}: Quarry: ");
        LINES.0.lock().unwrap().iter().any(|line| line.starts_with(&ours) && line.contains(part))
    };
    eventually(|| logged("no peers"));
    chain.state().alone = false;
    mine_block(&chain);
    eventually(|| logged(&format!("our block #1 (0x{}) is on the best chain", hex::encode(chain.best_hash()))));
}

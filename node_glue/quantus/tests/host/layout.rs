//! Has the C compiler check each Rust layout and constant against the header.

use std::mem::offset_of;

use quarry_host::{abi, Fate, Pause};

use crate::support::{compile, scratch};

fn size_of_field<T, F>(_: fn(&T) -> &F) -> usize {
    size_of::<F>()
}

macro_rules! layout {
    ($rust:ident as $c:ident: $($field:ident),+) => {{
        // Naming every field in a pattern means that none can be left out.
        let _ = |abi::$rust { $($field: _),+ }| ();
        let c = stringify!($c);
        vec![
            format!("sizeof({c}) == {}", size_of::<abi::$rust>()),
            format!("_Alignof({c}) == {}", align_of::<abi::$rust>()),
            $(format!("offsetof({c}, {}) == {}", stringify!($field), offset_of!(abi::$rust, $field)),
              format!("sizeof((({c}*)0)->{}) == {}", stringify!($field), size_of_field(|s: &abi::$rust| &s.$field))),+
        ]
    }};
}

macro_rules! constants {
    ($($c:ident = $rust:expr),+) => { vec![$(format!("QUARRY_{} == {}", stringify!($c), $rust as i64)),+] };
}

#[test]
fn structs_and_constants_match_the_header() {
    let claims = [
        layout!(Error as quarry_error: size, capacity, text),
        layout!(Template as quarry_template: size, reserved, id, height, pre_hash, difficulty),
        layout!(Seal as quarry_seal: size, reserved, template_id, pre_hash, seal, engine, found_ns),
        layout!(Outcome as quarry_outcome: size, fate, height, seal, block_hash),
        layout!(Options as quarry_options: size, abi_version, config_path, overrides, data_dir, user, on_seal, on_log),
        layout!(Api as quarry_api:
            size, abi_version, version, create, destroy, set_template, pause, report, status, run_tool),
        constants!(ABI_VERSION = abi::ABI_VERSION, OK = abi::OK, ERROR_CONFIG = abi::ERROR_CONFIG),
        constants!(ERROR_DEVICE = abi::ERROR_DEVICE, ERROR_BUFFER = abi::ERROR_BUFFER),
        constants!(LOG_ERROR = abi::LOG_ERROR, LOG_WARNING = abi::LOG_WARNING, LOG_INFO = abi::LOG_INFO),
        constants!(PAUSE_NO_TEMPLATE = Pause::NoTemplate, PAUSE_SYNCING = Pause::Syncing),
        constants!(PAUSE_NO_PEERS = Pause::NoPeers, FATE_REFUSED = Fate::Refused, FATE_IMPORTED = Fate::Imported),
        constants!(FATE_BEST = Fate::Best, FATE_FINAL = Fate::Final, FATE_ORPHANED = Fate::Orphaned),
    ];
    let mut source = vec!["#include <quarry.h>".to_owned()];
    source.extend(claims.concat().iter().map(|claim| format!("_Static_assert({claim}, \"{claim}\");")));
    compile(&source.join("\n"), &scratch().join("layout.o"), &["-c"]);
}

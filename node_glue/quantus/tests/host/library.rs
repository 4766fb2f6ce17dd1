use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;

use quarry_host::{ErrorKind, Library};
use serde_json::json;

use crate::support::{compile, library, plugin, save_config, scratch};

#[track_caller]
fn assert_refused(path: &Path, cause: &str) {
    let error = Library::open(path, None).err().expect("it loaded");
    assert_eq!(error.kind(), ErrorKind::Plugin);
    let expected = format!("the plugin {} {cause}", path.display());
    assert!(error.to_string().starts_with(&expected), "{error}");
}

#[test]
fn each_way_of_failing_to_load_has_its_own_message() {
    let folder = scratch();
    let shared = |name: &str, source: &str, flags: &[&str]| {
        compile(source, &folder.join(name), &[&["-shared", "-fPIC"], flags].concat());
        folder.join(name)
    };
    let table =
        |fields| format!("const void* quarry_get_api(void) {{ static unsigned t[] = {{{fields}}}; return t; }}");

    assert_refused(&folder.join("absent.so"), "does not exist");
    assert_refused(&folder, "is not a file");
    let other = shared("other.so", "int other(void) { return 1; }", &["-Wl,-soname,libnowhere.so"]);
    assert_refused(&other, "has no symbol quarry_get_api");
    assert_refused(&other.with_extension("c"), "cannot be loaded");
    fs::write(folder.join("half.so"), &fs::read(&other).unwrap()[..5000]).unwrap();
    assert_refused(&folder.join("half.so"), "is cut short");
    assert_refused(&shared("later.so", &table("8, 2"), &[]), "has ABI version 2, but this node needs 1");
    assert_refused(&shared("short.so", &table("8, 1"), &[]), "is older than this node needs");
    assert_refused(&shared("null.so", "void* quarry_get_api(void) { return 0; }", &[]), "gave no table");

    let gone = shared("gone.so", "int gone(void) { return 1; }", &["-Wl,-soname,libgone.so"]);
    let needy = shared("needy.so", "int gone(void); int use(void) { return gone(); }", &[gone.to_str().unwrap()]);
    assert_refused(&needy, "lacks a dependency: libgone.so");
}

#[test]
fn the_plugin_loads_only_with_the_checksum_that_is_asked_for() {
    let folder = scratch();
    let printed = Command::new("sha256sum").arg(plugin()).output().unwrap().stdout;
    let actual = String::from_utf8_lossy(&printed[..64]);
    let library = Library::load(&save_config(&folder, json!({"plugin_sha256": actual}))).unwrap();
    assert_eq!(library.version(), env!("CARGO_PKG_VERSION"));

    let wrong = "0".repeat(64);
    let error = Library::load(&save_config(&folder, json!({"plugin_sha256": wrong}))).err().unwrap().to_string();
    assert!(error.ends_with(&format!("has SHA-256 {actual}, but mining.plugin_sha256 is {wrong}")), "{error}");
}

#[test]
fn with_no_plugin_key_the_one_beside_the_program_comes_first() {
    let lib = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("lib");
    _ = fs::remove_dir_all(&lib);
    fs::create_dir_all(&lib).unwrap();
    std::os::unix::fs::symlink(plugin(), lib.join("libquarry.so.1")).unwrap();
    let library = Library::load(&save_config(&scratch(), json!({"plugin": null}))).unwrap();
    assert_eq!(library.path(), lib.join("libquarry.so.1"));
}

#[test]
fn a_tool_hands_over_its_result() {
    let (config, mut last) = (save_config(&scratch(), json!({"engine": "cpu"})), json!(null));
    let keep = |output| {
        last = output;
        ControlFlow::Continue(())
    };
    library().run_tool(&config.path, &json!({"tool": "parity", "count": 100}), keep).unwrap();
    assert_eq!((&last["event"], &last["passed"]), (&json!("result"), &json!(true)));
}

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use quarry_host::{Config, Library};
use serde_json::{json, Value};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub fn plugin() -> PathBuf {
    env::var_os("QUARRY_PLUGIN").map_or_else(|| repository().join("build/lib/libquarry.so"), PathBuf::from)
}

pub fn library() -> Library {
    Library::open(&plugin(), None).unwrap()
}

/// An empty folder, named after the running test.
pub fn scratch() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(thread::current().name().unwrap().replace("::", "-"));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Saves `node.json` by rename, with the real plugin unless `mining` names another.
pub fn save_config(folder: &Path, mut mining: Value) -> Config {
    mining.as_object_mut().unwrap().entry("plugin").or_insert(json!(plugin()));
    let (draft, file) = (folder.join("draft"), folder.join("node.json"));
    fs::write(&draft, json!({ "mining": mining }).to_string()).unwrap();
    fs::rename(draft, &file).unwrap();
    Config::read(&file).unwrap()
}

/// Compiles C that may include `quarry.h`.
pub fn compile(source: &str, output: &Path, flags: &[&str]) {
    let file = output.with_extension("c");
    fs::write(&file, source).unwrap();
    let mut cc = Command::new("cc");
    cc.arg("-I").arg(repository().join("plugin/include")).arg(file).arg("-o").arg(output).args(flags);
    let ran = cc.output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "the condition never held");
        thread::sleep(Duration::from_millis(5));
    }
}

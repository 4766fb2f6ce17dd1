//! Finds the node config file, and reads from it only what it takes to load the plugin. Every other key is the plugin's
//! to judge, so the rules exist once.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::relaxed_json::{self, Fault};
use crate::{Error, ErrorKind, Result};

const FILE_NAME: &str = "node.json";
const PATH_VARIABLE: &str = "QUARRY_CONFIG";
const MAX_BYTES: u64 = 1 << 20;

/// The node config file, and the plugin that it asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The file; absolute.
    pub path: PathBuf,
    /// `mining.plugin`; absolute.
    pub plugin: Option<PathBuf>,
    /// `mining.plugin_sha256`.
    pub plugin_sha256: Option<[u8; 32]>,
}

impl Config {
    /// Reads the file that `QUARRY_CONFIG` names, which must exist, or else `node.json` in `chain_dir` if it is there.
    pub fn find(chain_dir: &Path) -> Result<Option<Self>> {
        if let Some(named) = std::env::var_os(PATH_VARIABLE).filter(|named| !named.is_empty()) {
            return Self::read(Path::new(&named)).map(Some);
        }
        let path = chain_dir.join(FILE_NAME);
        // A broken link or a forbidden folder is a fault to report, not a wish for the stock node.
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            _ => Self::read(&path).map(Some),
        }
    }

    /// Reads the file at `path`. One that passes here may still be refused by [`Miner::create`](crate::Miner::create).
    pub fn read(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(|error| refuse(path.display(), error))?;
        let file = path.display();
        let bytes = read_bytes(&path).map_err(|error| refuse(&file, format!("cannot be read: {error}")))?;
        let root = relaxed_json::parse(&bytes).map_err(|Fault { line, problem }| {
            refuse(
                format!("{file}:{line}"),
                format!("{problem} (`quarry check-config` on this file may suggest a fix)"),
            )
        })?;
        let Some(mining) = root.get("mining").filter(|mining| mining.is_object()) else {
            return Err(refuse(file, r#"has no "mining" section; {"mining": {"enabled": true}} is enough"#));
        };

        let folder = path.parent().unwrap_or(&path);
        let plugin = optional(&mining["plugin"], |text| {
            let is_path = !text.is_empty() && !text.starts_with('~') && !text.contains(|c: char| c.is_ascii_control());
            is_path.then(|| folder.join(text).components().collect())
        })
        .ok_or_else(|| refuse(&file, "mining.plugin: must be a path in quotes (~ is not expanded)"))?;
        let plugin_sha256 = optional(&mining["plugin_sha256"], |text| hex::decode(text).ok()?.try_into().ok())
            .ok_or_else(|| refuse(&file, "mining.plugin_sha256: must be 64 hex digits, as sha256sum prints them"))?;
        Ok(Self { path, plugin, plugin_sha256 })
    }
}

fn refuse(place: impl Display, problem: impl Display) -> Error {
    Error::new(ErrorKind::Config, format!("{place}: {problem}"))
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other("it is over 1 MiB"));
    }
    Ok(bytes)
}

/// Reads a key that may be absent or null. The outer `None` is a value that `parse` refuses, or that is no string.
fn optional<T>(value: &Value, parse: impl FnOnce(&str) -> Option<T>) -> Option<Option<T>> {
    match value {
        Value::Null => Some(None),
        value => parse(value.as_str()?.trim_matches([' ', '\t', '\u{a0}'])).map(Some),
    }
}

use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;

use quarry_host::{Config, ErrorKind};
use serde_json::{json, Value};

use crate::support::{library, repository, scratch};

/// The crate and the plugin together give the verdict. A tool reads the file as `create` does, but opens no port.
#[test]
fn the_shared_cases_get_the_verdicts_of_the_cpp_loader() {
    let folder = repository().join("tests/config/cases");
    let manifest: Value = serde_json::from_slice(&fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    let cases = manifest["cases"].as_array().unwrap();
    assert!(cases.len() > 50);
    let library = library();

    for case in cases {
        let file = case["file"].as_str().unwrap();
        let verdict = Config::read(&folder.join(file)).and_then(|config| {
            match library.run_tool(&config.path, &json!({"tool": "tune"}), |_| ControlFlow::Break(())) {
                // That this machine lacks a card is no verdict on the file.
                Err(error) if error.kind() != ErrorKind::Device => Err(error),
                _ => Ok(config),
            }
        });
        if case["accept"] == true {
            let config = verdict.unwrap_or_else(|error| panic!("{file} was refused: {error}"));
            let expected =
                |key| case["settings"][key].as_str().map(|text| text.replace("{dir}", folder.to_str().unwrap()));
            assert_eq!(config.plugin, expected("plugin").map(PathBuf::from), "{file}");
            assert_eq!(config.plugin_sha256.map(hex::encode), expected("plugin_sha256"), "{file}");
        } else {
            let error = verdict.expect_err(file);
            assert_eq!(error.kind(), ErrorKind::Config, "{file}: {error}");
            assert!(error.to_string().contains(file), "{error}");
        }
    }
}

#[test]
fn a_syntax_fault_keeps_its_line_among_comments() {
    let file = scratch().join("node.json");
    fs::write(&file, "/* one\r\ntwo */ {\"mining\": { // three\r\n\"plugin\": \"a\\\"//\" \"x\"}}").unwrap();
    let error = Config::read(&file).unwrap_err().to_string();
    assert!(error.starts_with(&format!("{}:3: not valid JSON: expected `,` or `}}`", file.display())), "{error}");
}

#[test]
fn the_size_limit_is_one_mebibyte() {
    let file = scratch().join("node.json");
    let padded = |size: usize| format!("{{\"mining\":{{}}}}{}", " ".repeat(size - 13));
    fs::write(&file, padded(1 << 20)).unwrap();
    assert_eq!(Config::read(&file).unwrap().plugin, None);
    fs::write(&file, padded((1 << 20) + 1)).unwrap();
    assert!(Config::read(&file).unwrap_err().to_string().contains("over 1 MiB"));
}

/// One test, as it alone may touch the variable.
#[test]
fn only_a_file_that_is_plainly_absent_means_the_stock_node() {
    let folder = scratch();
    let (usual, named) = (folder.join("node.json"), folder.join("other.json"));
    std::env::remove_var("QUARRY_CONFIG");
    assert_eq!(Config::find(&folder).unwrap(), None);
    std::os::unix::fs::symlink("target.json", &usual).unwrap();
    assert!(Config::find(&folder).unwrap_err().to_string().contains("node.json: cannot be read"));
    fs::write(folder.join("target.json"), r#"{"mining": {}}"#).unwrap();
    assert_eq!(Config::find(&folder).unwrap().unwrap().path, usual);

    std::env::set_var("QUARRY_CONFIG", &named);
    assert!(Config::find(&folder).unwrap_err().to_string().contains("other.json: cannot be read"));
    fs::copy(&usual, &named).unwrap();
    assert_eq!(Config::find(&folder).unwrap().unwrap().path, named);
}

//! Holds the layering: which top-level module may import which.

use std::fs;
use std::path::Path;

use regex::Regex;

/// Lowest first. A module imports only those of a lower layer.
const LAYERS: [&[&str]; 6] =
    [&["ledger"], &["config"], &["github"], &["engine"], &["tools", "web"], &["cli"]];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

fn check(module: &str, path: &Path, import: &Regex) {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .for_each(|it| check(module, &it.unwrap().path(), import));
    }
    for found in import.captures_iter(&fs::read_to_string(path).unwrap()) {
        let (file, other) = (path.display(), &found[1]);
        assert_ne!(other, "{", "{file}: give each `use crate::` one module");
        assert!(other == module || layer(other) < layer(module), "{file} must not import {other}");
    }
}

#[test]
fn no_module_imports_one_above_or_beside_it() {
    let import = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    for module in LAYERS.concat() {
        check(module, &Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module), &import);
    }
}

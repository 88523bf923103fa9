//! The manual's examples are real: its configurations pass `check`, its commands exist, its links lead somewhere.

mod reference;
mod tutorials;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use dispatch_tests::Sandbox;
use regex::Regex;
use shared::alert::AlertKind;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The READMEs, and every page under `docs/`.
pub(crate) fn pages() -> Vec<(PathBuf, String)> {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let docs = checkout().join("docs");
    let folders = list(&docs).filter(|path| path.is_dir()).chain([docs.clone(), checkout()]);
    let files = folders.flat_map(|folder| list(&folder));
    let paths = files.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// What GitHub makes of a heading, for links.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}

/// Each fenced block's label and text.
pub(crate) fn blocks(page: &str) -> Vec<(&str, &str)> {
    let fence = Regex::new(r"(?ms)^```([^\n]*)\n(.*?)^```$").unwrap();
    fence.captures_iter(page).map(|block| block.extract().1.into()).collect()
}

#[test]
fn every_configuration_passes_check_and_every_fragment_is_toml() {
    let mut checked = 0;
    for (path, page) in pages() {
        for (label, text) in blocks(&page) {
            let sandbox = Sandbox::new();
            let args = ["check", "--config", "example.toml"];
            sandbox.write("example.toml", text);
            let output = match label {
                "toml relay" => sandbox.relay(args).run(),
                "toml runner" => sandbox.runner(args).run(),
                "toml" => {
                    assert!(text.parse::<toml::Table>().is_ok(), "{}:\n{text}", path.display());
                    continue;
                }
                _ => continue,
            };
            assert_eq!(output.code, 0, "{}:\n{text}\n{output}", path.display());
            checked += 1;
        }
    }
    assert!(checked >= 5, "only {checked} examples were found");
}

#[test]
fn every_command_and_flag_in_a_shell_example_exists() {
    let command = Regex::new(r"(?m)^(?:\$ |sudo (?:-E )?|exec )*(relay|runner) ([a-z]+(?: (?:add|serve|token|issue|export|explain|status|list|revoke)\b)*)([^#|>\n]*)").unwrap();
    let flag = Regex::new(r" (--[a-z0-9-]+)").unwrap();
    let (sandbox, mut helps) = (Sandbox::new(), HashMap::new());
    for (path, page) in pages() {
        let shell =
            blocks(&page).into_iter().filter(|(label, _)| matches!(*label, "sh" | "console"));
        for (line, [program, words, rest]) in
            shell.flat_map(|(_, text)| command.captures_iter(text)).map(|it| it.extract())
        {
            let help = helps.entry(format!("{program} {words}")).or_insert_with(|| {
                let args = words.split(' ').chain(["--help"]);
                if program == "relay" { sandbox.relay(args) } else { sandbox.runner(args) }
                    .run()
                    .exits(0)
                    .stdout
            });
            for (_, [flag]) in flag.captures_iter(rest).map(|it| it.extract()) {
                assert!(help.contains(flag), "{}: `{line}` has no {flag}", path.display());
            }
        }
    }
    assert!(helps.len() >= 20, "only {} commands were found", helps.len());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchors = |page: &str| -> BTreeSet<String> {
        page.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
    };
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let has = |anchor: regex::Match| {
                anchors(&fs::read_to_string(&target).unwrap()).contains(anchor.as_str())
            };
            assert!(
                target.exists() && found.get(2).is_none_or(has),
                "{}: {}",
                path.display(),
                &found[0]
            );
        }
    }
}

#[test]
fn every_source_file_that_the_architecture_names_exists() {
    let (path, page) =
        pages().into_iter().find(|(path, _)| path.ends_with("architecture.md")).unwrap();
    let named = Regex::new(r"`((?:relay|runner|shared|tests)/[\w/.]*)`").unwrap();
    assert!(named.find_iter(&page).count() > 30);
    for (_, [file]) in named.captures_iter(&page).map(|it| it.extract()) {
        assert!(path.with_file_name("..").join(file).exists(), "{file}");
    }
}

#[test]
fn each_runbook_has_an_entry_for_every_kind_of_alert_and_no_other() {
    let kinds = BTreeSet::from_iter(AlertKind::ALL.iter().map(AlertKind::to_string));
    for page in ["docs/runbook.md", "docs/ja/runbook.md"] {
        let text = fs::read_to_string(checkout().join(page)).unwrap();
        let entries = text.lines().filter_map(|line| line.strip_prefix("### "));
        assert_eq!(BTreeSet::from_iter(entries.map(str::to_owned)), kinds, "{page}");
    }
}

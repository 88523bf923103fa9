//! The committed JSON Schemas, which editors read.

use dispatch_tests::{Output, Sandbox};

use crate::manual::{blocks, pages};
use crate::packaging::support::{checkout, run, tool};

/// Validates the files after the schema, and prints each mistake.
const VALIDATE: &str = r#"
import json, sys, tomllib, jsonschema
schema = json.load(open(sys.argv[1]))
kind = jsonschema.validators.validator_for(schema)
kind.check_schema(schema)
valid = True
for file in sys.argv[2:]:
    document = json.loads(json.dumps(tomllib.load(open(file, "rb")), default=str))
    for error in kind(schema).iter_errors(document):
        valid = False
        print(file, error.json_path, error.message)
sys.exit(0 if valid else 3)
"#;

fn validate(sandbox: &Sandbox, program: &str, files: &[String]) -> Output {
    let schema = checkout().join(format!("schemas/{program}.schema.json"));
    let mut python = tool("python3", sandbox.root());
    run(python.args(["-c", VALIDATE]).arg(schema).args(files))
}

/// Writes out each whole configuration of `program` that the manual shows.
fn from_the_manual(sandbox: &Sandbox, program: &str) -> Vec<String> {
    let mut files = Vec::new();
    for (_, page) in pages() {
        let whole =
            blocks(&page).into_iter().filter(|(label, _)| *label == format!("toml {program}"));
        for (_, text) in whole {
            let file = format!("{program}-{}.toml", files.len());
            sandbox.write(&file, text);
            files.push(file);
        }
    }
    assert!(!files.is_empty(), "the manual shows no configuration of {program}");
    files
}

#[test]
#[ignore = "conformance: needs Python's jsonschema"]
fn conformance_real_configurations_fit_the_schemas() {
    let sandbox = Sandbox::new();
    sandbox.relay(["init"]).run().exits(0);
    let example = checkout().join(".github/runner.toml").display().to_string();
    for (program, own) in [("relay", "relay.toml".to_owned()), ("runner", example)] {
        let mut files = from_the_manual(&sandbox, program);
        files.push(own);
        validate(&sandbox, program, &files).exits(0);
    }
}

#[test]
#[ignore = "conformance: needs Python's jsonschema"]
fn conformance_a_misspelt_key_does_not_fit() {
    let job = "[jobs.a]\nrepo = 'a/b'\nevent_type = 'a'\nschedule = '0 0 * * *'\n";
    let task = "[[batches.a.tasks]]\nname = 'a'\nrun = 'true'\n";
    let hook = "[alerts.a]\nkind = 'webhook'\nurl = 'https://example.com'\n";
    let sandbox = Sandbox::new();
    for (program, text, right, wrong) in [
        ("relay", format!("KEY = 'UTC'\n{job}"), "timezone", "timezome"),
        ("relay", format!("{job}KEY = '1h'"), "catch_up", "catchup"),
        ("relay", format!("{hook}KEY = 'ja'"), "language", "langauge"),
        ("relay", "[calendars.a]\nKEY = 'JP'".to_owned(), "country", "contry"),
        ("runner", format!("KEY = 'UTC'\n{task}"), "timezone", "timezome"),
        ("runner", "[batches.a]\nKEY = '1h'".to_owned(), "grace", "grase"),
        ("runner", format!("{task}KEY = 1"), "retries", "retrys"),
    ] {
        let with = |key: &str| {
            sandbox.write("file.toml", text.replace("KEY", key));
            validate(&sandbox, program, &["file.toml".to_owned()])
        };
        with(right).exits(0);
        with(wrong).exits(3).stdout_has(wrong);
    }
}

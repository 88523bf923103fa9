//! Against published files, and the package that the built-in data comes from.

use std::path::{Path, PathBuf};
use std::process::Command;

use chrono::NaiveDate;
use dispatch_shared::calendar::Day;

use crate::{date, days_off, of_file};

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn sample(name: &str) -> Vec<u8> {
    reference(&format!("holidays/{name}"))
}

fn reference(name: &str) -> Vec<u8> {
    let reference = std::env::var_os("REFERENCE_DIR")
        .map_or_else(|| project().join("../shared"), PathBuf::from);
    let path = reference.join("data").join(name);
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[test]
#[ignore = "conformance: needs the holiday samples"]
fn conformance_published_files_give_the_expected_days() {
    let expected = String::from_utf8(sample("expected.tsv")).unwrap();
    let rows: Vec<Vec<&str>> =
        expected.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 40);
    for row in rows {
        let [file, day, answer, note] = row[..] else { panic!("{row:?}") };
        let tag = note.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(tag, _)| tag);
        let options = match tag {
            Some(division) if file.ends_with(".json") => format!("division = '{division}'"),
            _ => String::new(),
        };
        let found = match of_file(sample(file), &options).unwrap().day(date(day)) {
            Day::Off(_) => "off",
            Day::Open(_) => "work",
            Day::Uncovered if tag == Some("past-end") => "work",
            Day::Uncovered => "uncovered",
        };
        assert_eq!(found, answer, "{row:?}");
    }
}

#[test]
#[ignore = "conformance: needs the holiday samples"]
fn conformance_japan_agrees_with_its_cabinet_office() {
    let official = of_file(sample("syukujitsu.csv"), "").unwrap();
    let (built_in, _) = crate::load("country = 'JP'\nweekend = []", &[]).unwrap();
    assert_eq!(official.covered_until(), Some(date("2027-12-31")));
    for year in 2000..=2027 {
        assert_eq!(days_off(&built_in, year), days_off(&official, year), "{year}");
    }
}

#[test]
#[ignore = "conformance: needs the calendar cases"]
fn conformance_calendar_cases_are_read_right_or_refused_with_their_cause() {
    #[derive(serde::Deserialize)]
    struct Case {
        file: String,
        window: [NaiveDate; 2],
        days_off: Vec<NaiveDate>,
        accept_refusal: bool,
        #[serde(default)]
        cause: Vec<String>,
    }

    let cases: Vec<Case> = serde_json::from_slice(&reference("calendar-cases/cases.json")).unwrap();
    assert!(cases.len() >= 24);
    let mut wrong = Vec::new();
    for Case { file, window: [first, last], days_off, accept_refusal, cause } in cases {
        let bytes = reference(&format!("calendar-cases/{file}"));
        match crate::load(&format!("weekend = []\nfiles = ['{file}']"), &[(&file, &bytes)]) {
            Ok((calendar, _)) => {
                let days = first.iter_days().take_while(|day| *day <= last);
                let off: Vec<_> =
                    days.filter(|day| !matches!(calendar.day(*day), Day::Open(_))).collect();
                wrong.extend((off != days_off).then(|| format!("{file}: {off:?}")));
            }
            Err(error) => {
                let is_named =
                    error.contains(&file) && cause.iter().any(|text| error.contains(text));
                wrong.extend((!accept_refusal || !is_named).then_some(error));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "conformance: needs python3 with holidays==0.111"]
fn conformance_built_in_data_agrees_with_python_holidays() {
    let output =
        Command::new(project().join("scripts/holidays")).arg("--working-days").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (places, mut wrong) = (String::from_utf8(output.stdout).unwrap(), Vec::new());
    assert!(places.lines().count() > 900);
    for row in places.lines() {
        let [code, first, flags] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let (calendar, _) = crate::load(&format!("country = '{code}'"), &[]).unwrap();
        let last = calendar.covered_until().unwrap();
        assert!(
            date(first).iter_days().nth(flags.len()).unwrap() > last,
            "{code} outlasts its source"
        );
        for (day, flag) in date(first).iter_days().take_while(|day| *day <= last).zip(flags.chars())
        {
            if !matches!((calendar.day(day), flag), (Day::Open(_), '1') | (Day::Off(_), '0')) {
                wrong.push(format!("{code} {day}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{} days differ: {:?}", wrong.len(), &wrong[..wrong.len().min(50)]);
}

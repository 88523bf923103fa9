//! Makes the workflow's own jobs wait for the claim.

use std::sync::LazyLock;

use regex::Regex;
use shared::record::BEGIN_JOB;
use shared::text::sanitize;
use yaml_serde::Value;
use yamlpath::{Route, route};

use crate::github::workflow::{WorkJob, work_jobs};
use crate::tools::migrate::gates::any_entry;
use crate::tools::migrate::source::{Edit, Scalar, Source, UNUSUAL};

pub(super) fn edits(source: &Source) -> Result<Vec<Edit>, String> {
    let mut edits = Vec::new();
    for job in work_jobs(&source.tree).filter(|job| job.lacks_check()) {
        let found = of_job(source, job);
        edits.extend(found.map_err(|why| format!("the job `{}`: {why}", sanitize(job.name)))?);
    }
    Ok(edits)
}

fn of_job(source: &Source, job: WorkJob) -> Result<Vec<Edit>, String> {
    static ANY_SUCCEEDED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)needs\.\*\.result\s*,\s*'success'").expect("a valid regex")
    });
    if any_entry(job.keys, &|_, it| it.as_str().is_some_and(|it| ANY_SUCCEEDED.is_match(it))) {
        return Err(
            "it asks whether any job in `needs.*` succeeded, which the claim's job always \
                    would; name the jobs instead"
                .to_owned(),
        );
    }
    let (route, check) = (route!["jobs", job.name], job.check().unwrap_or_default());
    if source.is_flow(&source.value(&route)?) {
        return Err("it is written in braces; put each of its keys on a line of its own".to_owned());
    }
    let (mut edits, mut lines) = (Vec::new(), Vec::new());
    match job.keys.get("needs") {
        Some(_) if job.waits_for_claim() => {}
        Some(needs) => {
            edits.extend(source.extend_list(
                &route.with_key("needs"),
                needs,
                &[BEGIN_JOB.into()],
            )?);
        }
        None => lines.push(format!("needs: {BEGIN_JOB}")),
    }
    match job.keys.get("if") {
        Some(condition) => edits.extend(narrow(source, &route.with_key("if"), condition, &check)?),
        None => lines.push(format!("if: {check}")),
    }
    let first = job.keys.as_mapping().and_then(|keys| keys.keys().next()?.as_str());
    let first = first.ok_or(UNUSUAL)?;
    let entry = source.entry(&route.with_key(first))?;
    if first == "name" || first == "needs" {
        edits.push(source.insert_below(&entry, &lines));
    } else {
        let (newline, indent) = (source.newline(entry.start), source.indent(entry.start));
        edits.extend(
            lines.iter().map(|it| Edit::insert(entry.start, format!("{it}{newline}{indent}"))),
        );
    }
    Ok(edits)
}

/// `CONDITION` becomes `CHECK && (CONDITION)`, inside any quotes and `${{ }}`.
fn narrow(source: &Source, route: &Route, value: &Value, check: &str) -> Result<[Edit; 2], String> {
    let meant = value.as_str().unwrap_or_default();
    let is_one_expression =
        meant.starts_with("${{") && meant.ends_with("}}") && meant.matches("${{").count() == 1;
    if meant.contains("${{") && !is_one_expression {
        return Err(
            "its `if` has text or a line end outside `${{ }}`, so GitHub takes it for always \
                    true; write it without `${{ }}`"
                .to_owned(),
        );
    }
    let scalar = Scalar::at(source, source.value(route)?);
    let inside = scalar.text.trim();
    let inside = inside.strip_prefix("${{").and_then(|it| it.strip_suffix("}}")).unwrap_or(inside);
    let start = scalar.text.find(inside.trim()).ok_or(UNUSUAL)?;
    Ok([
        scalar.insert(start, &format!("{check} && (")),
        scalar.insert(start + inside.trim().len(), ")"),
    ])
}

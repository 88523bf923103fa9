//! A workflow's cron lines, grouped so that each group can be one job.

use shared::schedule::{CronLines, Schedule};
use yaml_serde::Value;

use super::context::Context;
use super::places::reads_cron_line;

pub(super) struct Group {
    /// The lines as `github.event.schedule` gives them.
    pub(super) written: Vec<String>,
    pub(super) schedule: Schedule,
}

/// Each line by itself, and none twice.
pub(super) fn apart(context: &Context) -> Result<Vec<Group>, String> {
    let mut groups: Vec<Group> = Vec::new();
    for line in context.workflow.schedules() {
        let schedule = line.schedule().map_err(|why| format!("on.schedule: {why}"))?;
        if groups.iter().all(|known| known.schedule.rule() != schedule.rule()) {
            groups.push(Group { written: vec![line.cron.clone()], schedule });
        }
    }
    Ok(groups)
}

/// All lines as one, unless their zones differ or the work depends on which of them fired.
pub(super) fn grouped(tree: &Value, context: &Context) -> Result<Vec<Group>, String> {
    let lines = apart(context)?;
    let Some(zone) = lines.first().map(|line| line.schedule.rule().zone.clone()) else {
        return Ok(lines);
    };
    if lines.iter().any(|line| line.schedule.rule().zone != zone)
        || context.trees(tree).iter().any(reads_cron_line)
    {
        return Ok(lines);
    }
    let crons = lines.iter().flat_map(|line| line.schedule.rule().cron.iter().cloned());
    let crons = CronLines::new(crons).map_err(|why| format!("on.schedule: {why}"))?;
    let written = lines.into_iter().flat_map(|line| line.written).collect();
    Ok(vec![Group { written, schedule: Schedule::every_day(crons, zone) }])
}

/// The name of the job or batch for one of `count` groups.
pub(super) fn numbered(name: &str, index: usize, count: usize) -> String {
    if count == 1 { name.to_owned() } else { format!("{name}-{}", index + 1) }
}

/// Any text, as a job's name and a bare TOML key.
pub(super) fn as_name(text: &str) -> String {
    // Leaves room for a group's number.
    const MAX_CHARS: usize = 56;
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let name: String =
        words.join("-").trim_start_matches(['_', '-']).chars().take(MAX_CHARS).collect();
    if name.is_empty() { "batch".to_owned() } else { name }
}

pub(super) fn name_of_file(file: &str) -> String {
    as_name(file.rsplit_once('.').map_or(file, |(stem, _)| stem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_name_gives_a_valid_job_name() {
        for (file, name) in
            [("daily.yml", "daily"), ("_Sales v1.2.yaml", "Sales-v1-2"), ("日次.yml", "batch")]
        {
            assert_eq!(name_of_file(file), name);
        }
    }
}

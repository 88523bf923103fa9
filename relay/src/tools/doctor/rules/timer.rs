//! Is there one timer, and does it tick?

use chrono::TimeDelta;
use shared::time::{Span, Timestamp};

use crate::config::Job;
use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::install::{Installed, Timers};

/// Ours ticks each minute, and a pass with retries may last for three.
const OWN_SILENCE: TimeDelta = TimeDelta::minutes(5);
/// Another's may tick once a day, and a change of the clocks makes a day 25 hours long.
const OTHER_SILENCE: TimeDelta = TimeDelta::hours(26);
const RESTORE: &str = "Restore it with: relay doctor --fix";

pub(in crate::tools::doctor) fn judge(
    timers: &Timers,
    jobs: &[Job],
    last_pass: Option<Timestamp>,
    now: Timestamp,
) -> Vec<Finding> {
    let mut findings = vec![single(timers)];
    match &timers.installed {
        Some(installed) => findings.extend([
            present(installed),
            secrets(installed),
            own_ticking(installed, last_pass, now),
        ]),
        None => findings.push(other_ticking(jobs, last_pass, now)),
    }
    findings
}

fn single(timers: &Timers) -> Finding {
    let check = Check::new("timer.single", "");
    match timers.found.len() {
        0 | 1 => check.ok("no second timer was found on this host"),
        count => check.warning(
            format!("{count} timers start this relay: {}", timers.found.join("; ")),
            "`relay doctor --fix` removes copies of its own; remove any other by hand.",
        ),
    }
}

fn present(installed: &Installed) -> Finding {
    let (check, what) = (Check::new("timer.present", ""), &installed.timer);
    match &installed.fault {
        Err(why) => check.not_made(format!("{what} cannot be looked at: {why}"), ""),
        Ok(Some(fault)) => check.failed(format!("{what} {fault}"), RESTORE),
        Ok(None) if installed.timer.stops_at_logout() => check.warning(
            format!("{what} stops when its user logs out"),
            "Keep it going with: loginctl enable-linger",
        ),
        Ok(None) => check.ok(format!("{what} is in place")),
    }
}

fn secrets(installed: &Installed) -> Finding {
    let (check, path) = (Check::new("timer.secrets", ""), installed.timer.secrets_path());
    let path = path.display();
    match &installed.secrets {
        Err(why) => check.not_made(why.as_str(), "Run this as the user who installed the timer."),
        Ok(review) if !review.missing.is_empty() => check.failed(
            format!("{path} lacks {}", review.missing.join(", ")),
            "Set that in this shell, then: relay doctor --fix",
        ),
        Ok(review) if review.is_exposed => {
            check.failed(format!("other users can read {path}"), RESTORE)
        }
        Ok(review) if !review.different.is_empty() => check.warning(
            format!(
                "the other checks used this shell's {}, and {path} has another value or the only one",
                review.different.join(", ")
            ),
            "Give the timer this shell's with `relay install`, or load that file and run this again.",
        ),
        Ok(_) => check.ok(format!("{path} has every variable that the configuration names")),
    }
}

fn own_ticking(installed: &Installed, last_pass: Option<Timestamp>, now: Timestamp) -> Finding {
    let check = Check::new("timer.ticking", "");
    let fix = format!("{RESTORE}. If it stays silent, {}.", installed.timer.where_to_look());
    match last_pass.map(|last| Span(now - last)) {
        Some(age) if age.0 <= OWN_SILENCE => check.ok(format!("the last pass began {age} ago")),
        _ if (now - installed.since).abs() <= OWN_SILENCE => {
            check.not_made("the timer has only just been set up", "Run this again in a minute.")
        }
        Some(age) => check.failed(format!("the timer has stopped: no pass for {age}"), fix),
        None => check.failed("the timer has never made a pass", fix),
    }
}

/// Its period is not known, so only a lost slot proves that it has stopped.
fn other_ticking(jobs: &[Job], last_pass: Option<Timestamp>, now: Timestamp) -> Finding {
    let check = Check::new("timer.ticking", "");
    let Some(last) = last_pass else {
        return check.warning(
            "no pass has been made yet, so nothing is being sent",
            "Set up a timer with `relay install`, or have your own run `relay tick`.",
        );
    };
    let lost = jobs.iter().find_map(|job| {
        let due = job.schedule.after(last + job.early).next()?.ok()?;
        (due.at + job.catch_up < now).then(|| job.slot(due.at))
    });
    let (age, fix) = (Span(now - last), "Fix whatever runs `relay tick`, or use `relay install`.");
    match lost {
        Some(slot) => check.failed(format!("no pass for {age}, and {slot} has gone by"), fix),
        None if age.0 > OTHER_SILENCE => check.warning(format!("no pass for {age}"), fix),
        None => check.ok(format!("the last pass began {age} ago")),
    }
}

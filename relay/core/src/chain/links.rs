//! The links that `after` makes among all jobs, and what can be wrong with them.

use std::collections::{HashMap, HashSet};

use model::batch::{Order, cycle_message};
use model::text::suggest;

use crate::job::{Downstream, Job};

/// Enough to tell a person how far a failure reaches, and it keeps a long chain's cost linear.
const MAX_HELD_UP: usize = 10;

/// Why a job's `after` cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub job: String,
    /// The cause, then the fix.
    pub message: String,
}

/// Names just the jobs whose own `after` is at fault. `broken` are the jobs that exist but have a
/// mistake: to wait for one of those, or for one that is left out for its fault, only blocks.
pub fn faults(jobs: &[Job], broken: &[String]) -> Vec<Fault> {
    let by_name: HashMap<&str, &Job> = jobs.iter().map(|job| (job.name.as_str(), job)).collect();
    let broken: HashSet<&String> = broken.iter().collect();
    let mut found = Vec::new();
    for job in jobs {
        let wrong = job.after.iter().filter_map(|name| match by_name.get(name.as_str()) {
            None if broken.contains(name) => None,
            None => {
                let hint = suggest(name, jobs.iter().map(|job| job.name.as_str()));
                Some(format!("there is no job `{name}`; {hint}"))
            }
            Some(upstream) if upstream.follow.is_none() => Some(format!(
                "`{name}` has no `follow`, so the relay never learns that it has succeeded; add one"
            )),
            Some(upstream) if upstream.yield_to_schedule.is_some() => Some(format!(
                "`{name}` has `yield_to_schedule`, and the relay does not follow a slot that it leaves to \
                 GitHub; finish that job's switch, and remove the key"
            )),
            Some(_) => None,
        });
        found.extend(wrong.map(|message| Fault { job: job.name.clone(), message }));
    }
    for cycle in Order::of(jobs.iter().map(|job| (job.name.as_str(), &*job.after))).cycles {
        let names: Vec<&str> = cycle.iter().map(|index| jobs[*index].name.as_str()).collect();
        let message = cycle_message(&names);
        found
            .extend(names.iter().map(|job| Fault { job: (*job).into(), message: message.clone() }));
    }
    found
}

/// Tells each job which others come after it. Any bad slot of such a job holds them up, so each is
/// alerted, and stays open.
pub fn link(jobs: &mut [Job]) {
    let mut direct: HashMap<String, Vec<String>> = HashMap::new();
    for job in &*jobs {
        for name in &job.after {
            direct.entry(name.clone()).or_default().push(job.name.clone());
        }
    }
    let after = |name: &String| direct.get(name).map_or(&[][..], Vec::as_slice);
    for job in jobs {
        let (mut reached, mut searched) = (vec![&job.name], 0);
        while let Some(name) = reached.get(searched) {
            for next in after(name).iter().take(2 * MAX_HELD_UP) {
                if reached.len() <= MAX_HELD_UP + 1 && !reached.contains(&next) {
                    reached.push(next);
                }
            }
            searched += 1;
        }
        job.downstream = Downstream {
            direct: after(&job.name).to_vec(),
            nearest: reached[1..].iter().take(MAX_HELD_UP).map(|name| (*name).clone()).collect(),
            has_more: reached.len() > MAX_HELD_UP + 1,
        };
        if !job.downstream.direct.is_empty() {
            (job.keep_open, job.alert_after) = (true, 1);
        }
    }
}

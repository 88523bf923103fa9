//! Jobs that have left the file: a renamed one goes on under its new name, and no slot is dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};
use shared::alert::Alert;

use super::{JobState, SlotRow, Status, notice};
use crate::config::{Config, Job};

/// What a job is known by, apart from its name and schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// Two files in one folder share a ledger by default, and neither has lost the other's jobs.
    file: String,
    /// A hash of what it sends, and where. A release that hashes otherwise just stores it anew.
    request: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Roster {
    /// The jobs whose state is to be stored.
    pub(crate) changed: BTreeSet<String>,
    pub(crate) rows: Vec<SlotRow>,
    pub(crate) alerts: Vec<Alert>,
}

/// Brings the ledger's jobs in line with the file's. Call it before a pass decides.
pub(crate) fn call_roll(config: &Config, states: &mut HashMap<String, JobState>) -> Roster {
    let file = config.path.file_name().unwrap_or_default().to_string_lossy();
    let present: HashSet<&String> =
        config.jobs.iter().map(|job| &job.name).chain(&config.broken_jobs).collect();
    let mut gone: BTreeMap<(u64, String), BTreeSet<String>> = BTreeMap::new();
    for (name, state) in states.iter().filter(|(name, _)| !present.contains(name)) {
        if let Some(identity) = state.identity.as_ref().filter(|it| it.file == file) {
            gone.entry((identity.request, state.rule.clone())).or_default().insert(name.clone());
        }
    }

    let mut roster = Roster::default();
    for job in &config.jobs {
        let request =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((&job.page, &job.target));
        let identity = Some(Identity { file: file.to_string(), request });
        let known = states.get(&job.name).and_then(|state| state.identity.as_ref());
        if known == identity.as_ref() {
            continue;
        }
        let alike = gone.get_mut(&(request, written_rule(job))).filter(|_| known.is_none());
        let mut state = states.remove(&job.name).unwrap_or_default();
        if let Some(name) = alike.and_then(BTreeSet::pop_first)
            && let Some(former) = states.get_mut(&name)
        {
            state.succeed(&name, former);
            roster.retire(name, states);
        }
        states.insert(job.name.clone(), JobState { identity, ..state });
        roster.changed.insert(job.name.clone());
    }
    // A mistake may hide a job, or its new name.
    if !config.problems.has_errors() {
        gone.into_values().flatten().for_each(|name| roster.retire(name, states));
    }
    roster
}

/// The schedule as [`JobState::rule`] holds it.
pub(super) fn written_rule(job: &Job) -> String {
    serde_json::to_string(job.schedule.rule()).unwrap_or_default()
}

impl JobState {
    fn succeed(&mut self, name: &str, former: &mut Self) {
        self.rule.clone_from(&former.rule);
        self.pauses.append(&mut former.pauses);
        self.sent_ahead.extend(&former.sent_ahead);
        self.former_names.extend(former.former_names.iter().cloned().chain([name.to_owned()]));
        self.mark = self.mark.max(former.mark);
        self.newest = self.newest.max(former.newest);
        self.anchor = self.anchor.max(former.anchor);
        self.stranded = self.stranded.max(former.stranded);
    }
}

impl Roster {
    /// Closes the job's open slots, and names those whose end nobody would hear of.
    fn retire(&mut self, name: String, states: &mut HashMap<String, JobState>) {
        let Some(state) = states.get_mut(&name) else { return };
        state.identity = None;
        let mut unsettled = Vec::new();
        for mut row in state.open.drain(..) {
            let status = match row.status {
                Status::Waiting | Status::Checking if !row.may_have_left() => Status::Missed,
                Status::Waiting | Status::Checking | Status::Sending => {
                    row.sent_at = row.tries.map(|tries| tries.last_at);
                    Status::Unknown
                }
                status => status,
            };
            if !row.status.is_trouble() && row.status != Status::Yielded {
                unsettled.push(row.slot.to_string());
                row.close(status, "the job left the file");
            }
            self.rows.push(SlotRow { wake_at: None, ..row });
        }
        if !unsettled.is_empty() {
            self.alerts.push(notice::job_removed(&name, unsettled));
        }
        self.changed.insert(name);
    }
}

//! One refresh of one source: which repositories to read, and what their answers amount to.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use relay_core::{Failure, Findings, FoundRepo};
use shared::cli::Exit;
use shared::time::Timestamp;
use tokio::time::{Instant, timeout_at};

use super::repos::{Candidate, Outcome, Reader};
use crate::config::{Config, Source};
use crate::github::OwnerClient;
use crate::github::files::REPOS_PER_QUERY;
use crate::github::repositories::Listed;

/// GitHub limits the server time that one credential uses in a minute.
const QUERIES_AT_ONCE: usize = 2;
const OUT_OF_TIME: &str = "the refresh ran out of time";
/// Each is named in the failure that they share.
const REPOS_NAMED: usize = 5;

/// One source's findings, before and after.
pub(super) struct Read {
    pub(super) source: String,
    pub(super) before: Findings,
    pub(super) after: Findings,
    /// How a failure to list ends a command.
    pub(super) exit: Exit,
}

/// With `rereads`, a file that has not changed is read all the same.
pub(super) async fn read(
    config: &Config,
    source: &Source,
    before: Findings,
    rereads: bool,
    now: Timestamp,
    deadline: Instant,
) -> Read {
    let mut after = Findings { failures: Vec::new(), ..before.clone() };
    if rereads {
        after.repos.values_mut().for_each(|repo| repo.files.clear());
    }
    let list = async {
        let credential = &source.template.credential;
        let client = OwnerClient::sign_in(config, credential, &source.owner, now).await?;
        Ok::<_, Failure>((client.repositories().await?, client))
    };
    let listed = timeout_at(deadline, list).await;
    let listed = listed.unwrap_or_else(|_| Err(Failure::unreadable(OUT_OF_TIME.to_owned())));
    let (mut exit, owner) = (Exit::Done, &source.owner);
    match listed {
        Err(Failure { cause, what, .. }) => {
            exit = cause.exit();
            after.failures.push(format!("cannot list the repositories of {owner}: {what}"));
        }
        // Far more likely a credential that has lost its access than an owner who has lost all.
        Ok((listed, _)) if listed.is_empty() => after.failures.push(format!(
            "the credential sees no repository of {owner}; check `owner`, and give it access"
        )),
        Ok((listed, client)) => {
            let outcomes = read_repos(&client, config, source, listed, &after, deadline).await;
            after.is_listed = true;
            let gone = apply(outcomes, &mut after);
            note_removals(config, source, &gone, &mut after);
        }
    }
    Read { source: source.name.clone(), before, after, exit }
}

async fn read_repos(
    client: &OwnerClient,
    config: &Config,
    source: &Source,
    listed: Vec<Listed>,
    known: &Findings,
    deadline: Instant,
) -> Vec<(Candidate, Outcome)> {
    let (mut outcomes, mut candidates) = (Vec::new(), Vec::new());
    let ids: HashSet<u64> = listed.iter().map(|it| it.id).collect();
    for it in listed {
        let candidate = Candidate::listed(&it);
        match without_reading(source, &it) {
            None => candidates.push(candidate),
            Some(outcome) if known.repos.contains_key(&it.id) => {
                outcomes.push((candidate, outcome))
            }
            Some(_) => {}
        }
    }
    // Pages shift as they are read, so one that the list lacks is asked for by its name.
    let unlisted = known.repos.iter().filter(|(id, _)| !ids.contains(id));
    candidates.extend(unlisted.map(|(id, repo)| Candidate::unlisted(*id, repo)));

    let reader = Reader { client, source, known, relay_calendars: &config.calendars };
    let read = async |some: &[Candidate]| {
        let late = |_| some.iter().map(|_| Outcome::Unknown(OUT_OF_TIME.to_owned())).collect();
        timeout_at(deadline, reader.read(some)).await.unwrap_or_else(late)
    };
    let read = stream::iter(candidates.chunks(REPOS_PER_QUERY).map(read)).buffered(QUERIES_AT_ONCE);
    let read: Vec<Outcome> = read.concat().await;
    outcomes.extend(candidates.into_iter().zip(read));
    outcomes
}

/// What the list alone settles.
fn without_reading(source: &Source, listed: &Listed) -> Option<Outcome> {
    match (&source.topic, &listed.topics) {
        _ if !source.takes(&listed.repo) => Some(Outcome::not_taken(&listed.repo)),
        (Some(_), None) => Some(Outcome::Unknown("GitHub's list does not give topics".to_owned())),
        (Some(topic), Some(topics)) if !topics.contains(topic) => {
            Some(Outcome::Gone(format!("{} lacks the topic `{topic}`", listed.repo)))
        }
        _ => None,
    }
}

/// Gives why each repository that went did so.
fn apply(outcomes: Vec<(Candidate, Outcome)>, findings: &mut Findings) -> BTreeMap<u64, String> {
    let (mut gone, mut unread) = (BTreeMap::new(), BTreeMap::<String, Vec<String>>::new());
    for (Candidate { id, repo, .. }, outcome) in outcomes {
        let before = findings.repos.remove(&id);
        let kept = |is_missing| {
            before.clone().map(|it| FoundRepo { name: repo.clone(), is_missing, ..it })
        };
        let after = match outcome {
            Outcome::Unchanged => kept(false),
            Outcome::Read { mut repo, calendar_files } => {
                before.iter().for_each(|before| repo.keep_last_good(before));
                let files = calendar_files.into_iter();
                findings
                    .calendar_files
                    .extend(files.map(|(id, it)| (id, BASE64_STANDARD.encode(it))));
                Some(*repo)
            }
            Outcome::Gone(why) => {
                gone.insert(id, why);
                None
            }
            Outcome::NotFound if before.as_ref().is_some_and(|it| it.is_missing) => {
                let why = format!(
                    "two refreshes in a row found {repo} neither in the list nor by its name, so it is deleted or closed to the credential"
                );
                gone.insert(id, why);
                None
            }
            Outcome::NotFound => {
                let why = "not found; if the next refresh finds the same, its jobs are removed";
                unread.entry(why.to_owned()).or_default().push(repo.to_string());
                kept(true)
            }
            Outcome::Unknown(why) => {
                unread.entry(why).or_default().push(repo.to_string());
                // Its files are judged by its name too.
                kept(false).map(|it| match before.as_ref().is_some_and(|it| it.name == repo) {
                    true => it,
                    false => FoundRepo { files: BTreeMap::new(), ..it },
                })
            }
        };
        findings.repos.extend(after.map(|repo| (id, repo)));
    }
    findings.drop_unused_files();
    findings.failures.extend(unread.into_iter().map(|(why, repos)| {
        let (named, rest) = repos.split_at(repos.len().min(REPOS_NAMED));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        format!("cannot read {}{more}: {why}", named.join(", "))
    }));
    gone
}

fn note_removals(
    config: &Config,
    source: &Source,
    gone: &BTreeMap<u64, String>,
    findings: &mut Findings,
) {
    let found = config.jobs.iter().filter_map(|job| Some((&job.name, job.origin.as_ref()?)));
    let went = found.filter(|(_, it)| it.source == source.name && findings.batch(it).is_none());
    // An edit of `repos` has taken its jobs out already, and their alerts may be still to come.
    let by_edit = source.standing.deselected.iter();
    let removed: BTreeMap<_, _> = went
        .filter_map(|(name, origin)| {
            let repo = findings.repos.get(&origin.repo_id);
            let why = repo.map(|repo| format!("{}: {}", repo.name, repo.why_not(&origin.batch)));
            Some((name.clone(), why.or_else(|| gone.get(&origin.repo_id).cloned())?))
        })
        .chain(by_edit.map(|(name, repo)| (name.clone(), Source::why_not_taken(repo))))
        .collect();
    if !removed.is_empty() {
        findings.removed = removed;
    }
}

//! Reading a hundred repositories together.
//!
//! One query gives the ids of their files. Only where one has changed does more follow: the text of
//! `runner.toml`, the ids of the files that it names, and the calendars among those. So a file is
//! never fetched before its size is known.

use std::collections::BTreeMap;

use relay_core::{Findings, FoundRepo, LeftOut};
use shared::calendar::Calendars;
use shared::github::Repo;

use crate::config::Source;
use crate::config::source::batches::{self, File, MAX_FILE_BYTES, PATH, Parsed, Taken};
use crate::github::OwnerClient;
use crate::github::files::{Blob, RepoFiles, Unread, Wanted};
use crate::github::repositories::Listed;

pub(super) struct Candidate {
    pub(super) id: u64,
    pub(super) repo: Repo,
    is_listed: bool,
    /// Why it is left out, whatever its file says.
    excluded: Option<&'static str>,
}

impl Candidate {
    pub(super) fn listed(it: &Listed) -> Self {
        let excluded = [(it.archived, "it is archived"), (it.fork, "it is a fork")];
        let excluded = excluded.into_iter().find_map(|(is, why)| is.then_some(why));
        Self { id: it.id, repo: it.repo.clone(), is_listed: true, excluded }
    }

    pub(super) fn unlisted(id: u64, known: &FoundRepo) -> Self {
        Self { id, repo: known.name.clone(), is_listed: false, excluded: None }
    }
}

pub(super) enum Outcome {
    Unchanged,
    /// With the content of its calendars' files, by blob id.
    Read {
        repo: Box<FoundRepo>,
        calendar_files: BTreeMap<String, Vec<u8>>,
    },
    /// For certain, and why.
    Gone(String),
    /// Neither in the list nor by its name.
    NotFound,
    Unknown(String),
}

impl Outcome {
    pub(super) fn not_taken(repo: &Repo) -> Self {
        Self::Gone(Source::why_not_taken(repo))
    }

    fn left_out(repo: &Repo, file: Option<&Blob>, why: LeftOut) -> Self {
        let mut repo = FoundRepo::new(repo.clone());
        repo.files.extend(file.map(|file| (PATH.to_owned(), Some(file.id.clone()))));
        repo.left_out.push(why);
        Self::Read { repo: repo.into(), calendar_files: BTreeMap::new() }
    }

    /// Of a repository that was just seen.
    fn unread(why: Unread) -> Self {
        Self::Unknown(match why {
            Unread::NotFound => "it is listed, but its name does not lead to it".to_owned(),
            Unread::Failed(why) => why,
        })
    }
}

pub(super) struct Reader<'a> {
    pub(super) client: &'a OwnerClient,
    pub(super) source: &'a Source,
    pub(super) known: &'a Findings,
    pub(super) relay_calendars: &'a Calendars,
}

/// A repository that is still being read, or else its outcome.
type Progress<T> = Result<T, Outcome>;

/// What has been learnt of one repository.
struct Reading {
    parsed: Parsed,
    files: BTreeMap<String, Blob>,
}

impl Reader<'_> {
    /// One outcome for each.
    pub(super) async fn read(&self, repos: &[Candidate]) -> Vec<Outcome> {
        let watched = |it: &Candidate, _: &()| {
            let known = self.known.repos.get(&it.id).into_iter().flat_map(|it| it.files.keys());
            let others = known.filter(|path| *path != PATH).cloned();
            (others.chain([PATH.to_owned()]).collect(), None)
        };
        let all = repos.iter().map(|_| Ok(())).collect();
        let all =
            self.step(repos, all, watched, |it, (), read| self.size_if_changed(it, read)).await;

        let text = |_: &Candidate, size: &usize| (vec![PATH.to_owned()], Some(*size));
        let all = self.step(repos, all, text, |it, _, read| parse(it, read)).await;

        let named = |_: &Candidate, it: &Reading| (it.parsed.paths(), None);
        let all = self.step(repos, all, named, |_, it, read| it.with(read)).await;

        let calendars = |_: &Candidate, it: &Reading| it.calendar_files();
        let all = self.step(repos, all, calendars, |_, it, read| it.with(read)).await;

        let mut outcomes = Vec::new();
        for (it, progress) in repos.iter().zip(all) {
            outcomes
                .push(progress.map_or_else(|it| it, |read| read.take(it, self.relay_calendars)));
            tokio::task::yield_now().await;
        }
        outcomes
    }

    /// Asks for the files that each unsettled repository `wants`, and hands the answer to `next`.
    async fn step<A, B>(
        &self,
        repos: &[Candidate],
        all: Vec<Progress<A>>,
        wants: impl Fn(&Candidate, &A) -> (Vec<String>, Option<usize>),
        next: impl Fn(&Candidate, A, Result<RepoFiles, Unread>) -> Progress<B>,
    ) -> Vec<Progress<B>> {
        let wanted = repos.iter().zip(&all).filter_map(|(it, progress)| {
            let (paths, content_bytes) = wants(it, progress.as_ref().ok()?);
            (!paths.is_empty()).then_some(Wanted {
                id: it.id,
                repo: &it.repo,
                paths,
                content_bytes,
            })
        });
        let wanted: Vec<Wanted> = wanted.collect();
        let ids = wanted.iter().map(|it| it.id);
        let mut answers: BTreeMap<_, _> = ids.zip(self.client.files(&wanted).await).collect();
        let mut advanced = Vec::new();
        for (it, progress) in repos.iter().zip(all) {
            let nothing = || Ok(RepoFiles { repo: it.repo.clone(), files: BTreeMap::new() });
            let answer = answers.remove(&it.id).unwrap_or_else(nothing);
            advanced.push(progress.and_then(|so_far| next(it, so_far, answer)));
            // The daemon has one thread, and a slot may be due.
            tokio::task::yield_now().await;
        }
        advanced
    }

    fn size_if_changed(&self, it: &Candidate, read: Result<RepoFiles, Unread>) -> Progress<usize> {
        let known = self.known.repos.get(&it.id);
        if let Some(why) = it.excluded {
            let has_file = read.map_or(known.is_some(), |read| read.files.contains_key(PATH));
            return Err(match has_file {
                true => Outcome::left_out(&it.repo, None, LeftOut::by_choice(None, why)),
                false => Outcome::Gone(format!("{}: {why}", it.repo)),
            });
        }
        let RepoFiles { repo, files } = read.map_err(|why| match why {
            Unread::NotFound if !it.is_listed => Outcome::NotFound,
            why => Outcome::unread(why),
        })?;
        if !self.source.takes(&repo) {
            return Err(Outcome::not_taken(&repo));
        }
        // Only the list says whether it is archived, or has the topic.
        if !it.is_listed {
            return Err(Outcome::Unknown("it exists, but GitHub's list lacks it".to_owned()));
        }
        let file = files.get(PATH).ok_or_else(|| Outcome::Gone(format!("{repo} has no {PATH}")))?;
        let is_same = |(path, id): (&String, &Option<String>)| {
            files.get(path).map(|file| &file.id) == id.as_ref()
        };
        if known.is_some_and(|known| {
            known.name == it.repo
                && known.files.contains_key(PATH)
                && known.files.iter().all(is_same)
        }) {
            return Err(Outcome::Unchanged);
        }
        if file.size > MAX_FILE_BYTES {
            let why = LeftOut::by_mistake(None, batches::too_large(PATH));
            return Err(Outcome::left_out(&it.repo, Some(file), why));
        }
        Ok(file.size)
    }
}

fn parse(it: &Candidate, read: Result<RepoFiles, Unread>) -> Progress<Reading> {
    let files = read.map_err(Outcome::unread)?.files;
    let changed = || Outcome::Unknown(format!("{PATH} changed as it was read"));
    let file = files.get(PATH).ok_or_else(changed)?;
    let parsed = batches::parse(&file.content, &it.repo);
    let parsed = parsed.map_err(|why| Outcome::left_out(&it.repo, Some(file), why))?;
    Ok(Reading { parsed, files })
}

impl Reading {
    fn with(mut self, read: Result<RepoFiles, Unread>) -> Progress<Self> {
        self.files.extend(read.map_err(Outcome::unread)?.files);
        Ok(self)
    }

    /// Those within the limit, and their size together.
    fn calendar_files(&self) -> (Vec<String>, Option<usize>) {
        let files = self.parsed.calendar_paths().filter_map(|path| self.files.get_key_value(path));
        let (paths, sizes): (Vec<String>, Vec<usize>) = files
            .filter(|(_, file)| file.size <= MAX_FILE_BYTES)
            .map(|(path, file)| (path.clone(), file.size))
            .unzip();
        (paths, Some(sizes.iter().sum()))
    }

    fn take(self, it: &Candidate, relay_calendars: &Calendars) -> Outcome {
        let Self { parsed, files } = self;
        let paths = parsed.paths().into_iter().chain([PATH.to_owned()]);
        let ids = paths.map(|path| (files.get(&path).map(|it| it.id.clone()), path));
        let ids: BTreeMap<_, _> = ids.map(|(id, path)| (path, id)).collect();
        let calendars = parsed.calendar_paths().filter_map(|path| files.get(path));
        let calendar_files = calendars.map(|it| (it.id.clone(), it.content.clone())).collect();
        let file = |path: &str| {
            let Blob { id, size, content } = files.get(path)?;
            Some(File { id, content: (*size <= MAX_FILE_BYTES).then_some(content.as_slice()) })
        };
        let Taken { mut repo, awaits_relay } = parsed.take(it.repo.clone(), file, relay_calendars);
        // With no ids, it is read again each time.
        if !awaits_relay {
            repo.files = ids;
        }
        Outcome::Read { repo: repo.into(), calendar_files }
    }
}

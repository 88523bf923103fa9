//! Skipping slots, and undoing that: first a plan, then its performance.

use std::ops::RangeInclusive;

use chrono::{NaiveDate, SubsecRound, TimeDelta};
use relay_core::{Event, SkipChange, SlotRow, Status};
use serde::{Serialize, Serializer};
use shared::cli::Stop;
use shared::record::{self, Record};
use shared::schedule::Entry;
use shared::skips::{self, Skips};
use shared::slot::Slot;
use shared::text;
use shared::text::{Text, sanitize};
use shared::time::Timestamp;
use shared::verdict::State;

use super::{Control, slots};
use crate::config::Job;
use crate::engine::When;
use crate::github::{Clients, Observer, StateBranch};
use crate::ledger::{Ledger, SlotFilter};

/// A longer range is most likely a typo, and would silence the watchdog for years.
const LONGEST_SKIP: TimeDelta = TimeDelta::days(367);
/// A plan lists this many slots, and counts the rest.
const MAX_LISTED: usize = 400;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SkipRequest<'a> {
    /// `DATE` or `DATE..DATE`, each a local date, a slot id or an instant.
    pub(crate) dates: &'a str,
    /// Needed, except to undo.
    pub(crate) reason: Option<&'a str>,
    pub(crate) undo: bool,
}

/// What a skip would do. These JSON fields are public.
#[derive(Debug, Serialize)]
pub(crate) struct SkipPlan {
    pub(crate) job: String,
    pub(crate) from: Timestamp,
    pub(crate) to: Timestamp,
    pub(crate) reason: Option<String>,
    pub(crate) undo: bool,
    /// Oldest first, up to [`MAX_LISTED`].
    pub(crate) slots: Vec<PlannedSlot>,
    /// How many more there are.
    pub(crate) more_slots: usize,
    pub(crate) reach: Reach,
    /// Where the watchdog's deadline moves to, if it moves now.
    pub(crate) deadline: Option<Timestamp>,
    /// What the person should know before they rely on it.
    #[serde(serialize_with = "in_english")]
    pub(crate) warnings: Vec<Text>,
    /// Why there is nothing to do, if so. Such a plan cannot be performed.
    #[serde(skip)]
    pub(crate) obstacle: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct PlannedSlot {
    pub(crate) slot: Slot,
    pub(crate) date: NaiveDate,
    pub(crate) effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    Skip,
    CloseProblem,
    /// A skip stops no run.
    UnderWay,
    AlreadyRun,
    /// Its skip is undone before it falls due.
    Restore,
    /// Its skip is undone too late for a pass to send it.
    Reopen,
}

/// Whom a skip holds against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reach {
    EverySender,
    /// The runner that last wrote the record knows nothing of skips.
    RunnerTooOld,
    /// There is no record yet to tell the runner's age by.
    RunnerUnknown,
    /// The job has no record, so the skip is kept in the ledger alone.
    ThisRelay,
}

impl Effect {
    pub(crate) fn describe(self) -> Text {
        match self {
            Self::Skip => text!("is not to run", "実行しません"),
            Self::CloseProblem => text!(
                "stays undone, and its problem is closed",
                "未完了のまま、問題をクローズします"
            ),
            Self::UnderWay => {
                text!(
                    "is under way, and is not stopped once it has begun",
                    "実行中です。開始済みであれば、スキップでは停止しません"
                )
            }
            Self::AlreadyRun => text!("has already run", "実行済みです"),
            Self::Restore => text!("is to run at its time", "予定どおり実行します"),
            Self::Reopen => text!(
                "is past, so it is not sent, and is a problem to repair",
                "予定時刻を過ぎているため送信せず、未解決の問題に戻します"
            ),
        }
    }
}

fn in_english<S: Serializer>(texts: &[Text], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(texts.iter().map(|text| &text.en))
}

impl Control<'_> {
    /// What [`Self::skip`] would do. It writes nothing.
    pub(crate) async fn plan_skip(&self, request: SkipRequest<'_>) -> anyhow::Result<SkipPlan> {
        let job = self.job;
        let span = parse_span(request.dates, job).map_err(Stop::bad_input)?;
        let reason = request.reason.map(sanitize).filter(|reason| !reason.is_empty());
        if reason.is_none() && !request.undo {
            Err(Stop::bad_input("--reason is empty; say why the batch is not to run"))?;
        }
        let ledger = Ledger::open_to_read(&self.config.ledger)?;
        let (record, skips) = self.read_beside(ledger.job_state(&job.name)?.skips).await?;
        let mut plan = SkipPlan {
            job: job.name.clone(),
            from: *span.start(),
            to: *span.end(),
            reason,
            undo: request.undo,
            slots: Vec::new(),
            more_slots: 0,
            reach: match &record {
                _ if !job.reads_record() => Reach::ThisRelay,
                Some(record) if record.heeds_skips => Reach::EverySender,
                Some(_) => Reach::RunnerTooOld,
                None => Reach::RunnerUnknown,
            },
            deadline: None,
            warnings: Vec::new(),
            obstacle: None,
        };
        plan.slots = self.effects(&plan, &ledger, record.as_ref(), &skips)?;
        let is_void = match plan.undo {
            true => !skips.skips.iter().any(|skip| skip.overlaps(&span)),
            false => plan.slots.iter().all(|it| it.effect == Effect::AlreadyRun),
        };
        let change = self.skip_change(&plan);
        let changed = change.apply(job, skips).map_err(Stop::bad_input)?;
        plan.deadline = record.as_ref().and_then(|record| {
            let moved = change.amend(job, &changed, record)?.next_deadline;
            moved.filter(|_| moved != record.next_deadline)
        });
        plan.obstacle = (is_void && plan.deadline.is_none()).then(|| obstacle(job, &plan));
        plan.warnings = self.warnings(&plan, record.as_ref());
        plan.more_slots = plan.slots.drain(plan.slots.len().min(MAX_LISTED)..).count();
        Ok(plan)
    }

    /// Performs a plan in the name of [`Self::user`]. Doing so twice does no harm.
    pub(crate) async fn skip(&self, plan: &SkipPlan) -> anyhow::Result<()> {
        if let Some(obstacle) = &plan.obstacle {
            Err(Stop::bad_input(obstacle))?;
        }
        let (job, change) = (self.job, self.skip_change(plan));
        let ledger = Ledger::open(&self.config.ledger)?;
        let Some(batch) = job.recorded_batch() else {
            return ledger.write(|| {
                let skips = change.apply(job, ledger.job_state(&job.name)?.skips);
                self.store_skips(&ledger, plan, skips.map_err(Stop::bad_input)?)
            });
        };
        let (clients, environment) =
            (Clients::new(self.config, self.clock), job.target.environment());
        let (branch, own) =
            (StateBranch { clients: &clients, job }, ledger.job_state(&job.name)?.skips);
        let edit_skips = |bytes: Option<&[u8]>| {
            let old = bytes.map_or_else(|| Ok(own.clone()), Skips::from_json)?;
            let new =
                change.apply(job, Skips { revision: old.revision.max(own.revision), ..old })?;
            Ok((Some(new.to_json()), new))
        };
        let skips = (branch.change(&skips::path(batch, environment), edit_skips).await)
            .map_err(|stop| with_advice(stop, "The relay's own plans are unchanged."))?;
        ledger.write(|| self.store_skips(&ledger, plan, skips.clone()))?;

        let edit_record = |bytes: Option<&[u8]>| {
            let record = bytes.map(Record::from_json).transpose()?;
            let amended = record.and_then(|record| change.amend(job, &skips, &record));
            Ok((amended.as_ref().map(Record::to_json), ()))
        };
        let advice = "The change holds, but other relays and the watchdog may not know of it: \
                      run this command again.";
        let amended = branch.change(&record::path(batch, environment), edit_record).await;
        Ok(amended.map_err(|stop| with_advice(stop, advice))?)
    }

    fn skip_change(&self, plan: &SkipPlan) -> SkipChange {
        let (reason, by) = (plan.reason.clone().filter(|_| !plan.undo), self.user.clone());
        SkipChange { span: plan.from..=plan.to, reason, by, at: self.clock.now().trunc_subsecs(0) }
    }

    /// The record, and the newer of the skips beside it and the ledger's `own`.
    async fn read_beside(&self, own: Skips) -> Result<(Option<Record>, Skips), Stop> {
        if !self.job.reads_record() {
            return Ok((None, own));
        }
        let (job, clients) = (self.job, Clients::new(self.config, self.clock));
        let observer = Observer::new(&clients, None);
        let (record, skips) = tokio::join!(observer.record(job), observer.skips(job));
        if let Some(failure) = record.failure().or(skips.as_ref().err()) {
            let (name, what) = (&job.name, &failure.what);
            let message = format!(
                "cannot read the record and its skips: {what}. To stop this relay from sending meanwhile: relay pause {name}"
            );
            return Err(Stop { exit: failure.cause.exit(), message });
        }
        let skips = skips.ok().flatten().filter(|skips| skips.revision >= own.revision);
        Ok((record.seen().cloned().flatten(), skips.unwrap_or(own)))
    }

    /// On the slots of the schedule and of the ledger, which an edit may have set apart.
    fn effects(
        &self,
        plan: &SkipPlan,
        ledger: &Ledger,
        record: Option<&Record>,
        skips: &Skips,
    ) -> anyhow::Result<Vec<PlannedSlot>> {
        let (job, rows) = (self.job, rows_in(ledger, plan)?);
        let mark = ledger.job_state(&job.name)?.mark;
        let effect = |at: Timestamp, row: Option<&SlotRow>, recorded: Option<State>| {
            let has_run =
                row.is_some_and(SlotRow::ended_well) || recorded == Some(State::Succeeded);
            if plan.undo {
                skips.covering(at).filter(|_| !has_run)?;
                return match row {
                    Some(row) => row.is_skipped_by_person().then_some(Effect::Reopen),
                    None => Some(Effect::Restore),
                };
            }
            Some(match row {
                _ if has_run => Effect::AlreadyRun,
                Some(row) if row.is_skipped_by_person() => Effect::Skip,
                Some(row) if row.status() == Status::Skipped => return None,
                Some(row) if row.status() == Status::Overdue || row.repairs.pending().is_some() => {
                    Effect::UnderWay
                }
                Some(row) if row.status().is_trouble() => Effect::CloseProblem,
                Some(row) if !row.can_be_skipped() => Effect::UnderWay,
                _ if recorded == Some(State::Running) => Effect::UnderWay,
                _ => Effect::Skip,
            })
        };
        let mut slots = std::collections::BTreeMap::new();
        for entry in job.schedule.entries(plan.from - TimeDelta::seconds(1), plan.to) {
            let verdict = match &entry {
                Entry::Due(due) => record.and_then(|record| job.verdict_on(due, record)),
                Entry::Held { .. } => None,
                Entry::DayOff { .. } => continue,
            };
            slots.insert(entry.at(), (entry.date(), None, verdict.map(|it| it.state)));
        }
        for row in rows.iter().filter(|row| Some(row.slot.at) <= mark || row.is_taken()) {
            slots.entry(row.slot.at).or_insert((row.date, None, None)).1 = Some(row);
        }
        let planned = slots.into_iter().filter_map(|(at, (date, row, recorded))| {
            Some(PlannedSlot { slot: job.slot(at), date, effect: effect(at, row, recorded)? })
        });
        Ok(planned.collect())
    }

    fn warnings(&self, plan: &SkipPlan, record: Option<&Record>) -> Vec<Text> {
        let (job, repo) = (self.job, &self.job.repo);
        let reach = match plan.reach {
            Reach::EverySender => None,
            Reach::RunnerTooOld => Some(text!(
                "The runner that last ran in {repo} is too old to honour a skip. This relay sends nothing, but a `schedule`, a person or another relay would still start the batch: upgrade the runner.",
                "{repo} で最後に動いた runner は古く、スキップに対応していません。この relay は送信しませんが、`schedule`、手動実行、別の relay からは実行されます。runner を更新してください。"
            )),
            Reach::RunnerUnknown => Some(text!(
                "The batch has no record yet, so its runner's age is not known. One that is too old would still let a `schedule` or another relay start the batch.",
                "レコードがまだなく、runner の新旧を確認できません。古い runner では、`schedule` や別の relay から実行されます。"
            )),
            Reach::ThisRelay => Some(text!(
                "The job has no `follow.batch`, so only this relay knows of the skip. A `schedule` or another relay would still start the batch, and a watchdog would alert.",
                "ジョブに `follow.batch` がないため、スキップはこの relay だけに適用されます。`schedule` や別の relay からは実行され、ウォッチドッグは通知します。"
            )),
        };
        // A newer watchdog reads the skips itself, but cannot bring a deadline back.
        let sets_deadline = plan.undo || plan.reach == Reach::RunnerTooOld;
        let mut claims = record.iter().flat_map(|record| &record.claims).filter(|_| sets_deadline);
        let running = claims.find(|claim| claim.is_running(self.clock.now())).map(|claim| {
            let slot = &claim.slot;
            text!(
                "{slot} is running, and sets the watchdog's deadline as it ends: repeat this afterwards.",
                "実行中の {slot} が終了時にウォッチドッグの期限を設定します。終了後にもう一度この操作を行ってください。"
            )
        });
        let shares_batch = |other: &&Job| {
            other.name != job.name
                && other.recorded_batch().is_some_and(|it| Some(it) == job.recorded_batch())
                && (&other.repo, other.target.environment()) == (repo, job.target.environment())
        };
        let sharing = self.config.jobs.iter().filter(shares_batch).map(|Job { name, .. }| {
            text!(
                "{name} sends the same batch, so this holds for its slots of that time too.",
                "{name} も同じバッチを送信するため、同じ期間のスロットに適用されます。"
            )
        });
        reach.filter(|_| !plan.undo).into_iter().chain(running).chain(sharing).collect()
    }

    /// Brings the ledger in line with `skips`, and logs the act. Call it inside a transaction.
    fn store_skips(&self, ledger: &Ledger, plan: &SkipPlan, skips: Skips) -> anyhow::Result<()> {
        let (job, now) = (self.job, self.clock.now());
        let mut state = ledger.job_state(&job.name)?;
        // Other relays' skips may come with this one.
        let from = Some(state.first_changed_by(&skips).map_or(plan.from, |at| at.min(plan.from)));
        let closed = ledger.slots(&SlotFilter { from, ..SlotFilter::job(&job.name) })?;
        let step = relay_core::decide(job, &mut state, Event::Skipped { skips, closed }, now);
        ledger.put_job_state(&job.name, &state)?;
        ledger.note_new_skips();
        step.rows.iter().try_for_each(|row| ledger.put_slot(row))?;
        let undone = if plan.undo { "undone for " } else { "" };
        let why = plan.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        self.log(ledger, "skip", format!("{undone}{}{why}", plan.dates(job)), now)
    }
}

impl SkipPlan {
    /// `2026-07-13`, or `2026-07-13..2026-07-15`; with times where it is not whole days.
    pub(crate) fn dates(&self, job: &Job) -> String {
        let zone = job.zone();
        let [first, last] = [self.from, self.to].map(|at| zone.date(at));
        let is_whole = (self.from, self.to) == (zone.start_of(first), When::Date(last).end(zone));
        let [first, last] = match is_whole {
            true => [first, last].map(|date| date.to_string()),
            false => [self.from, self.to].map(|at| zone.show(at)),
        };
        if first == last { first } else { format!("{first}..{last}") }
    }
}

fn rows_in(ledger: &Ledger, plan: &SkipPlan) -> rusqlite::Result<Vec<SlotRow>> {
    let (from, to) = (Some(plan.from), Some(plan.to + TimeDelta::seconds(1)));
    ledger.slots(&SlotFilter { from, to, ..SlotFilter::job(&plan.job) })
}

fn parse_span(dates: &str, job: &Job) -> Result<RangeInclusive<Timestamp>, String> {
    let zone = job.zone();
    let parse = |named: &str| {
        Ok::<_, String>(match slots::parse_when(named, job)? {
            // A `schedule` at another time of that day is the same slot.
            When::Instant(at)
                if job.is_alone_on_its_dates
                    && slots::slots_in(job, at..=at).any(|due| due.is_ok()) =>
            {
                When::Date(zone.date(at))
            }
            when => when,
        })
    };
    let (first, last) = dates.split_once("..").unwrap_or((dates, dates));
    let (from, to) = (parse(first)?.start(zone), parse(last)?.end(zone));
    match to - from {
        length if length < TimeDelta::zero() => {
            Err("the range ends before it begins; swap its dates")
        }
        length if length > LONGEST_SKIP => Err("the range is longer than a year; check its dates"),
        _ => Ok(from.trunc_subsecs(0)..=to.trunc_subsecs(0)),
    }
    .map_err(|why| format!("`{}`: {why}", sanitize(dates)))
}

fn obstacle(job: &Job, plan: &SkipPlan) -> String {
    let (name, dates, date) = (&job.name, plan.dates(job), job.zone().date(plan.from));
    match plan.slots.is_empty() {
        _ if plan.undo => format!("{name} has no skip for {dates}; see `relay history {name}`"),
        true => format!("{name} has no slot for {dates}; see `relay explain {name} {date}`"),
        false => format!("{name} has already run for {dates}, so there is nothing to skip"),
    }
}

fn with_advice(stop: Stop, advice: &str) -> Stop {
    Stop { message: format!("{}. {advice}", stop.message.trim_end_matches('.')), ..stop }
}

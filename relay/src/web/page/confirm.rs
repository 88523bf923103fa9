//! The page that says what an act will do, before it is done.

use askama::Template;
use serde::Deserialize;
use shared::slot::Slot;
use shared::text;
use shared::text::Text;
use shared::time::Timestamp;

use super::act::Act;
use super::frame::Frame;
use super::locale::Locale;
use super::markup;
use crate::config::{Guard, Job};
use crate::engine::control::recover::Recovery;
use crate::engine::control::skip::SkipPlan;

/// Enough to see what is meant, with the button still within reach.
const MAX_SLOTS_LISTED: usize = 10;

/// The days to skip, as a form sends them.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Dates {
    from: String,
    to: String,
}

impl Dates {
    /// `None` until a first date is given.
    pub(crate) fn range(&self) -> Option<String> {
        let to = if self.to.is_empty() { &self.from } else { &self.to };
        (!self.from.is_empty()).then(|| format!("{}..{to}", self.from))
    }
}

pub(crate) struct Confirmation<'a> {
    locale: Locale,
    act: Act,
    job: &'a Job,
    /// The slot's time, for an act on one.
    when: Option<String>,
    /// What will happen, or why nothing can.
    sentences: Vec<String>,
    /// Each slot that it touches, and how.
    slots: Vec<(String, String)>,
    warnings: Vec<String>,
    /// Set while the dates are still to be chosen.
    first_date: Option<String>,
    /// The first day on which a pause can end.
    earliest_end: Option<String>,
}

#[derive(Template)]
#[template(path = "web/confirm.html", whitespace = "minimize")]
struct ConfirmPage<'a> {
    frame: &'a Frame,
    it: &'a Confirmation<'a>,
    ticket: Option<&'a str>,
    back: &'a str,
}

impl<'a> Confirmation<'a> {
    pub(crate) fn new(locale: Locale, act: Act, job: &'a Job, slot: Option<&Slot>) -> Self {
        let when = slot.map(|slot| format!("{} {}", locale.when(job.zone(), slot.at), job.zone()));
        let (sentences, slots, warnings, first_date, earliest_end) = Default::default();
        Self { locale, act, job, when, sentences, slots, warnings, first_date, earliest_end }
    }

    /// With no `ticket`, there is nothing to agree to.
    pub(crate) fn page(
        &self,
        frame: &Frame,
        ticket: Option<&str>,
        back: &str,
    ) -> anyhow::Result<String> {
        Ok(ConfirmPage { frame, it: self, ticket, back }.render()?)
    }

    pub(crate) fn recovery(self, recovery: &Recovery) -> Self {
        let text = recovery.describe(self.job);
        self.saying(&text)
    }

    /// The step before a skip's confirmation. It suggests the day of the next slot.
    pub(crate) fn choice_of_dates(self, now: Timestamp) -> Self {
        let next =
            self.job.schedule.after(now).next().and_then(Result::ok).map_or(now, |due| due.at);
        Self { first_date: Some(self.job.zone().date(next).to_string()), ..self }
    }

    pub(crate) fn skip(mut self, plan: &SkipPlan) -> Self {
        let (locale, zone) = (self.locale, self.job.zone());
        if plan.obstacle.is_some() {
            return self.saying(&match plan.undo {
                true => text!("There is no such skip.", "該当するスキップはありません。"),
                false => text!(
                    "There is nothing to skip then: no slot, or only ones that have run.",
                    "スキップできるスロットがありません。予定がないか、すべて実行済みです。"
                ),
            });
        }
        let listed = plan.slots.iter().take(MAX_SLOTS_LISTED);
        self.slots = listed
            .map(|it| (locale.when(zone, it.slot.at), locale.pick(&it.effect.describe())))
            .collect();
        let more = plan.slots.len() + plan.more_slots - self.slots.len();
        if more > 0 {
            let last = locale.when(zone, plan.to);
            let rest = text!("and {more} more, up to {last}", "ほか {more} 件（{last} まで）");
            self.slots.push(("…".to_owned(), locale.pick(&rest)));
        }
        self.warnings = plan.warnings.iter().map(|text| locale.pick(text)).collect();
        let this = self.saying(&text!("This starts nothing.", "この操作では何も実行されません。"));
        match plan.deadline.map(|at| locale.when(zone, at)) {
            Some(at) => this.saying(&text!(
                "The watchdog's deadline moves to {at}.",
                "ウォッチドッグの期限は {at} になります。"
            )),
            None => this,
        }
    }

    pub(crate) fn ack(self) -> Self {
        self.saying(&text!(
            "Nothing will run. The problem is closed, and the slot stays undone.\nA job that comes after this one still waits for it.",
            "何も実行されません。スロットは未完了のまま、問題をクローズします。\n後続のジョブは引き続きこのスロットを待ちます。"
        ))
    }

    pub(crate) fn pause(mut self, now: Timestamp) -> Self {
        let runner = text!(
            "The runner does not know of a pause, so its watchdog and any heartbeat will alert. A skip avoids that.",
            "runner は一時停止を認識しないため、ウォッチドッグやハートビートは通知を出します。避けるにはスキップを使ってください。"
        );
        let others = (self.job.guard == Guard::Claim).then(|| {
            text!(
                "Another relay, or a `schedule` in the workflow, would still start the batch.",
                "別の relay やワークフローの `schedule` からは実行されます。"
            )
        });
        self.warnings = [runner].iter().chain(&others).map(|it| self.locale.pick(it)).collect();
        self.earliest_end = self.job.zone().date(now).succ_opt().map(|date| date.to_string());
        self.saying(&text!(
            "No slot is sent while it is paused, and those slots are not sent later.\nA run that has started goes on.",
            "一時停止中のスロットは送信されず、再開後も送信されません。\n開始済みの実行は続行します。"
        ))
    }

    pub(crate) fn resume(self, now: Timestamp) -> Self {
        let next = self.job.schedule.after(now).next().and_then(Result::ok);
        let next = next.map(|due| self.locale.when(self.job.zone(), due.at));
        let this = self.saying(&text!(
            "Nothing runs now, and the slots of the pause are not sent.",
            "すぐには何も実行されません。一時停止中のスロットも送信されません。"
        ));
        match next {
            Some(next) => {
                this.saying(&text!("The next slot is {next}.", "次のスロットは {next} です。"))
            }
            None => this,
        }
    }

    fn saying(mut self, text: &Text) -> Self {
        self.sentences.extend(self.locale.pick(text).lines().map(str::to_owned));
        self
    }

    fn title(&self) -> String {
        let name = &self.job.name;
        self.locale.pick(&match self.act {
            Act::Recover => text!("Recover {name}", "{name} の復旧"),
            Act::Skip => text!("Skip {name}", "{name} のスキップ"),
            Act::Unskip => text!("Undo a skip of {name}", "{name} のスキップの取り消し"),
            Act::Ack => text!("Acknowledge {name}", "{name} を確認済みにする"),
            Act::Pause => text!("Pause {name}", "{name} の一時停止"),
            Act::Resume => text!("Resume {name}", "{name} の再開"),
        })
    }

    /// `None` if it takes no reason.
    fn needs_reason(&self) -> Option<bool> {
        (self.act != Act::Resume).then_some(self.act == Act::Skip)
    }
}

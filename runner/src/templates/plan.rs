//! What must change in `.github/workflows` for it to agree with the configuration.

use std::collections::BTreeMap;

use shared::batch::Batch;

use super::install::{Install, InstallArgs, regex};
use super::workflow::{ConfigPath, FOLDER, Workflow, fallback};
use super::{adopt, marks};

/// The text of each workflow, by its file's name.
pub(super) type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(crate) struct Consent {
    /// Take over the workflows that `runner init` of the first release wrote, keeping what you added; each batch's own watchdog and check are removed if unchanged
    #[arg(long)]
    adopt: bool,
    /// Discard changes made inside marked parts, and remove a workflow whose batch is gone even if you added to it; a file that `sync` did not write is still never touched
    #[arg(long)]
    force: bool,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) write: Files,
    pub(super) remove: Vec<String>,
    /// What a person must settle before anything is written.
    pub(super) conflicts: Vec<String>,
    pub(super) notes: Vec<String>,
}

pub(super) struct Planner<'a> {
    pub(super) config: ConfigPath<'a>,
    pub(super) batches: &'a [Batch],
    pub(super) files: &'a Files,
    pub(super) consent: Consent,
}

impl Planner<'_> {
    pub(super) fn plan(&self, flags: &InstallArgs) -> Plan {
        let mut plan = Plan::default();
        let watchdog = self.files.get(&Workflow::Watchdog.file_name(self.config));
        let install = flags.choose(watchdog.into_iter().chain(self.files.values()).map(|it| &**it));
        let mut names: Vec<String> = Vec::new();
        for workflow in self.workflows() {
            let name = workflow.file_name(self.config);
            let planned = if names.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
                Err("two workflows would have this name; rename the batch".to_owned())
            } else {
                self.refresh(workflow, &name, &install, &mut plan)
            };
            plan.conflicts.extend(planned.err().map(|why| format!("{FOLDER}/{name}: {why}")));
            names.push(name);
        }
        self.remove_unwanted(&names, &mut plan);
        if plan.write.keys().any(|name| !self.files.contains_key(name)) {
            plan.notes.splice(0..0, flags.notes(&install));
        }
        plan
    }

    fn workflows(&self) -> impl Iterator<Item = Workflow<'_>> {
        let batches = self.generated().map(Workflow::Batch);
        batches.chain([Workflow::Watchdog, Workflow::Check(self.batches)])
    }

    /// A batch with no tasks guards a workflow that its team wrote.
    fn generated(&self) -> impl Iterator<Item = &Batch> {
        self.batches.iter().filter(|batch| !batch.tasks.is_empty() && !batch.own_workflow)
    }

    fn refresh(
        &self,
        workflow: Workflow,
        name: &str,
        install: &Install,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let old = self.files.get(name);
        let text = match (old, workflow) {
            (Some(old), _) if self.config.has_signed(old) => old.clone(),
            (Some(old), Workflow::Batch(batch)) => self.adopt(old, batch, plan)?,
            (Some(_), _) => {
                plan.notes.push(format!("{FOLDER}/{name} is yours, and is left as it is."));
                return Ok(());
            }
            (None, _) => workflow.new_text(self.config, install),
        };
        if let Workflow::Batch(batch) = workflow {
            self.check_sole_listener(batch, old.is_none())?;
            plan.notes.extend(trigger_note(batch));
        }
        let filled = workflow.fill_parts(&text).map_err(|why| format!("{why}; put it back"))?;
        if !filled.edited.is_empty() && !self.consent.force {
            return Err(format!(
                "the part `{}` was changed by hand; make that change in {} or outside the marks, \
                 or discard it with `runner sync --force`",
                filled.edited.join("` and `"),
                self.config.0
            ));
        }
        if let Workflow::Batch(batch) = workflow {
            check_listens(&filled.text, batch)?;
        }
        if old != Some(&filled.text) {
            plan.write.insert(name.to_owned(), filled.text);
        }
        Ok(())
    }

    fn adopt(&self, text: &str, batch: &Batch, plan: &mut Plan) -> Result<String, String> {
        if !adopt::is_from_init(text, batch) {
            return Err(format!(
                "`runner sync` did not write it; move it away, or {}",
                keep(batch)
            ));
        }
        if !self.consent.adopt {
            return Err(format!(
                "an earlier `runner init` wrote it; take it over with `runner sync --adopt`, or {}",
                keep(batch)
            ));
        }
        for (ending, template) in adopt::COMPANIONS {
            let name = format!("{}{ending}", batch.name);
            match self.files.get(&name) {
                Some(old) if adopt::is_unedited(old, template, batch, self.config) => {
                    plan.remove.push(name);
                }
                Some(_) => plan.notes.push(format!(
                    "{FOLDER}/{name} has changes of yours, and stays. Carry them over to the \
                     repository's watchdog or check, then delete it."
                )),
                None => {}
            }
        }
        plan.notes.push(format!(
            "The check calls `runner sync`: move each install step, as in {}.yml, to this release.",
            batch.name
        ));
        adopt::mark(text, batch, self.config)
    }

    /// Two workflows on one dispatch would run another batch's slot, or race for this one's.
    fn check_sole_listener(&self, batch: &Batch, is_new: bool) -> Result<(), String> {
        let shares_a_type = |other: &&Batch| {
            other.name < batch.name
                && other.event_types.iter().any(|it| batch.event_types.contains(it))
        };
        if let Some(other) = self.generated().find(shares_a_type) {
            return Err(format!(
                "one dispatch would start both `{}` and `{}`; give each an `event_type` of its own",
                other.name, batch.name
            ));
        }
        let mut theirs = self.files.iter().filter(|(_, text)| !self.config.has_signed(text));
        match theirs.find(|(_, text)| is_new && seems_to_run(text, batch)) {
            Some((other, _)) if !self.consent.force => Err(format!(
                "{other} seems to run this batch already; if so, {}; if not, use `runner sync \
                 --force`",
                keep(batch)
            )),
            _ => Ok(()),
        }
    }

    fn remove_unwanted(&self, wanted: &[String], plan: &mut Plan) {
        for (name, text) in self.files {
            let batch = name.trim_end_matches(".yml");
            let is_kept = self.batches.iter().any(|it| it.own_workflow && it.name == batch);
            if wanted.contains(name) || is_kept || !self.config.has_signed(text) {
                continue;
            }
            let as_new = Install::read(text).map(|it| self.config.new_batch_workflow(batch, &it));
            if self.consent.force
                || as_new.map(|it| marks::outside(&it)) == Some(marks::outside(text))
            {
                plan.remove.push(name.clone());
            } else {
                plan.conflicts.push(format!(
                    "{FOLDER}/{name}: no batch with tasks has this name, but the file has changes \
                     of yours; delete it, or delete its first line to keep it"
                ));
            }
        }
    }
}

fn keep(batch: &Batch) -> String {
    format!("write `own_workflow = true` under [batches.{}] to keep it as yours", batch.name)
}

fn seems_to_run(workflow: &str, batch: &Batch) -> bool {
    let has = |before: &str, word: &str| {
        regex(&format!(r"(?m)^[^#\n]*{before}{}($|[^\w.-])", regex::escape(word)))
            .is_match(workflow)
    };
    let listens = || batch.event_types.iter().any(|it| has(r#"(types:.*[^\w.-]|- ["']?)"#, it));
    has("runner (run|begin) ", &batch.name) || (has("", "repository_dispatch") && listens())
}

/// Triggers that the user has made their own are not rewritten, but must not leave the batch unstarted.
fn check_listens(workflow: &str, batch: &Batch) -> Result<(), String> {
    let has = |pattern: &str| regex(&format!(r"(?m)^[^#\n]*{pattern}")).is_match(workflow);
    let is_named = |it: &str| has(&format!(r"[^\w.#\n-]{}($|[^\w.-])", regex::escape(it)));
    let takes_any = has("repository_dispatch") && !has("types:");
    let is_ours = workflow.contains("# runner sync: begin events");
    match batch.event_types.iter().find(|it| !is_ours && !takes_any && !is_named(it)) {
        Some(event) => {
            Err(format!("its triggers are yours, and lack `{event}`; add it to `types:`"))
        }
        None => Ok(()),
    }
}

/// What is surprising about the ways in which the batch's workflow starts.
fn trigger_note(batch: &Batch) -> Option<String> {
    let name = &batch.name;
    match (batch.fallback == Some(true)).then(|| fallback(batch)) {
        Some(Err(why)) => Some(format!("The workflow of `{name}` has no fallback: {why}.")),
        None if batch.event_types.is_empty() => {
            Some(format!("`{name}` has no `event_type`, so only the form starts it."))
        }
        Some(Ok(_)) | None => None,
    }
}

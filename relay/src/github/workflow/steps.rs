//! Finding `runner` among a workflow's steps.
//!
//! A call that is missed only makes the advice more careful, while one that is imagined would let
//! a slot run twice. So `runner` counts only where a shell would take it as the command.

use std::sync::LazyLock;

use regex::Regex;

/// What a workflow does with `runner`; the same scale as a job's `guard`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RunnerUse {
    None,
    Derive,
    Claim,
}

pub(super) const DEFAULT_CONFIG: &str = ".github/runner.toml";

/// A step that calls `runner derive`, `begin` or `run`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunnerCall {
    pub(crate) command: String,
    /// The batch and the configuration file, where the step names them in so many words.
    pub(crate) batch: Option<String>,
    pub(crate) config: Option<String>,
    /// Whether it names the batch by a variable or an expression.
    pub(crate) has_variable_batch: bool,
    /// Whether its job can land on Windows.
    pub(crate) on_windows: bool,
    /// Whether it leaves the work to other steps, and none of them reads its answer.
    pub(crate) is_ignored: bool,
}

impl RunnerCall {
    fn new(command: String, batch: Option<&str>, config: Option<String>) -> Self {
        Self {
            command,
            batch: batch.and_then(literal),
            config,
            has_variable_batch: batch.is_some_and(|word| word.contains('$')),
            on_windows: false,
            is_ignored: false,
        }
    }

    pub(crate) fn effect(&self) -> RunnerUse {
        match self.command.as_str() {
            "run" | "begin" => RunnerUse::Claim,
            "derive" => RunnerUse::Derive,
            _ => RunnerUse::None,
        }
    }

    /// The configuration that the step reads.
    pub(crate) fn config_or_default(&self) -> &str {
        self.config.as_deref().unwrap_or(DEFAULT_CONFIG)
    }
}

/// The call that a step makes with `uses`. `with` gives its inputs.
pub(super) fn action_call(uses: &str, with: impl Fn(&str) -> Option<String>) -> Option<RunnerCall> {
    let path = uses.split('@').next()?.trim_end_matches('/');
    // `OWNER/runner` is somebody's repository; ours is a folder, `OWNER/REPO/runner`.
    let is_folder = path.starts_with("./") || path.matches('/').count() > 1;
    (is_folder && path.ends_with("/runner") && !path.contains("://")).then(|| {
        let command = with("command").unwrap_or_else(|| "run".to_owned());
        RunnerCall::new(
            command,
            with("batch").as_deref(),
            with("config").as_deref().and_then(literal),
        )
    })
}

fn literal(word: &str) -> Option<String> {
    (!word.is_empty() && !word.contains('$')).then(|| word.to_owned())
}

pub(super) fn calls_in_script(script: &str) -> Vec<RunnerCall> {
    // What a shell would not split into commands: an expression, a comment, a quoted phrase.
    static OPAQUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\$\{\{.*?\}\}|(?m:(?:^|\s)#.*$)|'[^'\n]*'|"[^"\n]*""#).expect("a valid regex")
    });
    let joined = script.replace("\\\n", " ");
    let plain = OPAQUE.replace_all(&joined, |found: &regex::Captures<'_>| {
        let found = &found[0];
        match found.as_bytes()[0] {
            b'"' if found.contains("$(") => found.to_owned(),
            b'$' | b'"' | b'\'' => found.replace([' ', ';', '&', '|', '(', ')', '`'], "_"),
            _ => "\n".to_owned(),
        }
    });
    plain.split(['\n', ';', '&', '|', '(', ')', '`']).filter_map(call_in_command).collect()
}

fn call_in_command(command: &str) -> Option<RunnerCall> {
    const WRAPPERS: [&str; 10] =
        ["exec", "env", "sudo", "time", "command", "timeout", "if", "then", "else", "do"];
    const TAKE_A_VALUE: [&str; 6] =
        ["--config", "--log-format", "--now", "--event", "--event-type", "--payload"];

    let words: Vec<&str> =
        command.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
    let start = words.iter().position(|word| {
        let argument = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        !(WRAPPERS.contains(word) || argument || word.contains('='))
    })?;
    let arguments = match &words[start..] {
        [program, arguments @ ..] if program.rsplit('/').next() == Some("runner") => arguments,
        ["cargo", "run", rest @ ..] if rest.windows(2).any(|pair| pair == ["--bin", "runner"]) => {
            rest.splitn(2, |word| *word == "--").nth(1)?
        }
        _ => return None,
    };

    let (mut positional, mut config) = (Vec::new(), None);
    let mut arguments = arguments.iter().copied().take_while(|word| !word.contains(['>', '<']));
    while let Some(word) = arguments.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value.trim_matches(['"', '\'']))),
            None if TAKE_A_VALUE.contains(&word) => (word, arguments.next()),
            None => (word, None),
        };
        match flag {
            "--config" => config = value.and_then(literal),
            "--help" | "-h" => return None,
            _ if !flag.starts_with('-') => positional.push(word),
            _ => {}
        }
    }
    Some(RunnerCall::new((*positional.first()?).to_owned(), positional.get(1).copied(), config))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::github::workflow::Workflow;

    fn with_step(step: &str) -> Workflow {
        Workflow::parse(&format!("on: push\njobs:\n  a:\n    steps:\n    - {step}")).unwrap()
    }

    fn with_script(script: &str) -> Workflow {
        with_step(&format!("run: {}", serde_json::to_string(script).unwrap()))
    }

    #[test]
    fn a_call_is_found_however_the_binary_is_reached() {
        for script in [
            "runner run",
            "exec runner begin",
            "cd x && A=1 ./target/release/runner -v run",
            "\"${{ runner.temp }}/runner\" run",
            "${{ runner.temp }}/bin/runner \\\n  --log-format json run",
            "runner derive\n# then\nrunner run # the batch",
            "cargo run --release --bin runner -- run",
        ] {
            assert_eq!(with_script(script).runner_use(), RunnerUse::Claim, "{script}");
        }
        assert_eq!(with_script("eval \"$(runner derive)\"").runner_use(), RunnerUse::Derive);
    }

    #[test]
    fn a_mention_is_not_a_call() {
        for script in [
            "# runner run",
            "echo runner run",
            "echo 'later; runner run'",
            "gitlab-runner run",
            "runner check && runner health",
            "runner run --help",
            "bin/rails runner run",
        ] {
            assert_eq!(with_script(script).runner_use(), RunnerUse::None, "{script}");
        }
    }

    #[test]
    fn the_action_runs_unless_told_otherwise() {
        for (step, expected) in [
            ("uses: acme/tools/runner@v1", RunnerUse::Claim),
            ("{uses: ./runner, with: {command: derive}}", RunnerUse::Derive),
            ("{uses: ./runner, with: {command: health}}", RunnerUse::None),
            ("uses: acme/test-runner@v1", RunnerUse::None),
            ("uses: actions/runner@v1", RunnerUse::None),
        ] {
            assert_eq!(with_step(step).runner_use(), expected, "{step}");
        }
    }

    #[test]
    fn begin_is_ignored_until_work_depends_on_its_answer() {
        let exported = "    outputs: {go: '${{ steps.slot.outputs.real_run }}'}";
        let other_job = format!("{exported}\n  b: {{if: needs.a.outputs.go == 'true'}}");
        for (rest, is_ignored) in [
            ("    - run: ./sum", true),
            ("    - {run: ./sum, if: steps.other.outputs.real_run == 'true'}", true),
            ("    - {run: './sum ${{ steps.slot.outputs.date }}'}", true),
            ("    - {run: runner finish, if: steps.slot.outputs.real_run == 'true'}", true),
            (exported, true),
            (&other_job, false),
            ("    - {run: ./sum, if: steps.slot.outputs.real_run == 'true'}", false),
            ("    - {run: ./sum, if: \"steps['slot'].outputs.outcome == 'claimed'\"}", false),
            ("    - {run: ./sum, env: {ALL: '${{ toJSON(steps.slot.outputs) }}'}}", false),
            ("    - run: grep -qx real_run=true answer && ./sum", false),
        ] {
            let workflow = with_step(&format!("{{id: slot, run: runner begin}}\n{rest}"));
            assert_eq!(workflow.runner_call().unwrap().is_ignored, is_ignored, "{rest}");
        }
    }

    #[test]
    fn the_batch_and_configuration_are_kept() {
        for workflow in [
            with_script("runner --config ci/r.toml run daily"),
            with_script("runner run daily --config='ci/r.toml' > log"),
            with_step("{uses: ./runner, with: {batch: daily, config: ci/r.toml}}"),
        ] {
            let call = workflow.runner_call().unwrap();
            assert_eq!(
                (call.batch.as_deref(), call.config_or_default()),
                (Some("daily"), "ci/r.toml")
            );
        }
    }
}

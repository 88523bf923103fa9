//! Where a workflow runs, and the step that puts `runner` on its PATH.

use regex::Regex;

const ACTION_STEP: &str = include_str!("../../templates/parts/install.yml");
const PATH_STEP: &str = include_str!("../../templates/parts/path.yml");
const HOSTED: &str = "ubuntu-latest";

#[derive(Debug, Default, clap::Args)]
pub(crate) struct InstallArgs {
    /// The action that installs the runner in new workflows, as OWNER/REPO/runner@COMMIT or ./FOLDER [default: what the other workflows do, else it must be on PATH]
    #[arg(long, value_name = "REFERENCE", value_parser = action)]
    action: Option<String>,
    /// For a ref of the action that holds no program: the checksum of the release archive to fetch [default: none; it builds from source]
    #[arg(long, value_name = "HEX", requires = "action", value_parser = checksum)]
    sha256: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Install {
    pub(super) runs_on: String,
    pub(super) step: String,
}

impl Install {
    /// What a workflow that began as one of ours does today.
    pub(super) fn read(workflow: &str) -> Option<Self> {
        let step = regex(r"(?m)^( {6}#.*\n)* {6}- name: (Install|Find) runner\n( {7,}.*\n)+");
        let runs_on = regex(r"(?m)^ {4}runs-on: +(\S.*)$").captures(workflow);
        Some(Self {
            runs_on: runs_on.map_or(HOSTED.to_owned(), |found| found[1].to_owned()),
            step: step.find(workflow)?.as_str().to_owned(),
        })
    }
}

impl InstallArgs {
    /// For new workflows: what the flags say, else what the first of `workflows` that tells does.
    pub(super) fn choose<'a>(&self, mut workflows: impl Iterator<Item = &'a str>) -> Install {
        let on_path = || Install { runs_on: HOSTED.to_owned(), step: PATH_STEP.to_owned() };
        let mut install = workflows.find_map(Install::read).unwrap_or_else(on_path);
        if let Some(action) = &self.action {
            let pin = self.sha256.as_ref().map(|sum| format!("          sha256: \"{sum}\"\n"));
            install.step = ACTION_STEP.replace("@ACTION@", action) + &pin.unwrap_or_default();
        }
        install
    }

    pub(super) fn notes(&self, chosen: &Install) -> impl Iterator<Item = String> + use<> {
        let remote = self.action.as_deref().and_then(|action| action.split_once('@'));
        let notes = [
            (
                chosen.step == PATH_STEP && chosen.runs_on == HOSTED,
                "The workflows take `runner` from PATH, and GitHub's own machines have none. For \
                 those, change each \"Find runner\" step as its comment shows, or start again with \
                 --action OWNER/REPO/runner@COMMIT.",
            ),
            (
                remote.is_some_and(|(_, version)| !is_hex(version, 40)),
                "A tag or a branch can be moved: name the action by its commit.",
            ),
            (
                self.action.is_some() && self.sha256.is_none(),
                "The action starts at once from a commit that holds the programs, which \
                 scripts/publish-action and each release make. From any other, it builds the \
                 runner, which takes minutes whenever GitHub's cache lacks the build.",
            ),
            (
                remote.is_some(),
                "If the action's repository is private, let this one use it there: Settings, \
                 Actions, General, Access.",
            ),
        ];
        notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned())
    }
}

fn action(text: &str) -> Result<String, &'static str> {
    regex(r"^(\./[\w./-]+|\w[\w-]*/[\w.-]+/[\w./-]+@[\w./-]+)$")
        .is_match(text)
        .then(|| text.to_owned())
        .ok_or("write OWNER/REPO/runner@COMMIT, or ./FOLDER for a copy in this repository")
}

fn checksum(text: &str) -> Result<String, &'static str> {
    is_hex(text, 64)
        .then(|| text.to_ascii_lowercase())
        .ok_or("write the 64 hex digits from the release's SHA256SUMS")
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern, with any name in it escaped")
}

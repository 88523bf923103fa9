//! The bodies of GitHub's answers that more than one caller reads.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

/// A file, from `GET …/contents/PATH`. octocrab's decoder panics on bad base64 and alters bytes
/// that are not UTF-8.
#[derive(Debug, Deserialize)]
pub struct Contents {
    pub sha: String,
    encoding: String,
    content: String,
}

impl Contents {
    /// Over 1 MB the content comes empty, which must not pass for an empty file.
    pub fn is_too_large(&self) -> bool {
        self.encoding != "base64"
    }

    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        if self.is_too_large() {
            return Err("it is over 1 MB".to_owned());
        }
        BASE64_STANDARD
            .decode(self.content.split_whitespace().collect::<String>())
            .map_err(|error| format!("GitHub's copy of the file is not base64: {error}"))
    }
}

/// A page of `GET …/actions/workflows`. octocrab's needs URLs where GitHub promises only strings.
#[derive(Debug, Deserialize)]
pub struct WorkflowPage {
    pub workflows: Vec<ListedWorkflow>,
}

#[derive(Debug, Deserialize)]
pub struct ListedWorkflow {
    path: String,
    pub state: String,
}

impl ListedWorkflow {
    /// `None` for one of GitHub's own, such as Dependabot's, which has no file.
    pub fn file_name(&self) -> Option<&str> {
        self.path.strip_prefix(".github/workflows/")
    }
}

//! The `target` that runs a slot again although it has succeeded.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ALL_FAILED, Task};
use crate::slot::check_name;

/// Written `redo:RUN`, or `redo:RUN:TASK`. No task's name has a colon, so a runner that does not know
/// this form refuses it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redo {
    /// The run whose work is to be repeated; 0 for one outside GitHub Actions. The request counts only
    /// while that run holds the claim, so it runs once however often it is sent.
    pub of_run: u64,
    /// `None` for every task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_task: Option<String>,
}

impl Redo {
    /// `None` for any other target.
    pub fn parse(target: &str) -> Option<Self> {
        let mut parts = target.strip_prefix("redo:")?.splitn(2, ':');
        let (of_run, from_task) = (parts.next()?.parse().ok()?, parts.next());
        let is_task = from_task.is_none_or(|name| name != ALL_FAILED && check_name(name).is_ok());
        is_task.then(|| Self { of_run, from_task: from_task.map(str::to_owned) })
    }

    /// Its first task and all that need that one, directly or not. `tasks` are in their order.
    pub fn tasks<'a>(&self, tasks: &'a [Task]) -> Vec<&'a Task> {
        let mut chosen: Vec<&Task> = Vec::new();
        for task in tasks {
            if self.from_task.as_ref().is_none_or(|first| *first == task.name)
                || chosen.iter().any(|it| task.needs.contains(&it.name))
            {
                chosen.push(task);
            }
        }
        chosen
    }
}

impl fmt::Display for Redo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "redo:{}", self.of_run)?;
        self.from_task.iter().try_for_each(|name| write!(f, ":{name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_two_forms_are_read() {
        for target in ["redo:77", "redo:0:load"] {
            assert_eq!(Redo::parse(target).unwrap().to_string(), target);
        }
        for target in
            ["redo", "redo:", "redo:load", "redo:-1", "redo:7:", "redo:7:a:b", "redo:7:$x"]
        {
            assert_eq!(Redo::parse(target), None, "{target}");
        }
    }
}

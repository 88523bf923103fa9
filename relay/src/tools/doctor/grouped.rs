//! Findings that differ only in the job or the repository that they name, as one.

use std::collections::HashMap;

use super::{Finding, Verdict, group};
use crate::config::Job;

pub(crate) struct Group<'a> {
    pub(crate) id: &'static str,
    pub(crate) verdict: Verdict,
    pub(crate) subjects: Vec<&'a str>,
    /// Where the findings differ, these say `JOB` and `REPO`.
    pub(crate) message: String,
    pub(crate) fix: String,
}

/// In the order of each group's first finding.
pub(crate) fn grouped<'a>(findings: &'a [Finding], jobs: &[Job]) -> Vec<Group<'a>> {
    let mut names: HashMap<String, Vec<(String, &str)>> = HashMap::new();
    for job in jobs {
        let repo = (job.repo.to_string(), "REPO");
        names.insert(job.name.clone(), vec![repo.clone(), (job.name.clone(), "JOB")]);
        names.insert(repo.0.clone(), vec![repo]);
    }
    let general = |finding: &Finding, text: &str| {
        let names = names.get(&finding.subject).into_iter().flatten();
        names.fold(text.to_owned(), |text, (name, word)| replace_name(&text, name, word))
    };
    let key =
        |it: &Finding| (it.id, it.verdict, general(it, &it.message.en), general(it, &it.fix.en));
    let join = |alike: Vec<&'a Finding>| {
        let first = alike[0];
        let words = |of: fn(&Finding) -> &String| {
            let is_same = alike.iter().all(|it| of(it) == of(first));
            if is_same { of(first).clone() } else { general(first, of(first)) }
        };
        Group {
            id: first.id,
            verdict: first.verdict,
            subjects: alike.iter().map(|it| it.subject.as_str()).collect(),
            message: words(|it| &it.message.en),
            fix: words(|it| &it.fix.en),
        }
    };
    group(findings, key).into_iter().map(join).collect()
}

/// Leaves it alone where it is part of a longer name.
fn replace_name(text: &str, name: &str, word: &str) -> String {
    let is_of_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let (mut replaced, mut from) = (String::new(), 0);
    for (start, _) in text.match_indices(name) {
        let end = start + name.len();
        if !text[..start].ends_with(is_of_name) && !text[end..].starts_with(is_of_name) {
            replaced.extend([&text[from..start], word]);
            from = end;
        }
    }
    replaced + &text[from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_is_replaced() {
        let text = replace_name("re-run relay send run; runs, run.", "run", "JOB");
        assert_eq!(text, "re-run relay send JOB; runs, JOB.");
    }
}

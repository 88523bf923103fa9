//! Reading files from the default branches of many repositories, by GraphQL.

use std::collections::{BTreeMap, HashMap};

use http::Method;
use relay_core::Failure;
use serde::Deserialize;
use serde_json::{Value, json};
use shared::github::{Contents, Repo, encode};
use shared::text::sanitize;

use super::OwnerClient;

/// GitHub is known to answer this many aliases in time.
pub(crate) const REPOS_PER_QUERY: usize = 100;
const FILES_PER_QUERY: usize = 1000;
/// Far enough under the client's limit on an answer, however much JSON escapes.
const BYTES_PER_QUERY: usize = 1024 * 1024;

/// Files of one repository.
pub(crate) struct Wanted<'a> {
    pub(crate) id: u64,
    pub(crate) repo: &'a Repo,
    pub(crate) paths: Vec<String>,
    /// Their size together if their content is wanted, else `None`.
    pub(crate) content_bytes: Option<usize>,
}

pub(crate) struct RepoFiles {
    /// Its present name.
    pub(crate) repo: Repo,
    /// By path. One that is not here is certainly absent.
    pub(crate) files: BTreeMap<String, Blob>,
}

pub(crate) struct Blob {
    pub(crate) id: String,
    pub(crate) size: usize,
    /// Empty unless it was asked for.
    pub(crate) content: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) enum Unread {
    /// The name leads to no repository that the credential can see, or to another.
    NotFound,
    /// Nothing can be concluded.
    Failed(String),
}

#[derive(Deserialize)]
struct Answer {
    data: Option<HashMap<String, Value>>,
    #[serde(default)]
    errors: Vec<QueryError>,
}

#[derive(Deserialize)]
struct QueryError {
    #[serde(rename = "type")]
    kind: Option<String>,
    path: Option<Vec<Value>>,
    #[serde(default)]
    message: String,
}

impl OwnerClient {
    /// One result for each of `wanted`, in as few requests as their number and size allow.
    pub(crate) async fn files(&self, mut wanted: &[Wanted<'_>]) -> Vec<Result<RepoFiles, Unread>> {
        let mut read = Vec::new();
        while !wanted.is_empty() {
            let (some, rest) = wanted.split_at(fitting_one_query(wanted));
            match self.ask(some).await {
                Ok(answer) => {
                    for (index, wanted) in some.iter().enumerate() {
                        read.push(self.complete(answer.repository(index, wanted), wanted).await);
                    }
                }
                Err(Failure { what, .. }) => {
                    read.extend(some.iter().map(|_| Err(Unread::Failed(what.clone()))));
                }
            }
            wanted = rest;
        }
        read
    }

    async fn ask(&self, wanted: &[Wanted<'_>]) -> Result<Answer, Failure> {
        let body = json!({ "query": query(wanted) });
        let reply = self.graphql.send(Method::POST, "/graphql", &body).await?;
        if !reply.status.is_success() {
            return Err(Failure::of(&reply, self.now));
        }
        reply.json().map_err(Failure::unreadable)
    }

    /// GraphQL gives text, which is not the bytes of a file in Shift_JIS or UTF-16. REST has those.
    async fn complete(
        &self,
        read: Result<RepoFiles, Unread>,
        wanted: &Wanted<'_>,
    ) -> Result<RepoFiles, Unread> {
        let Some(most) = wanted.content_bytes else { return read };
        let mut read = read?;
        for (path, blob) in &mut read.files {
            if blob.size > most {
                return Err(Unread::Failed(format!("{} changed as it was read", sanitize(path))));
            }
            if blob.content.len() != blob.size {
                let bytes = self.bytes(&read.repo, path).await;
                blob.content = bytes.map_err(|failure| Unread::Failed(failure.what))?;
            }
        }
        Ok(read)
    }

    async fn bytes(&self, repo: &Repo, path: &str) -> Result<Vec<u8>, Failure> {
        let path: Vec<String> = path.split('/').map(|part| encode(part).to_string()).collect();
        let reply = self.rest.get(&format!("/repos/{repo}/contents/{}", path.join("/"))).await?;
        if !reply.status.is_success() {
            return Err(Failure::of(&reply, self.now));
        }
        reply.json::<Contents>().and_then(|it| it.bytes()).map_err(Failure::unreadable)
    }
}

/// At least one.
fn fitting_one_query(wanted: &[Wanted]) -> usize {
    let (mut files, mut bytes) = (0, 0);
    let fitting = wanted.iter().take(REPOS_PER_QUERY).take_while(|it| {
        files += it.paths.len();
        bytes += it.content_bytes.unwrap_or_default();
        files <= FILES_PER_QUERY && bytes <= BYTES_PER_QUERY
    });
    fitting.count().max(1)
}

/// A JSON string is also one of GraphQL, so a path stays text.
fn query(wanted: &[Wanted]) -> String {
    let repository = |(index, wanted): (usize, &Wanted)| {
        let text = if wanted.content_bytes.is_some() { " text" } else { "" };
        let file = |(index, path)| {
            let at = json!(format!("HEAD:{path}"));
            format!(
                " f{index}: object(expression: {at}) {{ ... on Blob {{ oid byteSize{text} }} }}"
            )
        };
        let files: String = wanted.paths.iter().enumerate().map(file).collect();
        let (owner, name) = (json!(wanted.repo.owner()), json!(wanted.repo.name()));
        format!(
            "r{index}: repository(owner: {owner}, name: {name}) {{ databaseId nameWithOwner{files} }}\n"
        )
    };
    format!("query {{\n{}}}", wanted.iter().enumerate().map(repository).collect::<String>())
}

impl Answer {
    /// A null means "no such file" only where no error may concern it.
    fn repository(&self, index: usize, wanted: &Wanted) -> Result<RepoFiles, Unread> {
        let alias = format!("r{index}");
        let concerns = |error: &&QueryError| error.path().first().is_none_or(|it| *it == alias);
        match self.errors.iter().find(concerns) {
            Some(it) if it.kind.as_deref() == Some("NOT_FOUND") && it.path().len() == 1 => {
                return Err(Unread::NotFound);
            }
            Some(error) => return Err(Unread::Failed(sanitize(&error.message))),
            None => {}
        }
        let cut_short = || Unread::Failed("GitHub's answer lacks a part".to_owned());
        let found = self.data.as_ref().and_then(|data| data.get(&alias)).ok_or_else(cut_short)?;
        if found["databaseId"].as_u64().ok_or_else(cut_short)? != wanted.id {
            return Err(Unread::NotFound);
        }
        let repo = found["nameWithOwner"].as_str().and_then(|name| name.parse().ok());
        let mut read = RepoFiles { repo: repo.ok_or_else(cut_short)?, files: BTreeMap::new() };
        for (index, path) in wanted.paths.iter().enumerate() {
            let file = found.get(format!("f{index}")).ok_or_else(cut_short)?;
            // A folder has none of a blob's fields.
            let Some(id) = file["oid"].as_str() else { continue };
            let size = file["byteSize"].as_u64().ok_or_else(cut_short)? as usize;
            let content = file["text"].as_str().unwrap_or_default().into();
            read.files.insert(path.clone(), Blob { id: id.to_owned(), size, content });
        }
        Ok(read)
    }
}

impl QueryError {
    fn path(&self) -> &[Value] {
        self.path.as_deref().unwrap_or_default()
    }
}

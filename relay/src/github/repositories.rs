//! Listing an owner's repositories.

use std::collections::BTreeMap;

use relay_core::{Cause, Failure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use shared::github::{Client, Repo, encode};
use shared::time::Timestamp;

/// A hundred to a page.
const MAX_PAGES: usize = 100;
/// Oldest first, so that a new repository moves no other to a page that has been read.
const BY_AGE: &str = "sort=created&direction=asc&";

/// A repository as a list shows it.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Listed {
    /// It outlasts a rename.
    pub(crate) id: u64,
    #[serde(rename = "full_name")]
    pub(crate) repo: Repo,
    pub(crate) fork: bool,
    #[serde(default)]
    pub(crate) archived: bool,
    /// `None` if GitHub did not say.
    pub(crate) topics: Option<Vec<String>>,
}

/// The repositories of an organisation or a user that a personal token, or no token, can see, oldest
/// first. A change while the pages are read can hide one.
pub(crate) async fn of_owner(
    client: &Client,
    owner: &str,
    now: Timestamp,
) -> Result<Vec<Listed>, Failure> {
    let read = async |path: String| {
        let listed = pages(client, &format!("{path}?{BY_AGE}"), |page| page, now).await?;
        Ok::<_, Failure>(owned_by(owner, listed))
    };
    match read(format!("/orgs/{}/repos", encode(owner))).await {
        Err(Failure { cause: Cause::NotFound, .. }) => {}
        of_organisation => return of_organisation,
    }
    // Only the token's own list has a user's private repositories.
    match read("/user/repos".to_owned()).await {
        Ok(listed) if listed.is_empty() => {}
        Err(Failure { cause: Cause::BadToken | Cause::Permission, .. }) => {}
        own => return own,
    }
    read(format!("/users/{}/repos", encode(owner))).await
}

/// The same, for an App's installation token.
pub(super) async fn of_installation(
    client: &Client,
    owner: &str,
    now: Timestamp,
) -> Result<Vec<Listed>, Failure> {
    #[derive(Deserialize)]
    struct Page {
        repositories: Vec<Listed>,
    }
    let listed = pages(client, "/installation/repositories?", |it: Page| it.repositories, now);
    Ok(owned_by(owner, listed.await?))
}

fn owned_by(owner: &str, listed: Vec<Listed>) -> Vec<Listed> {
    let own = listed.into_iter().filter(|it| it.repo.is_owned_by(owner));
    own.map(|it| (it.id, it)).collect::<BTreeMap<_, _>>().into_values().collect()
}

/// Every page of a list. `path` ends in `?` or `&`.
pub(super) async fn pages<Page: DeserializeOwned, T>(
    client: &Client,
    path: &str,
    items: impl Fn(Page) -> Vec<T>,
    now: Timestamp,
) -> Result<Vec<T>, Failure> {
    let mut all = Vec::new();
    for number in 1..=MAX_PAGES {
        let reply = client.get(&format!("{path}per_page=100&page={number}")).await?;
        if !reply.status.is_success() {
            return Err(Failure::of(&reply, now));
        }
        all.extend(items(reply.json().map_err(Failure::unreadable)?));
        if !reply.has_next_page() {
            return Ok(all);
        }
    }
    Err(Failure::unreadable(format!("the list is over the limit of {MAX_PAGES}00 entries")))
}

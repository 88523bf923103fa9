//! The one GraphQL query that the relay makes: files of many repositories, by alias.

use graphql_parser::query::{self, Definition, OperationDefinition, Selection, SelectionSet};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::call::body;
use super::{Answer, refusal};
use crate::github::state::{Repository, World};
use crate::{Request, Response, Token};

/// Above this, `text` is cut short.
const LONGEST_TEXT: usize = 512 * 1024;

type Field<'a> = query::Field<'a, String>;

/// It has a budget of its own, so it costs nothing of the REST API's.
pub(super) fn answer(world: &World, request: &Request, token: Option<&Token>) -> Answer {
    #[derive(Deserialize)]
    struct Body {
        query: String,
    }
    let token = token.ok_or_else(|| refusal(401, "This endpoint requires authentication"))?;
    let Body { query } = body(request)?;
    let mut errors = Vec::new();
    let mut reply = match run(world, token, &query, &mut errors) {
        Ok(data) => json!({ "data": data }),
        Err(message) => return Ok(Response::json(200, json!({"errors": [{"message": message}]}))),
    };
    if !errors.is_empty() {
        reply["errors"] = errors.into();
    }
    Ok(Response::json(200, reply))
}

/// An error fails the whole query. Those of single aliases go to `errors`.
fn run(world: &World, token: &Token, text: &str, errors: &mut Vec<Value>) -> Result<Value, String> {
    let document = query::parse_query::<String>(text).map_err(|error| error.to_string())?;
    let [Definition::Operation(OperationDefinition::Query(query))] = &document.definitions[..]
    else {
        return Err("The stand-in takes one query".to_owned());
    };
    select(&query.selection_set, "Query", &mut |field| {
        if field.name != "repository" {
            return Ok(None);
        }
        let name = format!("{}/{}", argument(field, "owner")?, argument(field, "name")?);
        let repo = world.repos.iter().rfind(|repo| repo.answers_to(&name));
        let Some(repo) = repo.filter(|repo| !repo.settings.private || token.sees(repo)) else {
            let message = format!("Could not resolve to a Repository with the name '{name}'.");
            errors.push(json!({"type": "NOT_FOUND", "path": [key(field)], "message": message}));
            return Ok(Some(Value::Null));
        };
        repository(repo, token, field, errors).map(Some)
    })
}

fn repository(
    repo: &Repository,
    token: &Token,
    parent: &Field,
    errors: &mut Vec<Value>,
) -> Result<Value, String> {
    let may_read = !repo.settings.private || token.may("contents", "read");
    let fault = (!may_read).then_some("FORBIDDEN").or(repo.settings.graphql_error);
    select(&parent.selection_set, "Repository", &mut |field| {
        Ok(Some(match (&*field.name, fault) {
            ("databaseId", _) => repo.id.into(),
            ("nameWithOwner", _) => repo.name.clone().into(),
            ("object", None) => object(repo, field)?,
            ("object", Some(kind)) => {
                let path = [key(parent), key(field)];
                errors.push(json!({"type": kind, "path": path, "message": "Not served"}));
                Value::Null
            }
            _ => return Ok(None),
        }))
    })
}

fn object(repo: &Repository, field: &Field) -> Result<Value, String> {
    let (git, expression) = (&repo.git, argument(field, "expression")?);
    let path = expression.strip_prefix("HEAD:").ok_or("The stand-in reads only HEAD")?;
    let Some(tree) = git.head(&repo.settings.default_branch).map(|head| git.tree(head)) else {
        return Ok(Value::Null);
    };
    let Some(oid) = tree.get(path) else {
        let is_folder = tree.keys().any(|it| it.starts_with(&format!("{path}/")));
        return Ok(if is_folder { json!({}) } else { Value::Null });
    };
    let blob = &git.blobs[oid];
    select(&field.selection_set, "Blob", &mut |field| {
        Ok(Some(match &*field.name {
            "oid" => oid.clone().into(),
            "byteSize" => blob.len().into(),
            "isTruncated" => (blob.len() > LONGEST_TEXT).into(),
            "text" if blob.contains(&0) => Value::Null,
            "text" => String::from_utf8_lossy(&blob[..blob.len().min(LONGEST_TEXT)]).into(),
            _ => return Ok(None),
        }))
    })
}

/// The selected fields of an object of the type `kind`. `resolve` gives `None` for one that it lacks.
fn select<'a>(
    set: &SelectionSet<'a, String>,
    kind: &str,
    resolve: &mut dyn FnMut(&Field<'a>) -> Result<Option<Value>, String>,
) -> Result<Value, String> {
    let mut object = Map::new();
    for item in &set.items {
        match item {
            Selection::Field(field) => {
                let unknown = || format!("Field '{}' doesn't exist on type '{kind}'", field.name);
                object.insert(key(field).to_owned(), resolve(field)?.ok_or_else(unknown)?);
            }
            Selection::InlineFragment(fragment) => {
                let fields = select(&fragment.selection_set, kind, resolve)?;
                object.extend(fields.as_object().unwrap().clone());
            }
            Selection::FragmentSpread(_) => return Err("The stand-in takes no spread".to_owned()),
        }
    }
    Ok(object.into())
}

fn key<'a>(field: &'a Field) -> &'a str {
    field.alias.as_ref().unwrap_or(&field.name)
}

fn argument<'a>(field: &'a Field, name: &str) -> Result<&'a str, String> {
    match field.arguments.iter().find(|(given, _)| given == name) {
        Some((_, query::Value::String(text))) => Ok(text),
        _ => Err(format!("Field '{}' is missing required argument: {name}", field.name)),
    }
}

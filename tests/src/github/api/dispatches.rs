//! The two kinds of dispatch, and the runs that they start.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::call::{body, invalid};
use super::{Answer, Call, VERSIONS, refusal};
use crate::github::shapes::{self, WEB};
use crate::github::workflow::Workflow;
use crate::{Dispatch, Response, Run};

const LONGEST_EVENT_TYPE: usize = 100;
const MOST_PAYLOAD_KEYS: usize = 10;
const MOST_INPUTS: usize = 25;
const LARGEST_PAYLOAD: usize = 65_535;

pub(super) fn repository(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct Body {
        event_type: String,
        client_payload: Option<Map<String, Value>>,
    }
    let Body { event_type, client_payload } = body(call.request)?;
    if !(1..=LONGEST_EVENT_TYPE).contains(&event_type.chars().count()) {
        return Err(invalid(format!("event_type must have 1 to {LONGEST_EVENT_TYPE} characters.")));
    }
    let payload = bounded("client_payload", client_payload, MOST_PAYLOAD_KEYS)?;
    let mut listeners = call.repo.workflows();
    listeners.retain(|workflow| workflow.state == "active" && workflow.listens_for(&event_type));
    let dispatch = Dispatch {
        repo: call.repo.name.clone(),
        event: "repository_dispatch",
        name: event_type,
        payload,
        reference: call.repo.settings.default_branch.clone(),
        at: call.request.at,
        runs: Vec::new(),
    };
    accept(call, dispatch, &listeners);
    Ok(Response::new(204))
}

pub(super) fn workflow(call: &mut Call, on_default_branch: &Workflow) -> Answer {
    #[derive(Deserialize)]
    struct Body {
        r#ref: String,
        inputs: Option<Map<String, Value>>,
        #[serde(default)]
        return_run_details: bool,
    }
    let Body { r#ref: reference, inputs, return_run_details } = body(call.request)?;
    let payload = bounded("inputs", inputs, MOST_INPUTS)?;
    if call.repo.git.history(&reference).is_none() {
        return Err(refusal(422, format!("No ref found for: {reference}")));
    }
    if on_default_branch.state != "active" {
        return Err(refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow"));
    }
    let workflow = (call.repo.workflow_at(&reference, &on_default_branch.file))
        .filter(|workflow| workflow.has_trigger("workflow_dispatch"))
        .ok_or_else(|| refusal(422, "Workflow does not have 'workflow_dispatch' trigger"))?;
    workflow.inputs(&payload).map_err(|why| refusal(422, why))?;
    let dispatch = Dispatch {
        repo: call.repo.name.clone(),
        event: "workflow_dispatch",
        name: workflow.file.clone(),
        payload,
        reference: reference.trim_start_matches("refs/heads/").to_owned(),
        at: call.request.at,
        runs: Vec::new(),
    };
    let id = accept(call, dispatch, &[workflow])[0];
    // Enterprise Server, up to 3.19, has only the 204.
    let details =
        return_run_details || call.request.header("x-github-api-version") == Some(VERSIONS[1]);
    if !details || !call.prefix.is_empty() {
        return Ok(Response::new(204));
    }
    let details = json!({
        "workflow_run_id": id,
        "run_url": call.url(&format!("actions/runs/{id}")),
        "html_url": format!("{WEB}/{}/actions/runs/{id}", call.repo.name),
    });
    Ok(Response::json(200, details))
}

fn bounded(name: &str, object: Option<Map<String, Value>>, most: usize) -> Answer<Value> {
    let keys = object.as_ref().map_or(0, Map::len);
    if keys > most {
        return Err(invalid(format!(
            "No more than {most} properties are allowed; {keys} were supplied."
        )));
    }
    let object = Value::from(object);
    if object.to_string().len() > LARGEST_PAYLOAD {
        return Err(refusal(422, format!("{name} is too large.")));
    }
    Ok(object)
}

/// Queues a run of each workflow, and gives their ids.
fn accept(call: &mut Call, mut dispatch: Dispatch, workflows: &[Workflow]) -> Vec<u64> {
    for workflow in workflows {
        let title = workflow.title(dispatch.event, &shapes::event(call.repo, &dispatch));
        let run = Run::new(&workflow.file, dispatch.event, call.now).titled(&title);
        dispatch.runs.push(call.repo.add_run(Run { branch: dispatch.reference.clone(), ..run }));
    }
    let runs = dispatch.runs.clone();
    call.dispatches.push(dispatch);
    runs
}

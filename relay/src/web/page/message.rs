//! The pages that show nothing of the jobs.

use askama::Template;
use shared::text::Text;

use super::frame::Frame;
use super::markup;

#[derive(Template)]
#[template(path = "web/message.html", whitespace = "minimize")]
struct Message<'a> {
    frame: &'a Frame,
    title: String,
    text: String,
}

pub(crate) fn message(frame: &Frame, title: &Text, text: &Text) -> anyhow::Result<String> {
    let [title, text] = [title, text].map(|text| frame.locale.pick(text));
    Ok(Message { frame, title, text }.render()?)
}

#[derive(Template)]
#[template(path = "web/sign_in.html", whitespace = "minimize")]
struct SignIn<'a> {
    frame: &'a Frame,
    next: &'a str,
    why: Option<String>,
}

/// `next` is the page to go on to, from the site's top.
pub(crate) fn sign_in(frame: &Frame, next: &str, why: Option<&Text>) -> anyhow::Result<String> {
    Ok(SignIn { frame, next, why: why.map(|why| frame.locale.pick(why)) }.render()?)
}

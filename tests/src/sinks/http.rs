//! A webhook, a heartbeat service, or the host of a file.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::net::Service;
use crate::{Options, Request, Response, Server};

type Answer = Box<dyn Fn(&Request) -> Response + Send>;

/// Answers `200 OK` on every path until told otherwise. Its log and faults are those of [`Server`].
pub struct Sink {
    server: Server,
    answer: Arc<Mutex<Answer>>,
}

impl Sink {
    pub fn start() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        let answer: Arc<Mutex<Answer>> =
            Arc::new(Mutex::new(Box::new(|_| Response::new(200).body("OK"))));
        Self { server: Server::start(options, answer.clone()), answer }
    }

    /// Sets the answer to every later request.
    pub fn reply(&self, response: Response) {
        self.reply_with(move |_| response.clone());
    }

    pub fn reply_with(&self, answer: impl Fn(&Request) -> Response + Send + 'static) {
        *self.answer.lock().unwrap() = Box::new(answer);
    }

    /// The JSON bodies of the requests that were answered with a 2xx.
    pub fn messages(&self) -> Vec<Value> {
        let requests = self.requests();
        requests
            .iter()
            .filter(|it| matches!(it.status, Some(200..300)))
            .map(Request::json)
            .collect()
    }
}

impl Deref for Sink {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Service for Mutex<Answer> {
    fn answer(&self, request: &Request, _stale: bool) -> Response {
        self.lock().unwrap()(request)
    }
}

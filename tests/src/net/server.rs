//! An HTTP server that logs its requests and has fault switches.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock};

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use shared::time::Clock;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;

use super::fault::Effect;
use super::{Fault, Listener, Request, Response, acceptor};
use crate::wait_until;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// 0 takes a free port.
    pub port: u16,
    /// With a certificate from [`ca_pem`](crate::ca_pem).
    pub tls: bool,
    /// For the stand-in: serve under `/api/v3`, as Enterprise Server does.
    pub enterprise: bool,
}

pub(crate) trait Service: Send + Sync + 'static {
    fn answer(&self, request: &Request, stale: bool) -> Response;

    /// Sees each exchange last. `forged` says that a fault made the answer, or took it away.
    fn finish(&self, _request: &Request, _response: Option<&mut Response>, _forged: bool) {}
}

type Control = Box<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

/// What the stand-in and the HTTP sinks have in common. Dropping it stops it.
pub struct Server {
    listener: Listener,
    core: Arc<Core>,
    tls: bool,
}

struct Core {
    service: Arc<dyn Service>,
    log: Mutex<Vec<Request>>,
    faults: Mutex<Vec<Fault>>,
    healed: watch::Sender<()>,
    control: OnceLock<Control>,
}

impl Server {
    pub(crate) fn start(options: Options, service: Arc<dyn Service>) -> Self {
        let core = Arc::new(Core {
            service,
            log: Mutex::default(),
            faults: Mutex::default(),
            healed: watch::Sender::new(()),
            control: OnceLock::new(),
        });
        let (served, tls) = (core.clone(), options.tls.then(acceptor));
        let listener = Listener::start(options.port, move |stream| {
            let (core, tls) = (served.clone(), tls.clone());
            async move {
                let Some(tls) = tls else { return core.serve(stream).await };
                if let Ok(stream) = tls.accept(stream).await {
                    core.serve(stream).await;
                }
            }
        });
        Self { listener, core, tls: options.tls }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// With no trailing slash.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls { "https" } else { "http" }, self.address())
    }

    /// Where several faults match a request, the one that was set first strikes.
    pub fn fail(&self, fault: Fault) {
        self.core.faults.lock().unwrap().push(fault);
    }

    /// Clears every fault, and lets hung and stalled requests go on.
    pub fn heal(&self) {
        self.core.faults.lock().unwrap().clear();
        self.core.healed.send_replace(());
    }

    /// Ends every connection and refuses new ones, until `come_up`.
    pub fn go_down(&self) {
        self.listener.go_down();
    }

    pub fn come_up(&self) {
        self.listener.come_up();
    }

    /// Every request so far, oldest first, also those that a fault struck.
    pub fn requests(&self) -> Vec<Request> {
        self.requests_to("*", "")
    }

    /// Those with this method (`*` for any) whose path holds `part`.
    pub fn requests_to(&self, method: &str, part: &str) -> Vec<Request> {
        let log = self.core.log.lock().unwrap();
        log.iter().filter(|request| request.is(method, part)).cloned().collect()
    }

    /// How many requests were not GETs.
    pub fn writes(&self) -> usize {
        self.core.log.lock().unwrap().iter().filter(|request| request.method != "GET").count()
    }

    /// Gives the requests so far, and forgets them.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.core.log.lock().unwrap())
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) -> Vec<Request> {
        wait_until(&format!("{count} requests"), || self.core.log.lock().unwrap().len() >= count);
        self.requests()
    }

    /// Requests that `control` answers are neither logged nor struck by faults.
    pub fn control(&self, control: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) {
        assert!(self.core.control.set(Box::new(control)).is_ok(), "a server has one control");
    }
}

impl Core {
    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let service = service_fn(|request| self.exchange(request));
        // A client that goes away is no fault of the server's.
        let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    }

    /// An error makes hyper drop the connection.
    async fn exchange(
        &self,
        request: http::Request<Incoming>,
    ) -> io::Result<http::Response<Full<Bytes>>> {
        let at = Clock::System.now();
        let (head, body) = request.into_parts();
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        let request = Request {
            method: head.method.to_string(),
            path: head.uri.path().to_owned(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            headers: head.headers,
            body: String::from_utf8_lossy(&body).into_owned(),
            at,
            status: None,
        };
        let response = match self.control.get().and_then(|control| control(&request)) {
            Some(response) => response,
            None => self.respond(request).await.ok_or(io::ErrorKind::ConnectionAborted)?,
        };
        let mut reply = http::Response::new(Full::from(response.body));
        *reply.status_mut() = response.status.try_into().map_err(io::Error::other)?;
        *reply.headers_mut() = response.headers;
        Ok(reply)
    }

    async fn respond(&self, request: Request) -> Option<Response> {
        let mut healed = self.healed.subscribe();
        let effect =
            self.faults.lock().unwrap().iter_mut().find_map(|fault| fault.strike(&request));
        if let Some(Effect::Stall) = effect {
            self.log.lock().unwrap().push(request.clone());
            healed.changed().await.ok()?;
            return self.act(&request, None);
        }
        let response = {
            // Locked while acting: a test that sees the effect also sees the request.
            let mut log = self.log.lock().unwrap();
            let response = self.act(&request, effect.as_ref());
            log.push(Request { status: response.as_ref().map(|it| it.status), ..request });
            response
        };
        match effect {
            Some(Effect::Slow(delay)) => tokio::time::sleep(delay).await,
            Some(Effect::Hang) => healed.changed().await.ok()?,
            _ => {}
        }
        response
    }

    fn act(&self, request: &Request, effect: Option<&Effect>) -> Option<Response> {
        let acts = !matches!(effect, Some(Effect::Refuse(_) | Effect::Drop));
        let stale = matches!(effect, Some(Effect::Stale));
        let answer = acts.then(|| self.service.answer(request, stale));
        let (mut response, forged) = match effect {
            Some(Effect::Refuse(forged) | Effect::AcceptThen(forged)) => {
                (Some(forged.clone()), true)
            }
            Some(Effect::Drop | Effect::LoseReply) => (None, true),
            _ => (answer, false),
        };
        self.service.finish(request, response.as_mut(), forged);
        response
    }
}

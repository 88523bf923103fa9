//! Sending to every channel, for a caller with no outbox.

use dispatch_tests::{Fault, Response, Sink, block_on, wait_until};

use crate::channels::support::{Setup, alert, now, table};

fn webhooks(sinks: &[(&str, &Sink)]) -> Setup {
    let tables = sinks.iter().map(|(name, sink)| table(name, "webhook", &sink.url(), ""));
    Setup::read(&tables.collect::<String>())
}

#[test]
fn only_what_may_pass_soon_is_tried_again() {
    let [flaky, down, gone, limited] = [(); 4].map(|()| Sink::start());
    flaky.fail(Fault::status(503).once());
    down.fail(Fault::status(503));
    gone.fail(Fault::status(410));
    limited.reply(Response::new(429).header("retry-after", 3600));
    let sinks = [("flaky", &flaky), ("down", &down), ("gone", &gone), ("limited", &limited)];

    let failures = block_on(webhooks(&sinks).channels.broadcast(&alert(), now()));
    let names: Vec<_> = failures.iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["down", "gone", "limited"]);
    assert_eq!(sinks.map(|(_, sink)| sink.requests().len()), [2, 3, 1, 1]);
}

#[test]
fn a_silent_channel_does_not_hold_up_the_next() {
    let (silent, sound) = (Sink::start(), Sink::start());
    silent.fail(Fault::hang());
    let setup = webhooks(&[("silent", &silent), ("sound", &sound)]);
    std::thread::scope(|scope| {
        let sending = scope.spawn(|| block_on(setup.channels.broadcast(&alert(), now())));
        wait_until("the sound channel has the alert", || sound.messages().len() == 1);
        silent.heal();
        assert_eq!(sending.join().unwrap(), []);
    });
}

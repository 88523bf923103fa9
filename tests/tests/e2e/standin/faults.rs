//! Fault switches, outages, TLS and the proxy.

use dispatch_tests::{Fault, GitHub, Options, PROXIED_HOST, Proxy, TOKEN, block_on, refused_url};

use crate::standin::client::{BATCH, Client, builder};

#[test]
fn each_fault_says_one_thing_and_does_another() {
    for (fault, status, accepted) in [
        (Fault::status(502), Some(502), 0),
        (Fault::accepted_then(502), Some(502), 1),
        (Fault::rate_limit(1), Some(403), 0),
        (Fault::reply_lost(), None, 1),
        (Fault::dropped(), None, 0),
        (Fault::status(500).on("GET", "/dispatches"), Some(204), 1),
        (Fault::status(500).on("POST", "/issues"), Some(204), 1),
    ] {
        let github = GitHub::start();
        github.fail(fault);
        assert_eq!(Client::repo(&github).dispatch().ok().map(|reply| reply.status), status);
        assert_eq!((github.requests()[0].status, github.dispatches().len()), (status, accepted));
    }
}

#[test]
fn a_fault_can_be_counted() {
    let github = GitHub::start();
    let api = Client::repo(&github);
    github.fail(Fault::status(500).after(1).times(2));
    assert_eq!([(); 4].map(|()| api.dispatch().unwrap().status), [204, 500, 500, 204]);
    assert_eq!(github.writes(), 4);
}

#[test]
fn a_held_request_goes_on_when_the_server_is_healed() {
    for (fault, accepted_while_held) in [(Fault::hang(), 1), (Fault::stall(), 0)] {
        let github = GitHub::start();
        github.fail(fault);
        let api = Client::repo(&github);
        let sender = std::thread::spawn(move || api.dispatch().unwrap().status);
        github.wait_for_requests(1);
        assert_eq!(github.dispatches().len(), accepted_while_held);
        assert!(!sender.is_finished());
        github.heal();
        assert_eq!((sender.join().unwrap(), github.dispatches().len()), (204, 1));
    }
}

#[test]
fn a_server_that_is_down_refuses_connections() {
    assert!(Client::at(refused_url()).dispatch().unwrap_err().is_connect());
    let github = GitHub::start();
    github.go_down();
    assert!(Client::repo(&github).dispatch().unwrap_err().is_connect());
    github.come_up();
    Client::repo(&github).dispatch().unwrap().is(204);
}

#[test]
fn tls_works_directly_and_through_the_proxy() {
    let github = GitHub::with(Options { tls: true, ..Options::default() });
    Client::repo(&github).dispatch().unwrap().is(204);

    let proxy = Proxy::to(&github);
    let client = builder().proxy(reqwest::Proxy::https(proxy.url()).unwrap()).user_agent("test");
    let request = client.build().unwrap().get(format!("https://{PROXIED_HOST}{BATCH}"));
    assert_eq!(block_on(async { request.bearer_auth(TOKEN).send().await }).unwrap().status(), 200);
    assert_eq!(proxy.tunnels(), ["github.test:443"]);
}

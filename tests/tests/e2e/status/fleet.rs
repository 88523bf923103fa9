//! Three hundred jobs, named as a source names them, some of which wait for others.

use dispatch_tests::Fault;

use crate::status::night::{ANA, SLOT, SLOT_PAGE, STOCK_SYNC, bearer};
use crate::status::{MARKUP, Relay};

/// As long as a name can be. It comes after `stock-sync`, and after a job whose dispatch is refused.
pub(super) const CLOSING: &str = "acme.accounting-and-consolidation.month_end_closing_for_all_unit";
const REFUSED: &str = "acme.billing-0.nightly";

impl Relay {
    /// After the night of the 13th, on which `stock-sync` fails and GitHub refuses six dispatches.
    pub(super) fn with_a_fleet() -> Self {
        let job = |name: &str, repo: &str, keys: &str| {
            format!(
                "[jobs.'{name}']\nrepo = 'acme/{repo}'\nevent_type = '{name}'\nschedule = '15 21 * * *'\n{keys}\n"
            )
        };
        let mut tables = STOCK_SYNC.to_owned();
        let after =
            format!("after = ['stock-sync', '{REFUSED}']\nfollow = {{ workflow = 'a.yml' }}");
        tables += &job(CLOSING, "batch", &format!("{after}\ndescription = {MARKUP:?}"));
        tables += &job("acme.reports.board", "batch", &format!("after = ['{CLOSING}']"));
        for n in 0..297 {
            let keys = if n == 0 { "follow = { workflow = 'a.yml' }" } else { "" };
            let repo = if n < 6 { "locked" } else { "batch" };
            let table = job(&format!("acme.billing-{n}.nightly"), repo, keys);
            // The rest are not yet due: the relay would spread so many over minutes.
            tables += &if n < 20 { table } else { table.replace("15 21", "15 23") };
        }
        let relay = Self::with_a_batch();
        relay.configure(&tables);
        relay.github.fail(Fault::status(422).on("POST", "/locked/dispatches"));
        relay.set_githubs_clock("13T12:15");
        relay.at("13T12:15", "tick").run().exits(1);
        relay.sandbox.write("load.broken", "");
        relay.work("13T12:16").exits(1);
        relay.at("13T12:17", "tick").run();
        relay
    }
}

#[test]
fn a_blocked_slot_leads_to_what_it_waits_for_and_its_chain_is_coloured() {
    let relay = Relay::with_a_fleet();
    let site = relay.serve_steering("13T13:00");
    let get = |path: &str| site.send(&format!("GET {path}"), &bearer(ANA)).is(200);
    get("/?state=blocked")
        .has("2 of 300")
        .has(&format!("waits for stock-sync (failed), {REFUSED} (refused)"))
        .has("&#60;script&#62;document.title")
        .lacks("badge good");
    get(SLOT_PAGE).has(&format!("holds up {CLOSING}<"));
    get(&format!("/jobs/{CLOSING}/slots/{CLOSING}@2026-07-13T12:15:00Z"))
        .has(&format!(r#"{SLOT}"><b>stock-sync</b> <span>Mon 13 Jul 2026, 21:15"#))
        .has("waits until Tue 14 Jul 2026, 09:15");

    let page = get(&format!("/jobs/{CLOSING}")).body;
    let chain = page.split_once(r#"id="chain""#).unwrap().1.split_once("</section>").unwrap().0;
    let tones = chain.split(r#"<li class=""#).skip(1).map(|it| it.split_once('"').unwrap().0);
    assert_eq!(Vec::from_iter(tones), ["bad", "bad", "blocked", "blocked"]);
}

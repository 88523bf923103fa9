//! What one file, or one repository, may take of the relay.

use dispatch_tests::{Fault, Sandbox, wait_until};

use crate::relay::world::{SLOT, World, daily, job};

#[test]
fn a_configuration_past_a_limit_is_refused_by_that_limit() {
    let sandbox = Sandbox::new();
    for (text, why) in [
        (format!("a = [{}]", "1,".repeat(7 << 20)), "limit of 4096 KiB"),
        (format!("a = [{}]", "1,".repeat(400_000)), "limit of 400000 keys and values"),
        (format!("a = [{}]", "{},".repeat(100_000)), "limit of 100000 tables and lists"),
        ("\n".repeat(1_200_001), "limit of 1200000 words"),
    ] {
        let file = sandbox.write("big.toml", text);
        sandbox.relay(["check", "--config"]).arg(&file).run().exits(2).stderr_has(why);
        sandbox.runner(["check", "--config"]).arg(&file).run().exits(2).stderr_has(why);
    }
    sandbox.write("relay.toml", "not TOML\n".repeat(20_000));
    assert_eq!(sandbox.relay(["check"]).run().exits(2).stderr.lines().count(), 1);
    sandbox.write("relay.toml", String::from_iter((0..7000).map(|n| format!("[jobs.j{n}]\n"))));
    sandbox.relay(["check"]).run().exits(2).stderr_has("error: 20000 mistakes");
}

#[test]
fn ten_thousand_large_jobs_are_within_the_limits() {
    let keys = "timezone = 'UTC'\ncatch_up = '2h'\nguard = 'claim'\nalerts = ['hook']\n\
                token = { env = 'GITHUB_TOKEN' }\nfollow = { batch = 'b', start_within = '5m' }\n\
                payload = { region = 'east' }\ndescription = 'The sales of one shop'\n";
    let jobs = (0..10_000).map(|index| job(&format!("job-{index}"), "0 9 * * *", keys));
    let world = World::new(&jobs.collect::<String>());
    world.relay("tick --dry-run", "13 00:00").run().exits(0).stdout_has("nothing is due");
}

#[test]
fn requests_that_hang_at_one_repository_leave_turns_for_the_others() {
    let stuck = (0..80).map(|index| job(&format!("stuck-{index}"), "15 21 * * *", ""));
    let stuck = stuck.collect::<String>().replace("acme/batch", "acme/stuck");
    let world = World::new(&format!("pace = false\n{stuck}{}", daily("")));
    world.github.fail(Fault::stall().on("POST", "/stuck/"));
    let daemon = world.relay("daemon", "13 12:15").spawn();
    wait_until("the healthy job", || world.sent() == [SLOT]);
    assert!(!daemon.stderr().contains("the dispatch failed"), "it left after a time-out");
    assert!(world.posts() <= 65, "{}", world.posts());
}

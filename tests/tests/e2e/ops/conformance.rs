//! What `relay install` writes, before the real systemd and the real cron.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use dispatch_tests::{Sandbox, TOKEN, relay_path};

use crate::ops::support::World;

const ODD_FOLDER: &str = r#"it's "50%" $x"#;
/// The next whole minute, and time for a busy machine.
const CRON_WAIT: Duration = Duration::from_secs(150);

/// Runs in namespaces of its own, where /etc is a copy without any crontab, and the spool and /run
/// are empty. cron ends with the namespace's first process, which ends with `unshare`.
const UNDER_CRON: &str = r#"
set -eu
mkdir etc
cp -a /etc/passwd /etc/group /etc/nsswitch.conf etc
cp -a --parents /etc/ssl/certs .
mkdir etc/pam.d etc/cron.d
for kind in auth account session; do echo "$kind required pam_permit.so"; done >etc/pam.d/cron
mount --bind etc /etc
mount -t tmpfs scratch /var/spool
mount -t tmpfs scratch /run
mkdir -p /var/spool/cron/crontabs
echo '0 0 1 1 * true' | crontab -
"$0" install --as cron --config "$1"
crontab -l >installed
"$0" doctor --config "$1" >doctor || true
exec env -i "$(command -v cron)" -f
"#;

fn odd_config(world: &World) -> PathBuf {
    world.host.write(format!("{ODD_FOLDER}/relay.toml"), world.host.read("relay.toml"))
}

#[test]
#[ignore = "conformance: needs systemd-analyze"]
fn conformance_units_pass_systemd_analyze() {
    let world = World::new();
    let config = odd_config(&world);
    for (scope, kind) in
        [("system", "service"), ("system", "timer"), ("user", "service"), ("user", "timer")]
    {
        let print = world.relay(&format!("install --print --json --{scope} --as {kind} --config"));
        let (plan, scratch) = (print.arg(&config).run().exits(0).json(), Sandbox::new());
        let write = |unit: &serde_json::Value| {
            let name = unit["path"].as_str().unwrap().rsplit('/').next().unwrap();
            scratch.write(name, unit["text"].as_str().unwrap())
        };
        let units: Vec<PathBuf> = plan["units"].as_array().unwrap().iter().map(write).collect();
        let analyze = || scratch.command("systemd-analyze").env("XDG_RUNTIME_DIR", scratch.root());
        // It exits 0 over a setting that it ignores, so it must also say nothing of our units.
        let verified = analyze().args(["verify", &format!("--{scope}")]).args(&units).run();
        verified.exits(0).never_says("relay.service").never_says("relay.timer");
        if scope == "system" {
            let security = analyze().args(["security", "--offline=true", "--threshold=30"]);
            security.arg(&units[0]).run().exits(0);
        }
    }
}

#[test]
#[ignore = "conformance: needs root, unshare, and Debian's cron and crontab on PATH"]
fn conformance_the_crontab_line_dispatches_under_real_cron() {
    let world = World::new();
    world.edit(&world.schedule, "* * * * *");
    let (config, scratch) = (odd_config(&world), Sandbox::new().with_env("GITHUB_TOKEN", TOKEN));
    let mut cron = scratch
        .command("unshare")
        .args(["--mount", "--propagation=private", "--pid", "--kill-child", "sh", "-c", UNDER_CRON])
        .args([relay_path().as_os_str(), config.as_os_str()])
        .spawn();

    let started = Instant::now();
    while world.github.dispatches().is_empty() {
        assert!(
            cron.is_running() && started.elapsed() < CRON_WAIT,
            "no dispatch: {}",
            cron.stderr()
        );
        std::thread::sleep(Duration::from_millis(200));
    }
    assert_eq!(world.github.dispatches()[0].name, "daily-scheduled");
    let crontab = scratch.lines("installed");
    assert_eq!((crontab.len(), &*crontab[0]), (2, "0 0 1 1 * true"));
    assert!(!crontab[1].contains(TOKEN));
    assert!(scratch.read("doctor").contains("the crontab line `relay` is in place"));
}

//! `relay install` and `uninstall`, for a user whose home is a scratch folder.

use std::os::unix::fs::PermissionsExt;

use dispatch_tests::TOKEN;

use crate::ops::support::World;

pub(crate) const SECRETS: &str = ".config/relay/relay.env";
pub(crate) const SERVICE: &str = ".config/systemd/user/relay.service";
const TIMER: &str = ".config/systemd/user/relay.timer";
const OTHERS: &str = "MAILTO=ops\n# backups\n0 3 * * * backup 100\\%\n";

#[test]
fn twice_is_the_same_as_once_and_other_crontab_lines_are_untouched() {
    let world = World::new();
    world.host.write("crontab", OTHERS);
    world.relay("install --user --as cron").run().exits(0).never_says(TOKEN);
    let once = world.host.read("crontab");
    assert_eq!(once.strip_prefix(OTHERS).unwrap().lines().count(), 1);
    assert!(!once.contains(TOKEN));

    let again = world.relay("install --user").env_remove("GITHUB_TOKEN").run();
    again.exits(0).stdout_has("Nothing to do");
    assert_eq!(world.host.read("crontab"), once);

    std::fs::remove_file(world.host.path("relay.toml")).unwrap();
    world.relay("uninstall").run().exits(0);
    world.relay("uninstall").run().exits(0).stdout_has("Nothing to do");
    assert_eq!(world.host.read("crontab"), OTHERS);
    assert!(!world.host.exists(SECRETS));
}

#[test]
fn a_crontab_that_cannot_be_read_is_not_replaced() {
    let world = World::new();
    world.host.write("crontab", OTHERS);
    world.host.write("cron-broken", "");
    world.relay("install --user --as cron").run().exits(1).stderr_has("Permission denied");
    assert_eq!(world.host.read("crontab"), OTHERS);
}

#[test]
fn every_secret_goes_to_a_private_file_and_stays_text() {
    let world = World::new();
    world.edit("[github]", "heartbeat = { env = 'PING' }\n[github]");
    world.append("[alerts.chat]\nkind = 'slack'\nurl = { env = 'CHAT' }");
    world.relay("install --user").run().exits(3).stderr_has("CHAT, PING");
    assert!(!world.host.exists(".config"));

    let odd = "a b\n'c' \"d\" $HOME `id` \\ 100%";
    let variables =
        [("PING", "x"), ("CHAT", odd), ("no_proxy", "p"), ("EXTRA", "e"), ("UNRELATED", "u")];
    let install = world.relay("install --user --env EXTRA");
    variables.iter().fold(install, |it, (name, value)| it.env(name, value)).run().exits(0);
    world.relay("install --user").env("GITHUB_TOKEN", "rotated").run().exits(0);

    let mode = world.host.path(SECRETS).metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    let show = r#". "./$0"; printf '%s|' "$GITHUB_TOKEN" "$PING" "$CHAT" "$no_proxy" "$EXTRA" "$UNRELATED""#;
    let shown = world.host.command("/bin/sh").args(["-c", show, SECRETS]).run().exits(0);
    assert_eq!(shown.stdout, format!("rotated|x|{odd}|p|e||"));
    assert!(!world.host.read(SERVICE).contains("rotated"));
}

#[test]
fn a_service_is_restarted_only_when_something_changed() {
    let world = World::new();
    world.relay("install --user").run().exits(0);
    world.relay("install --user").run().exits(0);
    assert_eq!(world.host.lines("restarts"), ["relay.service"]);
    for line in ["Type=notify", "Restart=always", "WatchdogSec=90", "WantedBy=default.target"] {
        assert!(world.host.lines(SERVICE).contains(&line.to_owned()), "{line}");
    }
    world.relay("install --user --listen 8080").run().exits(0);
    world.relay("install --user").run().exits(0);
    assert_eq!(world.host.lines("restarts").len(), 2);
    assert!(world.host.read(SERVICE).contains("relay.toml --listen 127.0.0.1:8080\n"));
    world.relay("install --listen 0.0.0.0:8080").run().exits(3).stderr_has("RELAY_LISTEN_TOKEN");
}

#[test]
fn the_pages_token_is_passed_on_unless_the_daemon_would_refuse_it() {
    let world = World::new();
    let install =
        |token| world.relay("install --user --listen 8080").env("RELAY_LISTEN_TOKEN", token).run();
    install("too-short").exits(2).stderr_has("under 16 characters");
    assert!(!world.host.exists(SERVICE));
    install("a-token-of-ample-length").exits(0);
    assert!(world.host.read(SECRETS).contains("RELAY_LISTEN_TOKEN=\"a-token-of-ample-length\""));
}

#[test]
fn another_kind_or_name_replaces_the_old_timer() {
    let world = World::new();
    let present = || {
        [SERVICE, TIMER, "relay.service.active", "relay.timer.active"]
            .map(|it| world.host.exists(it))
    };
    world.relay("install --user --as service").run().exits(0);
    world.relay("install --user --as timer").run().exits(0);
    assert_eq!(present(), [true, true, false, true]);
    world.relay("install --user --as service").run().exits(0);
    assert_eq!(present(), [true, false, true, false]);
    world.relay("install --user --as cron --name pay").env_remove("GITHUB_TOKEN").run().exits(0);
    assert_eq!(present(), [false; 4]);
    assert!(
        world.host.read(".config/relay/pay.env").contains(TOKEN) && !world.host.exists(SECRETS)
    );
    world.relay("install --user --as timer").run().exits(0);
    assert_eq!(world.host.read("crontab"), "");
}

#[test]
fn what_belongs_to_another_is_not_overwritten() {
    let world = World::new();
    world.host.write(SERVICE, "[Service]\nExecStart=/bin/true\n");
    world.relay("install --user").run().exits(2).stderr_has("--name");
    world.relay("install --user --as cron").run().exits(0);
    world.host.write("second.toml", world.host.read("relay.toml"));
    let second = |more: &str| {
        world.relay(&format!("install --user --as cron --config second.toml{more}")).run()
    };
    second("").exits(2).stderr_has("in use for");
    second(" --name relay-2").exits(0);
    world.relay("uninstall").run().exits(0);
    assert!(
        world.host.read("crontab").contains("second.toml")
            && world.host.lines("crontab").len() == 1
    );
    assert!(world.host.exists(SERVICE));
}

#[test]
fn a_service_that_cannot_be_stopped_is_not_called_removed() {
    let world = World::new();
    world.relay("install --user").run().exits(0);
    world.host.write("no-systemd", "");
    world.relay("uninstall").run().exits(1).stderr_has("Failed to connect");
    assert!(world.host.exists(SERVICE) && world.host.exists(SECRETS));
}

#[test]
fn without_systemd_the_default_is_cron() {
    let world = World::new();
    world.host.write("no-systemd", "");
    world.relay("install --user --as service").run().exits(1).stderr_has("--as cron");
    assert_eq!(world.relay("install --user --json").run().exits(0).json()["kind"], "cron");
}

#[test]
fn print_changes_nothing_and_odd_paths_stay_text() {
    let world = World::new();
    let config = world.host.write(r#"it's "50%" $x/relay.toml"#, world.host.read("relay.toml"));
    let print = |kind| {
        let command = world.relay(&format!("install --system --print --as {kind} --config"));
        command.arg(&config).run().exits(0).never_says(TOKEN).stdout_has("GITHUB_TOKEN=…")
    };
    print("cron").stdout_has(r#"/it'"'"'s "50\%" $x/relay.toml' #"#);
    let service = print("service").stdout_has(r#"/it's \"50%%\" $$x/relay.toml""#);
    service.stdout_has("/it's \\\"50%%\\\" $x\"\n").stdout_has("ProtectSystem=strict");
    assert!(!world.host.exists(".config") && !world.host.exists("crontab"));

    let config = world.host.write("two\nlines/relay.toml", world.host.read("relay.toml"));
    world
        .relay("install --user --config")
        .arg(config)
        .run()
        .exits(2)
        .stderr_has("control character");
}

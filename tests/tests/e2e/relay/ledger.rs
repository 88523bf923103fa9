//! The ledger as a file: its version, its retention, and when it cannot be written.

use crate::relay::world::{Spoiler, World, assert_has, daily, slot};

#[test]
fn a_ledger_that_cannot_be_written_sends_nothing_and_still_alerts() {
    let spoilers: [(Spoiler, &str); 5] = [
        (
            |world| world.configure("ledger = 'no/such/folder.db'", &daily("")),
            "cannot write the ledger",
        ),
        (
            |world| {
                drop(world.sandbox.write("relay.db", "not a database, and not to be overwritten"))
            },
            "not a ledger",
        ),
        (|world| world.ledger().pragma_update(None, "user_version", 99).unwrap(), "upgrade relay"),
        (|world| world.ledger().pragma_update(None, "application_id", 7).unwrap(), "not a ledger"),
        (
            |world| {
                let full = "CREATE TRIGGER full BEFORE INSERT ON slots BEGIN SELECT raise(FAIL, 'disk is full'); END";
                world.ledger().execute_batch(full).unwrap();
            },
            "disk is full",
        ),
    ];
    for (spoil, why) in spoilers {
        let world = World::new(&daily(""));
        world.tick("13 12:00").exits(0);
        spoil(&world);
        world.tick("13 12:15").exits(1).stderr_has(why);
        world.tick("13 12:16").exits(1);
        assert_eq!((world.posts(), world.kinds()), (0, vec!["relay_failed".to_owned()]));
        assert_has(&world.said(0), &[why]);
    }
}

#[test]
fn old_slots_are_pruned_and_stay_handled() {
    let world = World::new(&daily("").replace("15 21 * * *", "15 21 13 7 *"));
    for year in 2026..=2028 {
        world.tick(&format!("{year}-07-13T12:15:00Z")).exits(0);
    }
    // One reading of the clock is not enough to erase history by.
    assert_eq!(world.statuses(), ["sent", "sent", "sent"]);
    world.tick("2028-07-14T12:15:00Z").exits(0);
    assert_eq!(world.statuses(), ["sent", "sent"]);
    world.tick("13 12:15").exits(0);
    assert_eq!(world.sent().len(), 3);
}

/// `ledger-v1.sql` is what format 1 wrote. Every later release must go on from it.
#[test]
fn a_ledger_of_the_first_format_is_taken_up_where_it_stood() {
    let world = World::new(&daily(""));
    world.ledger().execute_batch(include_str!("ledger-v1.sql")).unwrap();
    world.tick("14 12:26").exits(0);
    assert_eq!(world.sent(), [slot("14 12:15")]);
    assert_eq!(world.github.dispatches()[0].payload["relay"]["attempt"], 2);
    assert_eq!(world.statuses(), ["missed", "sent", "sent"]);
    assert_eq!(world.kinds(), ["dispatch_failed", "recovered"]);
    world.tick("15 12:15").exits(0).stdout_has("sent");
}

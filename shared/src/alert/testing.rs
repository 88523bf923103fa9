//! Alerts for the tests of every kind of channel.

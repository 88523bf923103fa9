//! The timer that drives the relay: systemd or cron.

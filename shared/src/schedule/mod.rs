//! When a job is due: a cron line in a zone, moved by a business calendar.

//! Showing a schedule: months, calendar files, and why a day has a slot or none.

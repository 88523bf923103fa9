//! Which days are business days, and why the others are not.

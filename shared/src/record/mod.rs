//! The record: a batch's claims and its dead man's switch.

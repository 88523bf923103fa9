//! `relay doctor`, the daily self-check, and `relay install`.

mod conformance;
mod doctor;
mod install;
mod runner_side;
mod self_check;
mod support;
mod timer;

//! Every kind of alert channel, against sinks on loopback and, for conformance, real servers.

mod broadcast;
mod config;
mod conformance;
mod email;
mod kintone;
mod support;
mod tls;
mod web;

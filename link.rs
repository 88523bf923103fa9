//! The build script of both programs: on Linux, it links them to start quickly.
//!
//! A position-independent program has some 50,000 pointers patched at each start, most of them in
//! zone tables that the iCalendar crate brings along. That takes as long as all the rest of an idle
//! tick. At a fixed address only the stack, heap and libraries are randomised; the feature `pie`
//! makes the opposite choice.

#![expect(clippy::print_stdout, reason = "that is how a build script speaks to Cargo")]

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=../link.rs");
    let is_glibc = var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"));
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|on| on.contains("crt-static"));
    if is_glibc && !is_static && !cfg!(feature = "pie") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder goes inside, which leaves one library fewer to load.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}

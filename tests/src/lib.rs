//! A stand-in for GitHub, and a harness for the real binaries.

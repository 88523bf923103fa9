//! A scratch folder, and commands that see nothing of the machine's environment.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Cmd, relay_path, runner_path};

pub struct Sandbox {
    folder: TempDir,
    env: Vec<(String, String)>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), env: Vec::new() }
    }

    /// Sets a variable for every command of this sandbox.
    pub fn with_env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// Also makes the folders above the file.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, name: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Another process writes it. Were it open here, a child that another test is starting would
        // hold it for a moment, and running it would fail with "text file busy".
        let writer = self.command("/bin/sh").args(["-c", r#"cat >"$0" && chmod +x "$0""#]);
        writer.arg(&path).stdin(format!("#!/bin/sh\n{body}\n")).run().exits(0);
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// A file's lines; none if it is absent. Handy for counting how often a task ran.
    pub fn lines(&self, name: impl AsRef<Path>) -> Vec<String> {
        if self.exists(&name) {
            self.read(name).lines().map(str::to_owned).collect()
        } else {
            vec![]
        }
    }

    pub fn exists(&self, name: impl AsRef<Path>) -> bool {
        self.path(name).exists()
    }

    pub fn relay(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.command(relay_path()).args(args)
    }

    pub fn runner(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.command(runner_path()).args(args)
    }

    /// Any program, in this folder, with only `PATH`, `HOME` and the sandbox's own variables.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.root())
            .envs(self.env.iter().cloned());
        Cmd::new(command)
    }
}

//! Child processes that never outlive their test.

use std::process::{Child, Command};

use tempfile::NamedTempFile;

/// A child that is killed when this is dropped.
pub struct Process {
    pub(crate) child: Child,
    /// A file, since a pipe that nobody reads would block the child.
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        Self { child: command.stderr(stderr.reopen().unwrap()).spawn().unwrap(), stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has written to standard error so far.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.stderr.path()).unwrap()).into_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits for its exit code. There is none where a signal ended it.
    pub fn wait(&mut self) -> Option<i32> {
        crate::eventually("the process ends", || self.has_ended());
        self.child.wait().unwrap().code()
    }

    /// Ends it with no chance to clean up.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let stdin = NamedTempFile::new().unwrap();
        let stdout = NamedTempFile::new().unwrap();
        std::fs::write(&stdin, input).unwrap();
        let mut process = Process::spawn(command.stdin(stdin.reopen().unwrap()).stdout(stdout.reopen().unwrap()));
        Self { code: process.wait(), stdout: crate::files::read(&stdout), stderr: process.stderr() }
    }
}

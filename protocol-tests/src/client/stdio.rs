//! The stdio transport: a server of the client's own, and one message a line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};

use super::{Client, Handshake};
use crate::{DEADLINE, Process, World};

impl World {
    /// Starts `dreamkeep serve` with `flags`, and connects to it.
    pub fn serve(&self, flags: &[&str]) -> Client {
        Client::stdio(self.dreamkeep(&["serve"]).args(flags), Handshake::USUAL)
    }
}

impl Client {
    pub fn stdio(server: &mut Command, handshake: Handshake) -> Self {
        let mut process = Process::spawn(server.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut stdin = process.child.stdin.take().unwrap();
        let stdout = process.child.stdout.take().unwrap();
        let (outbox, inbox) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| outbox.send(line))
        });
        let send = move |message: &str| stdin.write_all(format!("{message}\n").as_bytes()).unwrap();
        Self::connect(handshake, send, inbox, Some(process))
    }

    /// The process that this client started.
    pub fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("a stdio client")
    }

    pub fn close_input(&mut self) {
        self.send = Box::new(|_| panic!("the input is closed"));
    }

    /// Waits until no process holds the server's output open, which also covers any that it started.
    pub fn wait_for_end_of_output(&mut self) {
        loop {
            match self.inbox.recv_timeout(DEADLINE) {
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => panic!("the server is still running"),
            }
        }
    }
}

// SPDX-License-Identifier: GPL-2.0

//! Everything that can end a wait: a deadline, a signal or the terminal.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;
use std::{fs, io, thread};

use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub enum Wakeup {
    Deadline,
    Child,
    /// A request to stop, by this signal.
    Stop(i32),
    Terminal(Event),
}

pub struct Wakeups {
    sender: Sender<Wakeup>,
    receiver: Receiver<Wakeup>,
}

/// Whether we were started with `signal` ignored, as by nohup.
fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

impl Wakeups {
    pub fn new() -> io::Result<Self> {
        let (sender, receiver) = channel();
        let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM])?;
        if !is_ignored(SIGHUP) {
            signals.add_signal(SIGHUP)?;
        }
        let wakeup = |signal| {
            if signal == SIGCHLD {
                Wakeup::Child
            } else {
                Wakeup::Stop(signal)
            }
        };
        let own = sender.clone();
        thread::spawn(move || {
            signals
                .forever()
                .try_for_each(|signal| own.send(wakeup(signal)))
        });
        Ok(Self { sender, receiver })
    }

    pub fn watch_terminal(&self) {
        let sender = self.sender.clone();
        thread::spawn(move || {
            while let Ok(event) = event::read() {
                sender.send(Wakeup::Terminal(event))?;
            }
            sender.send(Wakeup::Stop(SIGHUP))
        });
    }

    pub fn next(&self, deadline: Option<Instant>) -> Wakeup {
        let wakeup = match deadline.map(|deadline| deadline.checked_duration_since(Instant::now()))
        {
            Some(left) => self.receiver.recv_timeout(left.unwrap_or_default()).ok(),
            None => self.receiver.recv().ok(),
        };
        wakeup.unwrap_or(Wakeup::Deadline)
    }
}

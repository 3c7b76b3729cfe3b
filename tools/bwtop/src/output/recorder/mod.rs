// SPDX-License-Identifier: GPL-2.0

//! The flight recorder: keeps the last moments in memory, and has them written around an event.

mod recent;
mod store;
mod watch;
mod writer;

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use anyhow::{Result, ensure};

use self::recent::Recent;
use self::store::Store;
use self::watch::Watcher;
use self::writer::{Entry, Writer};
use crate::record::line::Placing;
use crate::record::night::{Cause, Event, Level};
use crate::record::{Burst, Mark, Sample, Sink, Stamp, Stretch, Summary, is_gap};

/// What a millisecond may take in a file, with its part of the bursts.
const BYTES_PER_LEVEL: f64 = 200.0;
/// How many events may wait in memory for the end of a burst.
const MAX_WAITING: usize = 8;

pub struct Settings {
    pub dir: PathBuf,
    pub max_size: u64,
    /// In seconds.
    pub before: f64,
    pub after: f64,
    /// A metric, and the value above which it makes an event.
    pub above: Option<(&'static str, f64)>,
}

/// Something that has happened.
pub struct Trigger {
    pub stamp: Stamp,
    pub cause: Cause,
    pub text: String,
}

pub struct Recorder {
    settings: Settings,
    writer: Writer,
    triggers: Receiver<Trigger>,
    recent: Recent,
    watcher: Watcher,
    was_above: bool,
    /// The number of the last event.
    number: u64,
    /// The event whose time is not over.
    open: Option<Event>,
    /// Those that have been written, and are to get the burst that is under way.
    waiting: Vec<Event>,
}

impl Recorder {
    pub fn new(settings: Settings, triggers: Receiver<Trigger>) -> Result<Self> {
        let least = 4.0 * BYTES_PER_LEVEL * (settings.before + settings.after) / Level::NOMINAL;
        ensure!(
            settings.max_size as f64 >= least,
            "events of that length need a --max-size of {:.0}kB or more",
            least / 1e3
        );
        let store = Store::open(&settings.dir, settings.max_size)?;
        Ok(Self {
            number: store.last_number,
            writer: Writer::start(store),
            triggers,
            recent: Recent::new(settings.before + settings.after),
            settings,
            watcher: Watcher::default(),
            was_above: false,
            open: None,
            waiting: Vec::new(),
        })
    }

    fn raise(&mut self, Trigger { stamp, cause, text }: Trigger) {
        match &mut self.open {
            Some(event) if stamp.boottime <= event.boottime() + self.settings.after => {
                // The traffic that set off a threshold says less than what came of it.
                if event.cause == Cause::Threshold && cause != Cause::Threshold {
                    self.close();
                } else {
                    return event.more += 1;
                }
            }
            _ => self.close(),
        }
        self.number += 1;
        self.open = Some(Event {
            number: self.number,
            cause,
            text,
            placing: Placing::new(Some(stamp), &self.recent.origin).into_owned(),
            before: self.settings.before,
            ..Event::default()
        });
    }

    fn close(&mut self) {
        let Some(mut event) = self.open.take() else {
            return;
        };
        self.recent.fill(&mut event, self.settings.after);
        self.writer.send(Entry::Event(event.clone()));
        self.watcher.hurry();
        if event.open_burst.is_some() && self.waiting.len() < MAX_WAITING {
            self.waiting.push(event);
        }
    }

    fn check_threshold(&mut self, sample: &Sample, stamp: Stamp) {
        let Some((metric, most)) = self.settings.above else {
            return;
        };
        let own = sample.entries().find(|(label, _)| label.metric == metric);
        let Some((label, Ok(figure))) = own else {
            return;
        };
        if figure.was_counted_throughout() && !sample.is_short() {
            let is_above = figure.value > most;
            if !std::mem::replace(&mut self.was_above, is_above) && is_above {
                let (cause, text) = (Cause::Threshold, format!("above {most} {}", label.unit));
                self.raise(Trigger { stamp, cause, text });
            }
        }
    }

    fn take_triggers(&mut self) {
        while let Ok(trigger) = self.triggers.try_recv() {
            self.raise(trigger);
        }
    }
}

impl Sink for Recorder {
    fn interval(&mut self, sample: &Sample) -> Result<()> {
        let (stamp, seconds) = (sample.when.stamp.unwrap_or_default(), sample.when.seconds);
        let is_watched = sample.figures[0].is_ok_and(|it| it.was_counted_throughout())
            && !is_gap(seconds, Level::NOMINAL);
        self.recent.add(sample, stamp.boottime);
        self.take_triggers();
        self.check_threshold(sample, stamp);
        let is_over = |it: &Event| stamp.boottime >= it.boottime() + self.settings.after;
        if self.open.as_ref().is_some_and(is_over) {
            self.close();
        }
        let send = |line| self.writer.send(Entry::Watch(line));
        if is_watched {
            self.watcher.add(&sample.when, self.number, send);
        }
        Ok(())
    }

    fn bursting(&mut self, when: &Stretch) -> Result<()> {
        self.recent.add_bursting(when);
        Ok(())
    }

    fn burst(&mut self, burst: &Burst) -> Result<()> {
        self.recent.add_burst(burst);
        for mut event in self.waiting.drain(..) {
            event.open_burst = None;
            event
                .bursts
                .extend(recent::passage(burst, event.boottime()));
            self.writer.send(Entry::Event(event));
        }
        Ok(())
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        self.raise(Trigger {
            stamp: mark.when.stamp.unwrap_or_default(),
            cause: Cause::Mark,
            text: mark.name.clone(),
        });
        Ok(())
    }

    fn finish(&mut self, _: &Summary) -> Result<()> {
        self.take_triggers();
        self.close();
        let last = self.watcher.close(self.number);
        self.writer.finish(last.map(Entry::Watch))
    }
}

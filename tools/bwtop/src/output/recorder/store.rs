// SPDX-License-Identifier: GPL-2.0

//! Writes the recorder's directory, within its size, and so that it can be read at any moment.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::fs::{FlockOperation, flock};

use super::watch::Line;
use crate::record::night::{Event, Night, WATCH_BYTES, WATCH_FILE, Watch, event_file};

/// An event has its name only once it is whole.
const TEMPORARY: &str = "event.tmp";
/// A file takes whole blocks of a disk.
const BLOCK: u64 = 4096;
/// The times watched may take one part in so many, and the directory's own entries another.
const PARTS: u64 = 32;
/// Once the directory is full, an event replaces another only after this many seconds, so that a
/// storm does not wear out the flash.
const PAUSE: f64 = 10.0;

/// Where a stretch is written.
#[derive(Clone)]
struct Slot {
    offset: u64,
    /// That of the stretch, if it is of this run.
    start: Option<f64>,
    /// What the line had before, where a stretch has found no room for its own.
    earlier: Option<Watch>,
    watch: Watch,
}

pub struct Store {
    dir: PathBuf,
    watches: File,
    slot: Option<Slot>,
    /// Where the next line goes, and where they must end.
    end: u64,
    limit: u64,
    /// The bytes that events may take, and those that each does.
    room: u64,
    sizes: BTreeMap<u64, u64>,
    replaced_at: f64,
    pub last_number: u64,
}

fn in_blocks(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK)
}

fn joined(earlier: Option<&Watch>, later: &Watch) -> Watch {
    let end = |watch: &Watch| watch.placing.stamp().unwrap_or_default().realtime;
    earlier.map_or(later.clone(), |earlier| Watch {
        duration: earlier.duration + (end(later) - end(earlier)).max(later.duration),
        watched: earlier.watched + later.watched,
        ..later.clone()
    })
}

impl Store {
    pub fn open(dir: &Path, max_size: u64) -> Result<Self> {
        Self::take(dir, max_size).with_context(|| format!("cannot record in {}", dir.display()))
    }

    fn take(dir: &Path, max_size: u64) -> Result<Self> {
        fs::create_dir_all(dir)?;
        let names = fs::read_dir(dir)?.flatten().map(|it| it.file_name());
        let names = Vec::from_iter(names.filter(|name| name != "lost+found"));
        ensure!(
            names.is_empty() || names.iter().any(|name| name == WATCH_FILE),
            "it has other files; give a directory that is new, empty or of an earlier run"
        );
        let mut options = File::options();
        let options = options.write(true).create(true).truncate(false);
        let watches = options.open(dir.join(WATCH_FILE))?;
        flock(&watches, FlockOperation::NonBlockingLockExclusive)
            .map_err(|_| anyhow!("another bwtop is recording there"))?;
        let _ = fs::remove_file(dir.join(TEMPORARY));
        for own in [dir, &dir.join("..")] {
            File::open(own).and_then(|it| it.sync_all()).ok();
        }
        let night = Night::open(dir)?;
        let sizes = night.sizes.iter();
        let sizes = BTreeMap::from_iter(sizes.map(|(number, size)| (*number, in_blocks(*size))));
        let files = names.iter().filter(|name| *name != WATCH_FILE);
        let files = files.filter_map(|name| fs::metadata(dir.join(name)).ok());
        let all: u64 = files.map(|it| in_blocks(it.len())).sum();
        let length = watches.metadata()?.len();
        let limit = in_blocks((max_size / PARTS).max(length));
        let free = max_size.checked_sub(limit + in_blocks(max_size / PARTS) + all);
        let free = free.context("it already holds more than --max-size allows")?;
        let (line, last) = (WATCH_BYTES as u64, night.watches.last().cloned().flatten());
        let end = length.next_multiple_of(line);
        Ok(Self {
            dir: dir.into(),
            watches,
            slot: last.filter(|_| end == length).map(|watch| Slot {
                offset: end - line,
                start: None,
                earlier: None,
                watch,
            }),
            end,
            limit,
            room: free + sizes.values().sum::<u64>(),
            sizes,
            replaced_at: f64::NEG_INFINITY,
            last_number: night.last_number(),
        })
    }

    fn failure(&self) -> String {
        format!("cannot write in {}", self.dir.display())
    }

    /// In place, which takes no new room on the disk.
    fn write_slot(&mut self, slot: Slot) -> Result<()> {
        let text = serde_json::to_string(&slot.watch)?;
        ensure!(text.len() < WATCH_BYTES, "the machine's name is too long");
        let mut line = [b' '; WATCH_BYTES];
        line[..text.len()].copy_from_slice(text.as_bytes());
        line[WATCH_BYTES - 1] = b'\n';
        self.watches.write_all_at(&line, slot.offset)?;
        self.watches.sync_data()?;
        self.end = self.end.max(slot.offset + WATCH_BYTES as u64);
        self.slot = Some(slot);
        Ok(())
    }

    pub fn watch(&mut self, (start, watch): &Line) -> Result<()> {
        let slot = |offset, earlier: Option<Watch>| Slot {
            offset,
            start: Some(*start),
            watch: joined(earlier.as_ref(), watch),
            earlier,
        };
        let written = match self.slot.clone() {
            Some(own) if own.start == Some(*start) => {
                self.write_slot(slot(own.offset, own.earlier))
            }
            Some(last) => match self.end < self.limit {
                true if self.write_slot(slot(self.end, None)).is_ok() => Ok(()),
                _ => self.write_slot(slot(last.offset, Some(last.watch))),
            },
            None => self.write_slot(slot(self.end, None)),
        };
        written.with_context(|| self.failure())
    }

    /// The events to delete so that `size` more fit. Those in the first half of the room stay.
    fn victims(&self, size: u64, own: u64) -> Option<Vec<u64>> {
        let mut lacking = (self.sizes.values().sum::<u64>() + size).saturating_sub(self.room);
        let (mut before, mut victims) = (0, Vec::new());
        for (&number, &size) in &self.sizes {
            if lacking > 0 && before > 0 && before + size > self.room / 2 && number != own {
                lacking = lacking.saturating_sub(size);
                victims.push(number);
            }
            before += size;
        }
        (lacking == 0).then_some(victims)
    }

    /// Writes an event, or writes it anew, unless there is no room for it in the directory.
    pub fn keep(&mut self, event: &Event) -> Result<()> {
        let text = serde_json::to_string(event)? + "\n";
        let (size, now) = (in_blocks(text.len() as u64), event.boottime());
        let Some(victims) = self.victims(size, event.number) else {
            return Ok(());
        };
        if !victims.is_empty() && !self.sizes.contains_key(&event.number) {
            // The same moment is that of an event which is tried again.
            if now != self.replaced_at && now < self.replaced_at + PAUSE {
                return Ok(());
            }
            self.replaced_at = now;
        }
        for number in victims {
            // The user may have deleted it.
            let _ = fs::remove_file(self.dir.join(event_file(number)));
            self.sizes.remove(&number);
        }
        let temporary = self.dir.join(TEMPORARY);
        let write = || {
            let mut file = File::create(&temporary)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(&temporary, self.dir.join(event_file(event.number)))?;
            File::open(&self.dir)?.sync_all()
        };
        let written: io::Result<()> = write().inspect_err(|_| drop(fs::remove_file(&temporary)));
        written.with_context(|| self.failure())?;
        self.sizes.insert(event.number, size);
        Ok(())
    }
}

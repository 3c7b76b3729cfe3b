// SPDX-License-Identifier: GPL-2.0

//! What a run gives its outputs. Nothing here tells whether it is being measured or was recorded.

mod burst;
mod caveat;
mod excerpt;
mod figure;
mod headroom;
mod label;
pub mod line;
pub mod names;
pub mod night;
mod peaks;
mod phases;
mod reader;
mod recording;
mod replay;
mod shares;
mod stages;
mod sum;
mod tally;
mod window;

use std::ops::ControlFlow;
use std::rc::Rc;

use anyhow::Result;

pub use self::burst::{Burst, BurstSize, Doubt, Findings, MasterFields, Task};
pub use self::caveat::{Caveat, Caveats};
pub use self::excerpt::Span;
pub use self::figure::{Figure, round_up, show_share};
pub use self::headroom::{LEVELS, Percent};
pub use self::label::{Basis, Label, Part, PortLabel, some_of, split_name, write_twin};
pub use self::peaks::{Peak, Peaks, is_gap, is_late};
pub use self::phases::{MAX_PHASES, Phases};
pub use self::recording::Recording;
pub use self::shares::{Pool, Share};
pub use self::stages::{Fate, Stages};
pub use self::sum::Sum;
pub use self::tally::Tally;
pub use self::window::{Edge, Window};

/// Takes the records of a run, in their order.
pub trait Sink {
    /// Counting has begun, and so has the command.
    fn start(&mut self) -> Result<()> {
        Ok(())
    }

    fn interval(&mut self, _sample: &Sample) -> Result<()> {
        Ok(())
    }

    /// The next interval, which is `_when`, is part of a burst. That comes once it has ended.
    fn bursting(&mut self, _when: &Stretch) -> Result<()> {
        Ok(())
    }

    fn burst(&mut self, _burst: &Burst) -> Result<()> {
        Ok(())
    }

    /// A stretch in which no burst could have been seen.
    fn gap(&mut self, _gap: &Stretch) -> Result<()> {
        Ok(())
    }

    /// It comes between two intervals. A burst that was under way comes after it.
    fn mark(&mut self, _mark: &Mark) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _summary: &Summary) -> Result<()> {
        Ok(())
    }

    /// Called when a sink's own thread has asked for it. A break ends the run.
    fn attend(&mut self) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }
}

/// Why a label has no figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoValue {
    NotCounted,
    /// A ratio of events, of which there were none.
    NoEvents,
    Undefined,
    LinkChanged,
    /// Its device has left, or its port now has other devices and so another label.
    Gone,
}

/// A moment, in seconds on the clocks that other tools use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub boottime: f64,
    pub realtime: f64,
}

impl Stamp {
    pub fn later_by(self, seconds: f64) -> Self {
        Self {
            boottime: self.boottime + seconds,
            realtime: self.realtime + seconds,
        }
    }
}

/// The machine that records are of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub host: Option<String>,
    /// Its SoC or its CPU.
    pub machine: Option<String>,
    /// The width of a DRAM bus that may have either of two, once that is known.
    pub bus_bits: Option<u8>,
}

/// Some time of a run.
#[derive(Clone, Debug, Default)]
pub struct Stretch {
    /// When it ends, in seconds from the start and on the clocks. Format 1 has no clocks.
    pub end: f64,
    pub stamp: Option<Stamp>,
    pub seconds: f64,
    pub origin: Rc<Origin>,
}

impl Stretch {
    pub fn start(&self) -> f64 {
        self.end - self.seconds
    }

    pub fn start_stamp(&self) -> Option<Stamp> {
        Some(self.stamp?.later_by(-self.seconds))
    }
}

/// A figure for each label.
#[derive(Clone, Default)]
pub struct Sample {
    pub when: Stretch,
    /// The length that an interval was meant to have.
    pub nominal: Option<f64>,
    /// A later sample of a run may have more labels, at the end.
    pub labels: Rc<Vec<Label>>,
    pub figures: Vec<Result<Figure, NoValue>>,
}

impl Sample {
    pub fn entries(&self) -> impl Iterator<Item = (&Label, Result<Figure, NoValue>)> {
        self.labels.iter().zip(self.figures.iter().copied())
    }

    /// For each label, whether its device is still there.
    pub fn presence(&self) -> Vec<bool> {
        Vec::from_iter(self.figures.iter().map(|it| *it != Err(NoValue::Gone)))
    }

    /// Those of all its figures.
    pub fn caveats(&self) -> Caveats {
        let all = self.figures.iter().flatten();
        all.fold(Caveats::NONE, |sum, figure| sum | figure.caveats)
    }

    /// Whether the end of the run cut it to less than half an interval.
    pub fn is_short(&self) -> bool {
        self.nominal
            .is_some_and(|nominal| self.when.seconds < nominal / 2.0)
    }
}

#[derive(Clone, Default)]
pub struct Summary {
    /// The whole run as one interval.
    pub total: Sample,
    /// For each label, if the run had intervals.
    pub peaks: Vec<Option<Peaks>>,
    pub intervals: u64,
    pub longest_interval: f64,
    /// If it is of a part of a run, which.
    pub span: Option<Span>,
    /// One for each name that marks have had, in the order of their first.
    pub phases: Vec<Summary>,
}

impl Summary {
    /// The length of the time that it is of.
    pub fn seconds(&self) -> f64 {
        self.span
            .as_ref()
            .map_or(self.total.when.end, |it| it.length)
    }

    /// That of its phase, if it is of one.
    pub fn name(&self) -> Option<&str> {
        self.span.as_ref()?.name.as_deref()
    }

    pub fn phase(&self, name: &str) -> Option<&Self> {
        self.phases.iter().find(|it| it.name() == Some(name))
    }

    /// For a run whose intervals the user did not ask for, and which so have no common length.
    pub fn forget_intervals(&mut self) {
        self.peaks.fill(None);
        (self.intervals, self.longest_interval) = (0, 0.0);
    }

    fn push(&mut self, label: Label, figure: Result<Figure, NoValue>, peaks: Option<Peaks>) {
        Rc::make_mut(&mut self.total.labels).push(label);
        self.total.figures.push(figure);
        self.peaks.push(peaks);
    }

    /// Says of every figure that more has happened than it covers.
    pub fn cut_short(&mut self) {
        let figures = self.total.figures.iter_mut().flatten();
        figures.for_each(|figure| figure.caveats |= Caveat::CutShort);
    }

    /// The first label that is `wanted`, with what it has.
    pub fn find(&self, wanted: impl Fn(&Label) -> bool) -> (Option<Figure>, Option<Peaks>) {
        match self.total.labels.iter().position(wanted) {
            Some(index) => (self.total.figures[index].ok(), self.peaks[index]),
            None => (None, None),
        }
    }
}

/// The moment at which `bwtop mark` started a phase.
#[derive(Clone, Debug, Default)]
pub struct Mark {
    /// It has no length.
    pub when: Stretch,
    pub name: String,
}

impl Mark {
    /// In bytes.
    pub const LONGEST_NAME: usize = 128;

    /// Refuses a name that some output could not keep as it is.
    pub fn check_name(name: &str) -> Result<String, String> {
        let fault = match name.len() {
            0 => "it is empty".into(),
            long if long > Self::LONGEST_NAME => {
                format!(
                    "it is longer than the limit of {} bytes",
                    Self::LONGEST_NAME
                )
            }
            _ if name.contains(char::is_control) => "it has a control character".into(),
            _ if name.trim() != name => "it starts or ends with a space".into(),
            _ => return Ok(name.into()),
        };
        Err(fault)
    }
}

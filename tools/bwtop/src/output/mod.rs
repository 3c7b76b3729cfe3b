// SPDX-License-Identifier: GPL-2.0

//! What is made of records: one kind of output in each module. All imports are from `record`.

mod bursts;
pub mod compare;
mod excess;
mod file;
mod gate;
mod headroom;
pub mod html;
mod lines;
mod masters;
pub mod night;
mod notes;
mod out;
mod prometheus;
mod recorder;
mod svg;
mod table;
mod terminal;
mod text;
mod trace;
pub mod view;

use std::ops::ControlFlow;

use anyhow::{Error, Result};

pub use self::bursts::BurstList;
pub use self::excess::Excess;
pub use self::gate::{Condition, Gate};
pub use self::lines::{Format, Lines};
pub use self::notes::Notes;
pub use self::out::{Out, is_closed_pipe, note, out, wait_for_stall};
pub use self::prometheus::Textfile;
pub use self::recorder::{Recorder, Settings, Trigger};
pub use self::svg::Plot;
pub use self::table::{Table, left, right, wrap};
pub use self::terminal::Terminal;
pub use self::text::Text;
pub use self::trace::TraceFile;
use crate::record::{Burst, Mark, Phases, Sample, Sink, Stretch, Summary, Window};

/// All of a run's sinks. One that fails is dropped, so that the others and the gate get the rest.
#[derive(Default)]
pub struct Outputs {
    sinks: Vec<Box<dyn Sink>>,
    pub errors: Vec<Error>,
    pub phases: Option<Phases>,
    /// With one, the sinks get only what has a part in it.
    pub window: Option<Window>,
    /// The last interval.
    pub latest: Stretch,
}

impl Outputs {
    pub fn add(&mut self, sink: impl Sink + 'static) {
        self.sinks.push(Box::new(sink));
    }

    fn each(&mut self, mut call: impl FnMut(&mut dyn Sink) -> Result<()>) -> Result<()> {
        self.sinks
            .retain_mut(|sink| call(&mut **sink).map_err(|e| self.errors.push(e)).is_ok());
        Ok(())
    }

    /// Makes of the run's summary that which the sinks and the gate are to have.
    pub fn complete(&mut self, mut summary: Summary) -> Result<Summary> {
        if let Some(phases) = self.phases.take() {
            phases.complete(&mut summary);
        }
        match self.window.take() {
            Some(window) => window.summary(&summary),
            None => Ok(summary),
        }
    }

    /// Drops the sinks, which gives the terminal back, and leaves what went wrong.
    pub fn close(self) -> Vec<Error> {
        self.errors
    }
}

impl Sink for Outputs {
    fn start(&mut self) -> Result<()> {
        self.each(|sink| sink.start())
    }

    fn interval(&mut self, sample: &Sample) -> Result<()> {
        self.latest.clone_from(&sample.when);
        self.phases.iter_mut().for_each(|it| it.add(sample));
        if self.window.as_mut().is_some_and(|it| !it.add(sample)) {
            return Ok(());
        }
        self.each(|sink| sink.interval(sample))
    }

    fn bursting(&mut self, when: &Stretch) -> Result<()> {
        self.each(|sink| sink.bursting(when))
    }

    fn burst(&mut self, burst: &Burst) -> Result<()> {
        self.phases.iter_mut().for_each(|it| it.add_burst(burst));
        if self.window.as_mut().is_some_and(|it| !it.add_burst(burst)) {
            return Ok(());
        }
        self.each(|sink| sink.burst(burst))
    }

    fn gap(&mut self, gap: &Stretch) -> Result<()> {
        self.each(|sink| sink.gap(gap))
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        self.phases.iter_mut().for_each(|it| it.mark(mark));
        let (is_inside, gap) = self
            .window
            .as_mut()
            .map_or((true, None), |it| it.mark(mark));
        gap.map_or(Ok(()), |gap| self.gap(&gap))?;
        match is_inside {
            true => self.each(|sink| sink.mark(mark)),
            false => Ok(()),
        }
    }

    fn finish(&mut self, summary: &Summary) -> Result<()> {
        self.each(|sink| sink.finish(summary))
    }

    fn attend(&mut self) -> Result<ControlFlow<()>> {
        let mut ends = false;
        self.each(|sink| sink.attend().map(|flow| ends |= flow.is_break()))?;
        Ok(if ends {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }
}

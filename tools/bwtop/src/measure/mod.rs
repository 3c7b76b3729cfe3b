// SPDX-License-Identifier: GPL-2.0

//! A run: counting from its start to its end, and handing the figures to sinks.

mod group;
mod peaks;
mod sampler;
mod wakeups;
mod workload;

use std::ffi::OsString;
use std::fs;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use perf_metrics::Pmu;
use ratatui::crossterm::event::Event;
use signal_hook::consts::SIGTERM;

use self::peaks::Distribution;
pub use self::peaks::Peaks;
use self::sampler::Sampler;
use self::wakeups::{Wakeup, Wakeups};
use self::workload::Workload;
use crate::figure::Figure;
use crate::series::Series;
use crate::{is_closed_pipe, note, report};

/// A figure for each series, or none where it was not counted or has no value.
#[derive(Clone)]
pub struct Sample {
    /// When it ends, in seconds from the start.
    pub time: f64,
    pub seconds: f64,
    pub figures: Vec<Option<Figure>>,
}

pub struct Summary {
    /// The whole run as one interval.
    pub total: Sample,
    pub peaks: Vec<Option<Peaks>>,
    /// A late wake-up makes an interval longer, and so flattens the peaks in it.
    pub longest_interval: f64,
}

/// Somewhere for figures to go.
pub trait Sink {
    fn interval(&mut self, sample: &Sample) -> Result<()>;

    fn finish(&mut self, summary: &Summary) -> Result<()>;

    /// A key or a resize, after [`Meter::watch_terminal`].
    fn input(&mut self, _event: &Event) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }
}

pub type Sinks<'a> = Vec<Box<dyn Sink + 'a>>;

/// When to report and when to stop.
pub struct Schedule<'a> {
    pub interval: Option<Duration>,
    pub count: Option<u64>,
    pub command: &'a [OsString],
}

/// Counters that are open and ready to run.
pub struct Meter<'a> {
    sampler: Sampler<'a>,
    wakeups: Wakeups,
    distributions: Vec<Distribution>,
    intervals: u64,
    longest_interval: f64,
    /// Whether a PMU has a driver under which users disturb each other.
    pub on_c_driver: bool,
}

/// The name of the driver that a PMU's device is bound to.
pub fn driver(pmu: &Pmu) -> Option<String> {
    let link = fs::read_link(pmu.device()?.join("driver")).ok()?;
    Some(link.file_name()?.to_string_lossy().into())
}

fn has_c_driver(pmu: &Pmu) -> bool {
    ["imx8_ddr", "imx8_db", "hisi_pcie,core"]
        .iter()
        .any(|name| pmu.is_named(name))
        && !driver(pmu).is_some_and(|name| name.ends_with("_rust"))
}

impl<'a> Meter<'a> {
    pub fn open(series: &'a [Series<'a>]) -> Result<Self> {
        let sampler = Sampler::open(series)?;
        let mut counters = series.iter().flat_map(|series| &series.formula.counters);
        let on_c_driver = counters.find(|counter| has_c_driver(counter.pmu));
        if let Some(counter) = on_c_driver {
            note(format_args!(
                "{} has the kernel's C driver: if perf or another bwtop counts at the same time, \
                 the figures of both may be wrong",
                counter.pmu.name
            ));
        }
        Ok(Self {
            sampler,
            wakeups: Wakeups::new()?,
            distributions: series.iter().map(|_| Distribution::new()).collect(),
            intervals: 0,
            longest_interval: 0.0,
            on_c_driver: on_c_driver.is_some(),
        })
    }

    pub fn watch_terminal(&self) {
        self.wakeups.watch_terminal();
    }

    /// However the run ends, the sinks get what was measured until then.
    pub fn run(mut self, schedule: &Schedule, mut sinks: Sinks) -> Result<ExitCode> {
        self.sampler.start()?;
        let command = schedule.command.split_first();
        let mut workload = match command
            .map(|(name, rest)| Workload::spawn(name, rest))
            .transpose()
        {
            Ok(workload) => workload,
            Err(status) => return Ok(status),
        };
        // Only now, or the command would inherit the affinity.
        self.sampler.move_to_owner();
        let ending = self.count(schedule, &mut sinks, workload.as_mut());
        let summary = Summary {
            total: self.sampler.total(),
            peaks: self.distributions.iter().map(Distribution::peaks).collect(),
            longest_interval: self.longest_interval,
        };
        let mut errors = Vec::new();
        if summary.total.time > 0.0 {
            errors.extend(
                sinks
                    .iter_mut()
                    .filter_map(|sink| sink.finish(&summary).err()),
            );
        }
        // This gives the terminal back, before any error is printed.
        drop(sinks);
        let signal = match ending {
            Ok(signal) => Some(signal),
            Err(error) => {
                // Our failure is no reason to kill the user's command, but a closed pipe is.
                let signal = is_closed_pipe(&error).then_some(SIGTERM);
                errors.insert(0, error);
                signal
            }
        };
        let failure = errors
            .iter()
            .find(|error| !is_closed_pipe(error))
            .map(report);
        let cut_short = schedule.count == Some(self.intervals) || !errors.is_empty();
        let status = match workload {
            Some(mut workload) => {
                let stopped_by_us = cut_short && !workload.has_ended()?;
                Some(workload.wait(signal, &self.wakeups)?).filter(|_| !stopped_by_us)
            }
            None => None,
        };
        Ok(failure.or(status).unwrap_or(ExitCode::SUCCESS))
    }

    /// Counts to the end, and gives the signal for a command that is still running.
    fn count(
        &mut self,
        schedule: &Schedule,
        sinks: &mut Sinks,
        mut workload: Option<&mut Workload>,
    ) -> Result<i32> {
        let round = self.sampler.turns_in_round();
        let step = schedule.interval.map(|interval| interval / round as u32);
        let mut deadline = step.map(|step| Instant::now() + step);
        let mut turn = 0;
        let signal = 'run: loop {
            match self.wakeups.next(deadline) {
                Wakeup::Deadline => {
                    turn += 1;
                    let sample = (turn % round == 0)
                        .then(|| self.sampler.interval())
                        .transpose()?;
                    self.sampler.take_turn(turn)?;
                    // Keep to the grid, but do not make up for a delay with tiny intervals.
                    deadline = deadline
                        .zip(step)
                        .map(|(at, step)| (at + step).max(Instant::now() + step / 2));
                    if let Some(sample) = sample {
                        self.record(&sample, sinks)?;
                    }
                    if schedule.count == Some(self.intervals) {
                        return self.sampler.probe().map(|()| SIGTERM);
                    }
                }
                Wakeup::Child => {
                    if workload.as_mut().map(|w| w.has_ended()).transpose()? == Some(true) {
                        break SIGTERM;
                    }
                }
                Wakeup::Stop(signal) => break signal,
                Wakeup::Terminal(event) => {
                    for sink in sinks.iter_mut() {
                        if sink.input(&event)?.is_break() {
                            break 'run SIGTERM;
                        }
                    }
                }
            }
        };
        self.sampler.probe()?;
        let last = self.sampler.interval()?;
        // A sliver of an interval counts in the total, but its rate would be a false peak.
        let is_sliver =
            |interval: Duration| self.intervals > 0 && last.seconds < interval.as_secs_f64() / 2.0;
        if schedule
            .interval
            .is_some_and(|interval| !is_sliver(interval))
        {
            self.record(&last, sinks)?;
        }
        Ok(signal)
    }

    fn record(&mut self, sample: &Sample, sinks: &mut Sinks) -> Result<()> {
        self.intervals += 1;
        self.longest_interval = self.longest_interval.max(sample.seconds);
        for (distribution, figure) in self.distributions.iter_mut().zip(&sample.figures) {
            if let Some(figure) = figure {
                distribution.add(figure);
            }
        }
        sinks.iter_mut().try_for_each(|sink| sink.interval(sample))
    }
}

// SPDX-License-Identifier: GPL-2.0

//! Opens, aims and reads the counters of a plan.

mod care;
mod clock;
mod counters;
mod files;
mod group;
mod priority;
mod probes;
mod stream;
mod survey;
mod wakeups;
mod workload;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use attribution::{Look, Probe};

use self::clock::Suspends;
use self::counters::Counters;
pub use self::files::FileLimit;
pub use self::group::{Group, explain};
pub use self::priority::run_promptly;
use self::probes::Probes;
pub use self::stream::Stream;
pub use self::survey::{is_biased, survey};
pub use self::wakeups::{Stop, Wakeup, Wakeups};
pub use self::workload::Workload;
use crate::estimate::{Estimator, Wiring};
use crate::pci::Port;
use crate::plan::Plan;

/// How often the links are looked at. A GPU's slows down whenever it is idle.
const LINK_PERIOD: f64 = 0.25;

/// Counters that are open and ready to run.
pub struct Meter<'a> {
    counters: Counters<'a>,
    /// For each shared PMU.
    probes: Vec<Probes<'a>>,
    /// Each series that needs a link, in the order of their ports.
    links: Vec<(usize, &'a Port<'a>)>,
    suspends: Suspends,
    /// The most seconds between two readings of everything.
    period: Option<f64>,
    started: Instant,
    /// When everything was last read, and the links.
    read_at: [f64; 2],
    looks: Vec<Look>,
    aims: Vec<Probe>,
}

impl<'a> Meter<'a> {
    pub fn open(plan: &'a Plan<'a>, sysfs: &Path) -> Result<(Self, Wiring)> {
        let (counters, wiring) = Counters::open(plan)?;
        let on_links = || {
            plan.series
                .iter()
                .enumerate()
                .filter(|(_, s)| s.formula.needs_link())
        };
        let mut links: Vec<_> = on_links()
            .filter_map(|(index, series)| Some((index, series.port.as_ref()?)))
            .collect();
        links.sort_by_key(|(_, port)| (&port.pmu.name, port.bit));
        let has_link_use = on_links().any(|(_, series)| !series.formula.counters.is_empty());
        let periods = [counters.period(), has_link_use.then_some(LINK_PERIOD)];
        let meter = Self {
            counters,
            probes: plan
                .shared
                .iter()
                .map(Probes::open)
                .collect::<Result<_>>()?,
            links,
            suspends: Suspends::new(sysfs),
            period: periods.into_iter().flatten().reduce(f64::min),
            started: Instant::now(),
            read_at: [0.0; 2],
            looks: Vec::new(),
            aims: Vec::new(),
        };
        Ok((meter, wiring))
    }

    pub fn start(&mut self, estimator: &mut Estimator) -> Result<()> {
        self.read_links(estimator);
        self.started = Instant::now();
        self.counters.start()?;
        self.aim(estimator)
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// When everything must be read next, whatever the interval.
    pub fn next_readings(&self) -> Option<f64> {
        self.period.map(|period| self.read_at[0] + period)
    }

    fn read_links(&self, estimator: &mut Estimator) {
        for on_port in self.links.chunk_by(|a, b| a.1.is(b.1)) {
            let link = on_port[0].1.link();
            for &(series, _) in on_port {
                estimator.circumstances.add_link(series, link);
            }
        }
    }

    /// Ends a turn. With `all`, it also reads the counters that no turn needs. `is_late` says that
    /// this was due a good while ago.
    pub fn read(&mut self, estimator: &mut Estimator, all: bool, is_late: bool) -> Result<()> {
        let slept = self.suspends.since_last(all, is_late);
        let (all, was_suspended) = (all || slept.is_some(), slept.is_some());
        let time = self.elapsed().as_secs_f64();
        if all {
            estimator.circumstances.stamp = Some(clock::stamp());
        }
        for (pmu, probes) in self.probes.iter_mut().enumerate() {
            // Its totals are the group of its number.
            self.counters.read(pmu, was_suspended)?;
            self.looks.clear();
            probes.read(&mut self.looks)?;
            if was_suspended {
                self.looks.clear();
                probes.aim(&[])?;
            }
            estimator.add_turn(pmu, &self.counters.readings[pmu], &self.looks);
        }
        if !all {
            return Ok(());
        }
        for group in self.probes.len()..self.counters.readings.len() {
            self.counters.read(group, was_suspended)?;
        }
        self.counters.restart(was_suspended)?;
        estimator.add_readings(time, &self.counters.readings);
        if let Some(seconds) = slept {
            estimator.circumstances.add_suspend(seconds);
        }
        self.read_at[0] = time;
        if time >= self.read_at[1] + LINK_PERIOD / 2.0 {
            self.read_at[1] = time;
            self.read_links(estimator);
        }
        Ok(())
    }

    /// Begins the next turn.
    pub fn aim(&mut self, estimator: &mut Estimator) -> Result<()> {
        for (pmu, probes) in self.probes.iter_mut().enumerate() {
            estimator.choose(pmu, &mut self.aims);
            probes.aim(&self.aims)?;
        }
        Ok(())
    }

    pub fn move_to_owner(&self) {
        self.counters.move_to_owner();
    }

    pub fn probe(&mut self) -> Result<()> {
        self.counters.probe()
    }
}

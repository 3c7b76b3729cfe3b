// SPDX-License-Identifier: GPL-2.0

//! The meter that opens perf events.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use attribution::Probe;
use rustix::process::{CpuSet, sched_getaffinity, sched_setaffinity};

use super::clock::{self, Suspends};
use super::probes::Probes;
use super::switches::Switches;
use super::watched::Watched;
use super::{Meter, Ran, Reading, Readings, width};
use crate::machine::pci::Port;
use crate::plan::Plan;

/// How often the links are looked at. A GPU's slows down whenever it is idle.
const LINK_PERIOD: f64 = 0.25;
/// The mean length of a slice, and how often a clock that may change is read.
const SLICE: f64 = 0.05;
/// A wake-up that is later than this may have been held by a suspend.
const LATE: f64 = 0.5;

pub struct PerfMeter<'a> {
    plan: &'a Plan<'a>,
    groups: Vec<Watched<'a>>,
    /// For each shared PMU.
    probes: Vec<Probes<'a>>,
    switches: Option<Switches>,
    readings: Readings,
    suspends: Suspends,
    started: Instant,
    /// The most seconds between two readings of everything.
    period: Option<f64>,
    /// When everything was last read, and the links, and when the slice ends.
    read_at: f64,
    links_at: f64,
    slice_end: Option<f64>,
    allowed: Option<CpuSet>,
    rng: fastrand::Rng,
}

impl<'a> PerfMeter<'a> {
    pub fn open(plan: &'a Plan<'a>, sysfs: &Path) -> Result<Self> {
        let groups = (0..plan.groups.len()).map(|index| Watched::open(plan, index));
        let groups: Vec<_> = groups.collect::<Result<_>>()?;
        let on_links = || {
            plan.series
                .iter()
                .enumerate()
                .filter(|(_, s)| s.formula.needs_link())
        };
        let has_link_use = on_links().any(|(_, series)| !series.formula.counters.is_empty());
        // The totals of a shared PMU are read at every turn anyway.
        let has_clock = plan.groups[plan.shared.len()..]
            .iter()
            .any(|g| g.clock_slot().is_some());
        let periods = [
            has_link_use.then_some(LINK_PERIOD),
            has_clock.then_some(SLICE),
        ];
        let periods = groups.iter().map(Watched::period).chain(periods);
        let has_cpus = plan.tracing.as_ref().and_then(|it| it.cpus.first());
        // A plan has no CPUs where the kernel refuses this.
        let switches = has_cpus.map(|_| Switches::open()).transpose();
        Ok(Self {
            plan,
            period: periods.flatten().reduce(f64::min),
            groups,
            probes: plan
                .shared
                .iter()
                .map(Probes::open)
                .collect::<Result<_>>()?,
            switches: switches.context("cannot follow the context switches")?,
            readings: Readings {
                is_complete: true,
                groups: plan
                    .groups
                    .iter()
                    .map(|g| Reading::blank(g.counters.len()))
                    .collect(),
                looks: vec![Vec::new(); plan.shared.len()],
                links: on_links().map(|(index, _)| (index, None)).collect(),
                ..Readings::default()
            },
            suspends: Suspends::new(sysfs),
            started: Instant::now(),
            read_at: 0.0,
            links_at: 0.0,
            // The first is to find out whether the kernel shares any counter.
            slice_end: Some(SLICE),
            allowed: sched_getaffinity(None).ok(),
            rng: fastrand::Rng::new(),
        })
    }

    /// Moves this thread to the CPU that owns the counters, if one does and we may run there.
    /// Each read from another CPU would interrupt that one and wait for it to wake.
    pub fn move_to_owner(&self) {
        let mut cpus: Vec<_> = self
            .plan
            .groups
            .iter()
            .flat_map(|g| g.pmu().cpus())
            .collect();
        cpus.dedup();
        if let (&[cpu @ ..CpuSet::MAX_CPU], Some(allowed)) = (&cpus[..], &self.allowed) {
            let mut owner = CpuSet::new();
            owner.set(cpu);
            // Reads work from anywhere, only slower.
            let _ = sched_setaffinity(None, if allowed.is_set(cpu) { &owner } else { allowed });
        }
    }

    fn read_links(&mut self) {
        let mut read: Vec<(&Port, _)> = Vec::new();
        for (series, link) in &mut self.readings.links {
            if let Some(port) = &self.plan.series[*series].port {
                match read.iter().find(|it| it.0.is(port)) {
                    Some(known) => *link = known.1,
                    None => {
                        *link = port.link_since(*link);
                        read.push((port, *link));
                    }
                }
            }
        }
    }

    fn end_slice(&mut self) -> Result<()> {
        let is_shared = self.groups.iter().any(Watched::has_waited);
        let mut order = Vec::from_iter(&mut self.groups);
        self.rng.shuffle(&mut order);
        order.into_iter().try_for_each(Watched::end_slice)?;
        self.groups.iter_mut().try_for_each(Watched::start_slice)?;
        if is_shared {
            self.probes.iter_mut().for_each(Probes::forget);
        }
        self.slice_end = is_shared.then(|| self.now() + SLICE * (0.6 + 0.8 * self.rng.f64()));
        Ok(())
    }

    /// What follows a reading of every group.
    fn complete(&mut self, time: f64, was_suspended: bool) -> Result<()> {
        for is_on in [false, true] {
            let mut groups = self.groups.iter_mut();
            groups.try_for_each(|group| group.restart(is_on, was_suspended))?;
        }
        if self.readings.ends_slice {
            self.end_slice()?;
        }
        self.read_at = time;
        if time >= self.links_at + LINK_PERIOD / 2.0 {
            self.links_at = time;
            self.read_links();
        }
        Ok(())
    }
}

impl Meter for PerfMeter<'_> {
    fn start(&mut self) -> Result<&Readings> {
        self.read_links();
        (self.started, self.readings.stamp) = (Instant::now(), clock::stamp());
        for group in &mut self.groups {
            group.start()?;
            group.set_clock(self.started.elapsed().as_secs_f64());
        }
        Ok(&self.readings)
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn next_reading(&self) -> Option<f64> {
        let times = [
            self.period.map(|period| self.read_at + period),
            self.slice_end,
        ];
        times.into_iter().flatten().reduce(f64::min)
    }

    fn read(&mut self, due: f64, all: bool) -> Result<&Readings> {
        let woken = self.now();
        let all = all || self.next_reading().is_some_and(|at| woken >= at);
        let slept = self.suspends.since_last(all, woken > due + LATE);
        let (all, was_suspended) = (all || slept.is_some(), slept.is_some());
        let time = if all { self.now() } else { woken };
        let readings = &mut self.readings;
        if all {
            (readings.stamp, readings.slept) = (self.suspends.stamp(), slept);
        }
        if readings.is_complete {
            readings.groups.iter_mut().for_each(|it| it.paused = 0.0);
        }
        (readings.time, readings.is_complete) = (time, all);
        let count = if all {
            self.groups.len()
        } else {
            self.probes.len()
        };
        for (index, group) in self.groups[..count].iter_mut().enumerate() {
            group.read(&mut readings.groups[index], time, was_suspended)?;
            if let Some(probes) = self.probes.get_mut(index) {
                let pause = probes.take_pause();
                readings.groups[index].paused = group.counted_pause(pause);
                // The PMU's other groups stood still too, and are read less often.
                let others = self.plan.groups.iter().zip(&mut readings.groups);
                for (other, reading) in others.skip(self.plan.shared.len()) {
                    if std::ptr::eq(other.pmu(), self.plan.shared[index].pmu) {
                        reading.paused += pause;
                    }
                }
                readings.looks[index].clear();
                match was_suspended {
                    true => drop(probes.aim(&[])?),
                    false => {
                        probes.read(&mut readings.looks[index], readings.groups[index].seconds())?
                    }
                }
            }
        }
        if self.groups[..count].iter().any(Watched::has_waited) {
            self.slice_end.get_or_insert(time + SLICE);
        }
        // A slice that is nearly over ends now, to save a wake-up.
        readings.ends_slice = all && self.slice_end.is_some_and(|end| time + SLICE / 10.0 >= end);
        if was_suspended
            || readings.groups[..count]
                .iter()
                .any(|group| group.lost > 0.0)
        {
            self.probes.iter_mut().for_each(Probes::forget);
            self.move_to_owner();
        }
        if all {
            self.complete(time, was_suspended)?;
        }
        let now = self.now();
        self.groups[..count]
            .iter_mut()
            .for_each(|group| group.set_clock(now));
        Ok(&self.readings)
    }

    fn aim(&mut self, pmu: usize, probes: &[Probe]) -> Result<()> {
        let totals = &mut self.groups[pmu];
        match !totals.is_resting() && self.probes[pmu].aim(probes)? {
            true => totals.skip_aiming(),
            false => Ok(()),
        }
    }

    fn rest(&mut self, is_resting: &[bool]) -> Result<()> {
        let changes = |rests: bool| {
            let changes =
                |&n: &usize| is_resting[n] == rests && self.groups[n].is_resting() != rests;
            Vec::from_iter((0..is_resting.len()).filter(changes))
        };
        let (leaving, coming) = (changes(true), changes(false));
        for index in leaving {
            if let Some(probes) = self.probes.get_mut(index) {
                probes.aim(&[])?;
            }
            self.groups[index].set_resting(true)?;
        }
        for &index in &coming {
            self.groups[index].set_resting(false)?;
        }
        coming.iter().try_for_each(|&n| self.groups[n].begin_turn())
    }

    fn check(&mut self) -> Result<()> {
        self.groups
            .iter_mut()
            .try_for_each(|group| group.events().check())
    }

    fn find_width(&mut self) -> Option<u8> {
        // The trial may need the counter that a probe has.
        self.probes
            .iter_mut()
            .try_for_each(|probes| probes.aim(&[]).map(drop))
            .ok()?;
        width::find(self.plan.wide_reads.as_ref()?)
    }

    fn follow_tasks(&mut self, until: f64, is_counted: bool) {
        if let Some(switches) = &mut self.switches {
            switches.follow(until, is_counted);
        }
    }

    fn tasks(&self, most: usize, least: f64) -> Option<Ran> {
        Some(self.switches.as_ref()?.longest(most, least))
    }
}

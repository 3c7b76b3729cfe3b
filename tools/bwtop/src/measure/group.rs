// SPDX-License-Identifier: GPL-2.0

//! A group of perf events, which the kernel counts together or not at all.

use std::time::Duration;
use std::{fs, io};

use anyhow::{Error, Result, anyhow};
use perf_event::events::Raw;
use perf_event::{Builder, ReadFormat};
use perf_metrics::{Counter, Pmu};
use rustix::io::Errno;

use super::Reading;
use crate::plan::Group;

pub struct Events<'a> {
    pub pmu: &'a Pmu,
    is_enabled: bool,
    /// The leader, then the members.
    events: Vec<perf_event::Counter>,
    /// At the last read: the nanoseconds enabled and running, and the counts.
    times: [u64; 2],
    counts: Vec<u64>,
}

impl<'a> Events<'a> {
    /// Opens them, disabled.
    pub fn open(group: &Group<'a>, pinned: bool) -> io::Result<Self> {
        let (pmu, mut events) = (group.pmu(), Vec::<perf_event::Counter>::new());
        let kind = kind(pmu)?;
        for counter in &group.counters {
            let mut builder = builder(counter, kind, group.cpu);
            builder.read_format(
                ReadFormat::GROUP | ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING,
            );
            let event = match events.first_mut() {
                None => builder.pinned(pinned).build()?,
                Some(leader) => builder.enabled(true).build_with_group(leader)?,
            };
            events.push(event);
        }
        Ok(Self {
            pmu,
            is_enabled: false,
            times: [0; 2],
            counts: vec![0; events.len()],
            events,
        })
    }

    pub fn set_enabled(&mut self, is_enabled: bool) -> Result<()> {
        self.is_enabled = is_enabled;
        let outcome = match is_enabled {
            true => self.events[0].enable(),
            false => self.events[0].disable(),
        };
        outcome.map_err(|_| gone(self.pmu))
    }

    /// Whether it gets its counters. A pinned group that does not cannot be read.
    pub fn can_run(&mut self) -> bool {
        let leader = &mut self.events[0];
        let was_read = leader.enable().is_ok() && leader.read_group().is_ok();
        leader.disable().is_ok() && was_read
    }

    /// Puts in `reading` what was counted since the last read.
    pub fn read(&mut self, reading: &mut Reading) -> Result<()> {
        let data = self.events[0].read_group().map_err(|_| gone(self.pmu))?;
        let times = [data.time_enabled(), data.time_running()].map(nanoseconds);
        let before = std::mem::replace(&mut self.times, times);
        let [enabled, running] = [0, 1].map(|n| times[n].saturating_sub(before[n]));
        // An event whose PMU has gone may still be read, but its clock stands.
        if data.len() != self.counts.len() || enabled == 0 && self.is_enabled {
            self.check()?;
        }
        reading.running = running.min(enabled) as f64 / 1e9;
        (reading.waiting, reading.lost) = (enabled.saturating_sub(running) as f64 / 1e9, 0.0);
        for ((count, last), entry) in reading
            .counts
            .iter_mut()
            .zip(&mut self.counts)
            .zip(data.iter())
        {
            *count = entry
                .value()
                .wrapping_sub(std::mem::replace(last, entry.value())) as f64;
        }
        Ok(())
    }

    /// The greatest count since they were opened, as of the last read.
    pub fn highest(&self) -> u64 {
        self.counts.iter().copied().max().unwrap_or(0)
    }

    /// Forgets what has been counted so far.
    pub fn skip(&mut self) -> Result<()> {
        self.read(&mut Reading::blank(self.counts.len()))
    }

    /// Fails if the PMU has gone, even if it is back: the kernel refuses any request for an event
    /// that it has revoked. This one changes nothing.
    pub fn check(&mut self) -> Result<()> {
        if !self.pmu.path.exists() {
            return Err(gone(self.pmu));
        }
        self.set_enabled(self.is_enabled)
    }
}

/// The PMU's number for `perf_event_open`.
pub fn kind(pmu: &Pmu) -> io::Result<u32> {
    Ok(pmu.number("type").ok_or(Errno::NOENT)? as u32)
}

pub fn builder(counter: &Counter, kind: u32, cpu: usize) -> Builder<'static> {
    let [config, config1, config2, config3] = counter.config;
    let mut builder = Builder::new(Raw::new(config).config1(config1).config2(config2));
    builder.attrs_mut().type_ = kind;
    builder.attrs_mut().config3 = config3;
    // An uncore PMU cannot tell the kernel's traffic from the rest.
    builder
        .any_pid()
        .one_cpu(cpu)
        .exclude_kernel(false)
        .exclude_hv(false);
    builder
}

pub fn nanoseconds(time: Option<Duration>) -> u64 {
    time.unwrap_or_default().as_nanos() as u64
}

pub fn gone(pmu: &Pmu) -> Error {
    anyhow!(
        "{} went away: its driver was unbound or its device removed. Start again once it is back",
        pmu.name
    )
}

/// As [`explain`], where the driver has taken such an event before. One that is being unbound
/// refuses all, while its PMU is still in sysfs.
pub fn explain_again(error: io::Error, counter: &Counter) -> Error {
    match Errno::from_io_error(&error) {
        Some(Errno::NOENT | Errno::NODEV | Errno::INVAL) => gone(counter.pmu),
        _ => explain(error, counter),
    }
}

/// The cause of a failure to open `counter`, and the cure.
pub fn explain(error: io::Error, counter: &Counter) -> Error {
    let (pmu, event) = (&counter.pmu.name, &counter.event);
    match Errno::from_io_error(&error) {
        Some(Errno::ACCESS | Errno::PERM) => {
            let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
            anyhow!(
                "no permission to count on {pmu}. Run as root, or run 'sysctl \
                 kernel.perf_event_paranoid=0' (it is {}). At 2 or less, CAP_PERFMON will do too",
                level.as_deref().map_or("unknown", str::trim)
            )
        }
        Some(Errno::NOENT | Errno::NODEV) if !counter.pmu.path.exists() => gone(counter.pmu),
        Some(Errno::INVAL) => {
            anyhow!(
                "the driver of {pmu} refuses {event}; this hardware may lack that event or filter"
            )
        }
        Some(Errno::MFILE) => anyhow!(
            "these metrics need more open files than the hard limit allows. Name fewer, or raise \
             it with 'ulimit -n'"
        ),
        _ => anyhow!("cannot open {event} on {pmu}: {error}"),
    }
}

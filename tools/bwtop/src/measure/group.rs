// SPDX-License-Identifier: GPL-2.0

//! A group of perf events, which the kernel counts together or not at all.

use std::{fs, io};

use anyhow::{Error, Result, anyhow};
use perf_event::events::Raw;
use perf_event::{Builder, ReadFormat};
use perf_metrics::{Counter, Pmu};
use rustix::io::Errno;

/// What a group has counted since it was opened. Times are in nanoseconds.
#[derive(Clone, Default)]
pub struct Reading {
    pub enabled: u64,
    pub running: u64,
    pub counts: Vec<u64>,
}

pub struct Group<'a> {
    pub pmu: &'a Pmu,
    pub cpu: usize,
    pub takes_turns: bool,
    enabled: bool,
    configs: Vec<[u64; 4]>,
    /// The leader, then the members.
    events: Vec<perf_event::Counter>,
}

impl<'a> Group<'a> {
    /// Opens counters of one PMU, disabled.
    pub fn open(counters: &[&Counter<'a>], cpu: usize, takes_turns: bool) -> io::Result<Self> {
        let pmu = counters[0].pmu;
        let kind = pmu.number("type").ok_or(Errno::NOENT)?;
        let mut events: Vec<perf_event::Counter> = Vec::new();
        for counter in counters {
            let [config, config1, config2, config3] = counter.config;
            let mut builder = Builder::new(Raw::new(config).config1(config1).config2(config2));
            builder.attrs_mut().type_ = kind as u32;
            builder.attrs_mut().config3 = config3;
            // An uncore PMU cannot tell the kernel's traffic from the rest.
            builder
                .any_pid()
                .one_cpu(cpu)
                .exclude_kernel(false)
                .exclude_hv(false);
            builder.read_format(
                ReadFormat::GROUP | ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING,
            );
            let event = match events.first_mut() {
                None => builder.build()?,
                Some(leader) => builder.enabled(true).build_with_group(leader)?,
            };
            events.push(event);
        }
        let configs = counters.iter().map(|counter| counter.config).collect();
        Ok(Self {
            pmu,
            cpu,
            takes_turns,
            enabled: false,
            configs,
            events,
        })
    }

    /// Where a counter's count is in a [`Reading`].
    pub fn slot(&self, counter: &Counter) -> Option<usize> {
        let slot = self
            .configs
            .iter()
            .position(|config| *config == counter.config);
        slot.filter(|_| self.pmu.name == counter.pmu.name)
    }

    pub fn blank(&self) -> Reading {
        Reading {
            counts: vec![0; self.configs.len()],
            ..Reading::default()
        }
    }

    pub fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        self.enabled = enabled;
        let leader = &mut self.events[0];
        if enabled {
            leader.enable()
        } else {
            leader.disable()
        }
        .map_err(|_| self.gone())
    }

    /// Reads into `next`. An event whose PMU has gone may still be read, but its clock stands.
    pub fn read(&mut self, last: &Reading, next: &mut Reading) -> Result<()> {
        let data = self.events[0].read_group().map_err(|_| self.gone())?;
        let nanoseconds =
            |time: Option<std::time::Duration>| time.unwrap_or_default().as_nanos() as u64;
        next.enabled = nanoseconds(data.time_enabled());
        next.running = nanoseconds(data.time_running());
        if data.len() != next.counts.len() || next.enabled == last.enabled && self.enabled {
            self.probe()?;
        }
        for (count, entry) in next.counts.iter_mut().zip(data.iter()) {
            *count = entry.value();
        }
        Ok(())
    }

    /// Fails if the PMU has gone, even if it is back: the kernel refuses any request for an event
    /// that it has revoked. This one changes nothing.
    pub fn probe(&mut self) -> Result<()> {
        if !self.pmu.path.exists() {
            return Err(self.gone());
        }
        self.set_enabled(self.enabled)
    }

    fn gone(&self) -> Error {
        gone(self.pmu)
    }
}

fn gone(pmu: &Pmu) -> Error {
    anyhow!(
        "{} went away: its driver was unbound or its device removed. Start again once it is back",
        pmu.name
    )
}

/// The cause of a failure to open `counter`, and the cure.
pub fn explain(error: io::Error, counter: &Counter) -> Error {
    let (pmu, event) = (&counter.pmu.name, &counter.event);
    match Errno::from_io_error(&error) {
        Some(Errno::ACCESS | Errno::PERM) => {
            let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
            anyhow!(
                "no permission to count on {pmu}. Run as root, give bwtop CAP_PERFMON, or run \
                 'sysctl kernel.perf_event_paranoid=0' (it is {})",
                level.as_deref().map_or("unknown", str::trim)
            )
        }
        Some(Errno::NOENT | Errno::NODEV) if !counter.pmu.path.exists() => gone(counter.pmu),
        Some(Errno::INVAL) => {
            anyhow!(
                "the driver of {pmu} refuses {event}; this hardware may lack that event or filter"
            )
        }
        _ => anyhow!("cannot open {event} on {pmu}: {error}"),
    }
}

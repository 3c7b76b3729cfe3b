// SPDX-License-Identifier: GPL-2.0

//! The filtered counters of one PMU, aimed anew at each turn.

use std::io;
use std::time::Instant;

use anyhow::Result;
use attribution::{Ids, Look, Probe};
use perf_event::ReadFormat;
use rustix::io::Errno;

use super::group::{builder, explain, explain_again, gone, kind, nanoseconds};
use crate::machine::family;
use crate::plan::Shared;

/// An event's filter cannot be changed, so those last used stay open. Not many: the kernel goes
/// through them all whenever one is enabled.
const KEPT_OPEN: usize = 48;
/// A look that the kernel cut shorter than this is too ill-timed to use. In a short turn, the first
/// of these will do.
const SHORTEST_LOOK: [f64; 2] = [0.0001, 0.0002];

struct Event {
    probe: Probe,
    seat: usize,
    counter: perf_event::Counter,
    /// Its count and its time on a counter, at the last read.
    last: [u64; 2],
    /// That of the lane which follows its own. It is in this one's group.
    follower: Option<Box<Event>>,
}

impl Event {
    /// Gives `seen` its look since the last read, and its follower's.
    fn read(&mut self, seen: &mut impl FnMut(Look)) -> io::Result<()> {
        let data = self.counter.read_full()?;
        let now = [data.count(), nanoseconds(data.time_running())];
        let last = std::mem::replace(&mut self.last, now);
        let running = now[1].saturating_sub(last[1]);
        if running > 0 {
            let seconds = running as f64 / 1e9;
            seen(Look {
                probe: self.probe,
                rate: now[0].wrapping_sub(last[0]) as f64 / seconds,
                seconds,
            });
        }
        self.follower.as_mut().map_or(Ok(()), |it| it.read(seen))
    }
}

pub struct Probes<'a> {
    shared: &'a Shared<'a>,
    kind: u32,
    cpu: usize,
    enabled: Vec<Event>,
    /// The one that was used last is last.
    disabled: Vec<Event>,
    /// Where the driver stops all counters to switch one, how long that may have taken.
    pause: Option<f64>,
    /// Whether the driver has taken an event of each lane.
    is_proven: bool,
}

impl<'a> Probes<'a> {
    /// Fails now if the driver refuses a lane's event.
    pub fn open(shared: &'a Shared<'a>) -> Result<Self> {
        let mut probes = Self {
            shared,
            kind: kind(shared.pmu).map_err(|_| gone(shared.pmu))?,
            cpu: shared.pmu.cpus().first().copied().unwrap_or(0),
            enabled: Vec::new(),
            disabled: Vec::new(),
            pause: (family(shared.pmu).precautions(shared.pmu).pauses_to_aim).then_some(0.0),
            is_proven: false,
        };
        for (lane, own) in shared.lanes.iter().enumerate() {
            let ids = own.plan.streams.first().copied().unwrap_or(Ids::ANY);
            let event = probes.open_event(Probe { lane, ids }, 0, None)?;
            probes.disabled.push(event);
        }
        probes.is_proven = true;
        Ok(probes)
    }

    fn open_event(
        &mut self,
        probe: Probe,
        seat: usize,
        mut leader: Option<&mut perf_event::Counter>,
    ) -> Result<Event> {
        let (pmu, lane) = (self.shared.pmu, &self.shared.lanes[probe.lane]);
        let event = lane.counter(probe.ids, seat);
        let mut open = |cpu| {
            let mut builder = builder(&event, self.kind, cpu);
            builder.read_format(ReadFormat::TOTAL_TIME_RUNNING);
            match &mut leader {
                None => builder.build(),
                Some(leader) => builder.enabled(true).build_with_group(&mut **leader),
            }
        };
        let counter = open(self.cpu).or_else(|_| {
            // The PMU moves to another CPU when its own goes offline.
            self.cpu = pmu.cpus().first().copied().unwrap_or(0);
            open(self.cpu)
        });
        let mut counter = counter.map_err(|error| match Errno::from_io_error(&error) {
            // Any IDs will do for a lane with no listing, once the driver has taken some.
            Some(Errno::INVAL) if !self.is_proven || lane.plan.listing.is_some() => {
                explain(error, &event)
            }
            _ => explain_again(error, &event),
        })?;
        let follow = |lane| self.open_event(Probe { lane, ..probe }, 0, Some(&mut counter));
        Ok(Event {
            follower: lane.follower.map(follow).transpose()?.map(Box::new),
            probe,
            seat,
            counter,
            last: [0; 2],
        })
    }

    /// Adds to `looks` what each probe has seen since it was aimed or last read, in a `turn` of so
    /// many seconds.
    pub fn read(&mut self, looks: &mut Vec<Look>, turn: f64) -> Result<()> {
        let least = (turn / 3.0).clamp(SHORTEST_LOOK[0], SHORTEST_LOOK[1]);
        let mut seen = |look: Look| looks.extend((look.seconds >= least).then_some(look));
        let outcome = self
            .enabled
            .iter_mut()
            .try_for_each(|it| it.read(&mut seen));
        outcome.map_err(|_| gone(self.shared.pmu))
    }

    /// Closes the events that are kept for later. When the kernel moves a PMU's events to another
    /// CPU, it turns all of them on.
    pub fn forget(&mut self) {
        self.disabled.clear();
    }

    /// The seconds for which all counters may have stood since the last call.
    pub fn take_pause(&mut self) -> f64 {
        self.pause.as_mut().map_or(0.0, std::mem::take)
    }

    fn switch(&mut self, event: &mut Event, is_on: bool) -> Result<()> {
        let before = self.pause.map(|_| Instant::now());
        let outcome = match is_on {
            true => event.counter.enable(),
            false => event.counter.disable(),
        };
        if let (Some(pause), Some(before)) = (&mut self.pause, before) {
            *pause += before.elapsed().as_secs_f64();
        }
        outcome.map_err(|_| gone(self.shared.pmu))
    }

    /// An event for `probe` whose counter no enabled one has.
    fn spare_event(&mut self, probe: Probe) -> Result<Event> {
        let seats = self.shared.lanes[probe.lane].seats();
        let is_free = |seat: usize| {
            let has_it = |event: &Event| (event.probe.lane, event.seat) == (probe.lane, seat);
            seats == 0 || !self.enabled.iter().any(has_it)
        };
        let is_it = |event: &Event| event.probe == probe && is_free(event.seat);
        match self.disabled.iter().rposition(is_it) {
            Some(index) => Ok(self.disabled.remove(index)),
            None => {
                let seat = (0..seats).find(|&seat| is_free(seat));
                self.open_event(probe, seat.unwrap_or(0), None)
            }
        }
    }

    /// Says whether that switched any.
    pub fn aim(&mut self, probes: &[Probe]) -> Result<bool> {
        let before = self.enabled.len();
        while let Some(index) = self
            .enabled
            .iter()
            .position(|event| !probes.contains(&event.probe))
        {
            let mut event = self.enabled.swap_remove(index);
            self.switch(&mut event, false)?;
            self.disabled.push(event);
        }
        let kept = self.enabled.len();
        for &probe in probes {
            if self.enabled.iter().any(|event| event.probe == probe) {
                continue;
            }
            let mut event = self.spare_event(probe)?;
            self.switch(&mut event, true)?;
            self.enabled.push(event);
        }
        // The kernel starts an event's clock well before its counter. From one read to the next,
        // both cover the same time, and no pause is in it.
        let unspoilt = if self.pause > Some(0.0) { 0 } else { kept };
        for event in &mut self.enabled[unspoilt..] {
            event.read(&mut drop).map_err(|_| gone(self.shared.pmu))?;
        }
        self.disabled
            .drain(..self.disabled.len().saturating_sub(KEPT_OPEN));
        Ok(kept < before.max(probes.len()))
    }
}

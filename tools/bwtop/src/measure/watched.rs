// SPDX-License-Identifier: GPL-2.0

//! A group that is read throughout a run, with the time that it loses and the care that its driver needs.

use anyhow::Result;

use super::Reading;
use super::group::{Events, explain, explain_again};
use crate::machine::{Precautions, family};
use crate::plan::{Group, Plan};

/// A count that jumps by this much comes from a device that has lost its registers.
const IMPOSSIBLE: f64 = (1u64 << 62) as f64;
/// How far the kernel's clock of an event may stray from ours: at once, and in each second.
const SLACK: f64 = 0.0005;
const DRIFT: f64 = 0.001;
/// More than any counter that sticks can count in a second.
const FASTEST: f64 = 1e10;

pub struct Watched<'a> {
    group: &'a Group<'a>,
    /// There is none only while it is opened anew.
    events: Option<Events<'a>>,
    /// What the events before these counted while other groups were read and opened anew.
    carried: Option<Reading>,
    precautions: Precautions,
    /// The latest that it can be by our clock, if the kernel's clock of the events has not stood.
    latest: f64,
    /// How long it has been without counters, and how long that may be in the kernel's rotation.
    dry: f64,
    patience: f64,
    /// Whether it has run, and whether it has waited, in this slice.
    slice: [bool; 2],
    is_resting: bool,
    /// Where it takes turns with other groups, when it was last read.
    read_at: Option<f64>,
}

impl<'a> Watched<'a> {
    /// Pinning keeps the kernel from moving it at each turn of probes, which costs counts under a
    /// C driver, but it would shut other users out.
    pub fn open(plan: &'a Plan<'a>, index: usize) -> Result<Self> {
        let group = &plan.groups[index];
        let (pmu, family) = (group.pmu(), family(group.pmu()));
        let precautions = family.precautions(pmu);
        let is_moved = index < plan.shared.len() && !precautions.skips_aiming;
        let open = |pinned| Events::open(group, pinned).map_err(|e| explain(e, &group.counters[0]));
        let is_pinned = is_moved && family.has_c_driver(pmu) && open(true)?.can_run();
        Ok(Self {
            group,
            events: Some(open(is_pinned)?),
            carried: None,
            precautions,
            latest: f64::INFINITY,
            dry: 0.0,
            patience: 0.25 + 0.02 * plan.groups.len() as f64,
            slice: [false; 2],
            is_resting: false,
            read_at: plan.takes_turns(index).then_some(0.0),
        })
    }

    pub fn events(&mut self) -> &mut Events<'a> {
        self.events.as_mut().expect("a failed open ends the run")
    }

    pub fn start(&mut self) -> Result<()> {
        let is_on = !self.is_resting;
        self.events().set_enabled(is_on)
    }

    pub fn is_resting(&self) -> bool {
        self.is_resting
    }

    pub fn set_resting(&mut self, is_resting: bool) -> Result<()> {
        (self.is_resting, self.latest) = (is_resting, f64::INFINITY);
        self.carried = None;
        self.start()
    }

    /// To be called once its set has all its counters, as a driver may stop them until then.
    pub fn begin_turn(&mut self) -> Result<()> {
        self.latest = f64::INFINITY;
        self.events().skip()
    }

    /// To be called after probes beside it were switched.
    pub fn skip_aiming(&mut self) -> Result<()> {
        match self.precautions.skips_aiming {
            true => self.carry(),
            false => Ok(()),
        }
    }

    /// The part of a pause for probes that is in its counts.
    pub fn counted_pause(&self, pause: f64) -> f64 {
        f64::from(!self.precautions.skips_aiming) * pause
    }

    /// Our clock showed `now` after the events were enabled or read.
    pub fn set_clock(&mut self, now: f64) {
        self.latest = self.latest.min(now);
    }

    /// The most seconds between two readings. What a suspend spoils is left out, so that is little.
    pub fn period(&self) -> Option<f64> {
        let filling = self.precautions.fills_after.map(|seconds| 0.4 * seconds);
        let sticking = self.precautions.sticks_at.map(|n| n as f64 / FASTEST / 8.0);
        filling
            .or(self.precautions.breaks_in_suspend.then_some(1.0))
            .or(sticking)
    }

    /// Our clock showed `now` before this call.
    pub fn read(&mut self, reading: &mut Reading, now: f64, was_suspended: bool) -> Result<()> {
        match self.is_resting {
            true => reading.clear(),
            false => self.read_events(reading, now, was_suspended)?,
        }
        if let Some(before) = &mut self.read_at {
            reading.waiting += (now - std::mem::replace(before, now) - reading.seconds()).max(0.0);
        }
        Ok(())
    }

    fn read_events(&mut self, reading: &mut Reading, now: f64, was_suspended: bool) -> Result<()> {
        self.events().read(reading)?;
        let (own, seconds) = (self.precautions, reading.seconds());
        self.slice = [
            self.slice[0] || reading.running > 0.0,
            self.slice[1] || reading.waiting > 0.0,
        ];
        self.dry = if reading.running > 0.0 {
            0.0
        } else {
            self.dry + seconds
        };
        let has_jumped = reading.counts.iter().any(|count| *count >= IMPOSSIBLE);
        let highest = self.events().highest();
        let is_spoilt = own.fills_after.is_some_and(|most| reading.running > most)
            || own.breaks_in_suspend && (was_suspended || has_jumped)
            || own.sticks_at.is_some_and(|limit| highest >= limit)
            || self.dry > self.patience;
        if is_spoilt {
            reading.clear();
            reading.lost = seconds;
        }
        if let Some(carried) = self.carried.take() {
            reading.add(&carried, 1.0);
        }
        // The kernel stops an event, and its clock, while it moves it to another CPU.
        self.latest += reading.seconds() * (1.0 + DRIFT);
        if was_suspended {
            self.latest = f64::INFINITY;
        } else if now > self.latest + SLACK {
            // This read may have waited for the move. The next one then finds the rest of it.
            reading.lost += now - std::mem::replace(&mut self.latest, now);
        }
        if own.sticks_at.is_some_and(|limit| highest >= limit / 4) {
            // If this takes long, the next read finds that time lost.
            self.open_anew()?;
        }
        Ok(())
    }

    fn open_anew(&mut self) -> Result<()> {
        self.events = None;
        let counters = Vec::from_iter(&self.group.counters);
        let events = Events::open(self.group, false)
            .or_else(|_| Events::open(&Group::on_any_cpu(&counters), false));
        let events = events.map_err(|e| explain_again(e, counters[0]))?;
        self.events.insert(events).set_enabled(true)
    }

    /// Has the driver program it anew, if it needs that. All of a PMU's must be off in between.
    pub fn restart(&mut self, is_on: bool, was_suspended: bool) -> Result<()> {
        let is_broken = was_suspended && self.precautions.breaks_in_suspend;
        if (is_broken || self.precautions.needs_restarts) && !self.is_resting {
            self.latest = f64::INFINITY;
            self.events().set_enabled(is_on)?;
        }
        if is_broken && !is_on {
            self.events().skip()?;
        }
        Ok(())
    }

    pub fn has_waited(&self) -> bool {
        self.slice[1]
    }

    /// Keeps for the next reading what has passed while groups were opened anew. Where the counters
    /// stood for part of that time, only its length is of use.
    fn carry(&mut self) -> Result<()> {
        let mut last = Reading::blank(self.group.counters.len());
        self.events().read(&mut last)?;
        if self.precautions.pauses_to_open {
            let seconds = last.seconds();
            last.clear();
            last.waiting = seconds;
        }
        self.carried.iter().for_each(|it| last.add(it, 1.0));
        self.carried = Some(last);
        Ok(())
    }

    /// To be called once every group has ended its slice.
    pub fn start_slice(&mut self) -> Result<()> {
        let [_, has_waited] = std::mem::take(&mut self.slice);
        match self.precautions.pauses_to_open && has_waited {
            true => self.carry(),
            false => Ok(()),
        }
    }

    /// The kernel rotates groups on a fixed beat, which a frame rate can stay in step with. A group
    /// that is opened anew goes to the end of the queue, and so gets another phase. One that has
    /// had no turn keeps its place.
    pub fn end_slice(&mut self) -> Result<()> {
        if self.slice != [true; 2] || self.is_resting {
            return Ok(());
        }
        self.events().check()?;
        self.carry()?;
        self.open_anew()?;
        self.latest = f64::INFINITY;
        self.events().skip()
    }
}

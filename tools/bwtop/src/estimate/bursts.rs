// SPDX-License-Identifier: GPL-2.0

//! From a sample of each millisecond to bursts, each with its masters.

use anyhow::Result;
use attribution::bursts::{self, Aim, Detector, Phase, Tracer};

use super::findings;
use super::turns::Turns;
use crate::measure::Meter;
use crate::plan::Plan;
use crate::record::names::DDR_READ;
use crate::record::{
    Burst, BurstSize, Caveat, Caveats, Doubt, Figure, Findings, Sample, Sink, Stretch, is_gap,
    is_late, write_twin,
};

/// A smaller rise, in MB/s, starves nobody.
const LEAST_RISE: f64 = 100.0;
/// The places of a plan for bursts' series. A percentage is refused where there is no second one.
const BANDWIDTH: usize = 0;
const UTILIZATION: usize = 1;
/// The least seconds of a short turn, and the most such turns in an interval.
const SHORT_TURN: f64 = 0.00019;
const MAX_TURNS: f64 = 4.0;
/// The records of context switches are taken in after this many seconds, before their ring is full.
const TASKS_SECONDS: f64 = 0.016;
/// How many processes a burst lists, and the part of its time that each must have run for.
const MAX_TASKS: usize = 4;
const LEAST_TASK: f64 = 0.1;

/// The level above which traffic is a burst.
#[derive(Clone, Copy, PartialEq)]
pub enum Threshold {
    /// What stands out from the usual level.
    Unusual,
    Rate(f64),
    Percent(f64),
}

pub struct Bursts<'a> {
    threshold: Threshold,
    detector: Detector,
    /// Where the SoC has a filter.
    tracer: Option<Tracer>,
    /// The last rate that was counted, and whether it was above the user's threshold.
    last: (f64, Option<bool>),
    /// The last interval that the detector has had, and its end on the detector's clock.
    now: (Stretch, f64),
    /// Those of the burst under way, if one is.
    caveats: Option<Caveats>,
    /// Reads and writes, where the machine has them.
    sides: [Option<Side>; 2],
    cpus: &'a [String],
    /// Until when the tasks have been followed, on the boot clock.
    followed: f64,
    /// What has ended, and the sink has yet to get.
    ended: Option<Burst>,
    gap: Option<Stretch>,
}

/// One direction's series, its last rate, and its megabytes in the burst under way.
#[derive(Default)]
struct Side {
    place: usize,
    rate: f64,
    amount: f64,
}

fn bytes(megabytes: f64) -> u64 {
    (megabytes * 1e6).round() as u64
}

impl<'a> Bursts<'a> {
    pub fn new(threshold: Threshold, plan: &'a Plan, turns: Option<&Turns>, seed: u64) -> Self {
        let tracer = |it: &Turns| Tracer::new(&it.scheduler, it.shared.favoured.clone(), seed);
        let side = |metric: String| {
            let mut labels = plan.series.iter().map(|it| &it.label);
            Some(Side {
                place: labels.position(|it| it.metric == metric && it.unit == "MB/s")?,
                ..Side::default()
            })
        };
        Self {
            threshold,
            detector: Detector::new(LEAST_RISE),
            tracer: turns.map(tracer),
            last: (0.0, (threshold != Threshold::Unusual).then_some(false)),
            now: Default::default(),
            caveats: None,
            sides: [DDR_READ.into(), write_twin(DDR_READ)].map(side),
            cpus: plan.tracing.as_ref().map_or(&[], |it| &it.cpus),
            followed: 0.0,
            ended: None,
            gap: None,
        }
    }

    /// Takes in an interval, and its last turn.
    pub fn add(&mut self, sample: &Sample, turns: Option<&Turns>, meter: &mut impl Meter) {
        let (seconds, caveats) = (sample.when.seconds, sample.caveats());
        let nominal = sample.nominal.unwrap_or(seconds);
        // A total that was lent is taken not to have changed meanwhile, if the other was counted.
        let reads = self.sides[0].as_ref().map(|it| sample.figures[it.place]);
        let is_lent = turns.is_some_and(|it| it.lent.is_some())
            && reads.is_some_and(|it| it.is_ok_and(|it| it.was_counted_throughout()));
        let is_usable = |it: &Figure| is_lent || it.was_counted_throughout();
        let counted = |index: usize| sample.figures.get(index)?.ok().filter(is_usable);
        let traffic = counted(BANDWIDTH).filter(|_| !sample.is_short());
        let is_missed = caveats.has(Caveat::Missed) || caveats.has(Caveat::Suspended);
        let is_blind = traffic.is_none() && !is_lent;
        if is_missed || is_gap(seconds, nominal) || is_late(seconds, nominal) && is_blind {
            self.end(turns, meter);
            self.gap = Some(sample.when.clone());
            return;
        }
        // While another user has the counters, nothing is known to have changed.
        if let Some(rate) = traffic.map(|figure| figure.value) {
            let is_above = match self.threshold {
                Threshold::Unusual => None,
                Threshold::Rate(most) => Some(rate > most),
                Threshold::Percent(most) => counted(UTILIZATION)
                    .map(|share| share.value > most)
                    .or(self.last.1),
            };
            self.last = (rate, is_above);
            for side in self.sides.iter_mut().flatten() {
                side.rate = counted(side.place).map_or(side.rate, |it| it.value);
            }
        }
        let length = traffic.map_or(seconds, |figure| figure.seconds);
        self.now = (sample.when.clone(), self.now.1 + length);
        let phase = self.detector.observe(self.last.0, length, self.last.1);
        let end = sample.when.stamp.unwrap_or_default().boottime;
        match phase {
            Phase::Usual => {}
            Phase::Ended(burst) => self.record(burst, turns, meter),
            Phase::Bursting => {
                let caveats = self.caveats.get_or_insert_with(|| {
                    meter.follow_tasks(end - seconds, false);
                    Caveats::NONE
                });
                let cause = match is_lent {
                    true => Caveat::Turns,
                    false => Caveat::Shared,
                };
                *caveats |= sample.figures[BANDWIDTH].map_or(cause.into(), |f| f.caveats);
                *caveats |= Caveats::when(Caveat::Late, is_late(seconds, nominal));
                let sides = self.sides.iter_mut().flatten();
                sides.for_each(|side| side.amount += side.rate * length);
            }
        }
        if end - self.followed >= TASKS_SECONDS {
            self.followed = end;
            meter.follow_tasks(end, self.is_under_way());
        }
        if let Some(turns) = turns {
            self.add_turn(turns, Some(self.is_under_way()));
        }
    }

    /// One that ends an interval comes with whether that `is_bursting`.
    pub fn add_turn(&mut self, turns: &Turns, is_bursting: Option<bool>) {
        if let Some(tracer) = &mut self.tracer {
            tracer.observe(&turns.scheduler, &turns.last, is_bursting);
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.caveats.is_some()
    }

    pub fn choose(&mut self, turns: &Turns) -> Aim {
        let tracer = self.tracer.as_mut();
        tracer.map_or(Aim::Survey, |tracer| tracer.choose(&turns.scheduler))
    }

    /// That of the turn which was last chosen, with so many seconds `left` of its interval.
    pub fn next_length(&self, left: f64) -> f64 {
        match self.tracer.as_ref().is_some_and(Tracer::is_hurried) {
            true => left / (left / SHORT_TURN).floor().clamp(1.0, MAX_TURNS),
            false => left,
        }
        .max(SHORT_TURN)
    }

    /// Closes the burst under way, since what follows is not watched.
    pub fn end(&mut self, turns: Option<&Turns>, meter: &mut impl Meter) {
        if let Some(burst) = self.detector.end() {
            self.record(burst, turns, meter);
        }
    }

    pub fn report(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.ended
            .take()
            .map_or(Ok(()), |burst| sink.burst(&burst))?;
        if self.is_under_way() {
            sink.bursting(&self.now.0)?;
        }
        self.gap.take().map_or(Ok(()), |gap| sink.gap(&gap))
    }

    fn record(&mut self, burst: bursts::Burst, turns: Option<&Turns>, meter: &mut impl Meter) {
        let (master, mut findings) = match (&mut self.tracer, turns) {
            (Some(tracer), Some(turns)) => {
                let verdict = tracer.verdict(&turns.scheduler, burst.seconds);
                findings::of_verdict(verdict, turns.shared)
            }
            _ => (
                None,
                Findings {
                    why: Some(Doubt::NoFilter),
                    ..Findings::default()
                },
            ),
        };
        (findings.lasts, findings.caveats) = (burst.lasts, self.caveats.take().unwrap_or_default());
        let moved =
            |side: &mut Option<Side>| Some(bytes(std::mem::take(&mut side.as_mut()?.amount)));
        [findings.read_bytes, findings.write_bytes] = self.sides.each_mut().map(moved);
        let (now, since) = (&self.now.0, self.now.1 - burst.start - burst.seconds);
        let stamp = now.stamp.map(|stamp| stamp.later_by(-since));
        if findings
            .masters
            .iter()
            .any(|it| self.cpus.contains(&it.name))
        {
            meter.follow_tasks(stamp.unwrap_or_default().boottime, true);
            if let Some(ran) = meter.tasks(MAX_TASKS, LEAST_TASK * burst.seconds) {
                findings::add_tasks(&mut findings, ran, burst.seconds);
            }
        }
        self.ended = Some(Burst {
            when: Stretch {
                end: now.end - since,
                stamp,
                seconds: burst.seconds,
                origin: now.origin.clone(),
            },
            size: BurstSize {
                master,
                peak: burst.peak,
                bytes: bytes(burst.amount),
                excess_bytes: bytes(burst.excess),
            },
            findings,
        });
    }
}

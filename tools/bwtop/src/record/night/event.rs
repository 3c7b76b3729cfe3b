// SPDX-License-Identifier: GPL-2.0

//! An event, with the moments around it.

use std::rc::Rc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::record::line::Placing;
use crate::record::names::{CLOCK, DDR_READ, UTILIZATION};
use crate::record::{
    Burst, BurstSize, Caveat, Caveats, Figure, Findings, Label, Mark, NoValue, Sample, Sink,
    Stretch, Summary, Tally, write_twin,
};

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    #[default]
    Kmsg,
    Threshold,
    Mark,
}

/// All of its times are in seconds from its own moment.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(tag = "kind", rename = "event")]
pub struct Event {
    pub number: u64,
    pub cause: Cause,
    /// The log's line, the threshold or the mark's name.
    pub text: String,
    /// How many more came before its end, and so have no event of their own.
    pub more: u64,
    #[serde(flatten)]
    pub placing: Placing<'static>,
    /// The time before it that was asked for.
    pub before: f64,
    /// The fastest that the DDR clock has run for a while, in MHz.
    pub top_clock: Option<f64>,
    pub bursts: Vec<Passage>,
    /// The start of a burst that had not ended when it was written, and so is not among those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_burst: Option<f64>,
    pub milliseconds: Vec<Level>,
}

/// A burst in an event.
#[derive(Clone, Deserialize, Serialize)]
pub struct Passage {
    /// Its start.
    pub time: f64,
    pub duration: f64,
    #[serde(flatten)]
    pub size: BurstSize,
    #[serde(flatten)]
    pub findings: Findings,
}

/// A figure, in few bytes.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Value {
    Exact(f64),
    /// With its bounds.
    Estimate(f64, f64, Option<f64>),
}

/// One interval. What was not counted throughout it is missing.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Level {
    /// Its end.
    pub time: f64,
    pub duration: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utilization: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<Value>,
    #[serde(default, skip_serializing_if = "Caveats::is_empty")]
    pub caveats: Caveats,
}

impl Value {
    pub fn new(figure: &Figure) -> Self {
        let tenths = |value: f64, round: fn(f64) -> f64| round(value * 10.0) / 10.0;
        let value = tenths(figure.value, f64::round);
        figure.bounds.map_or(Self::Exact(value), |[low, high]| {
            let high = high.is_finite().then(|| tenths(high, f64::ceil));
            Self::Estimate(value, tenths(low, f64::floor), high)
        })
    }

    pub fn figure(self, seconds: f64) -> Figure {
        match self {
            Self::Exact(value) => Figure::exact(value, seconds),
            Self::Estimate(value, low, high) => Figure {
                bounds: Some([low, high.unwrap_or(f64::INFINITY)]),
                ..Figure::exact(value, seconds)
            },
        }
    }
}

impl Level {
    /// The seconds that one is meant to last.
    pub const NOMINAL: f64 = 0.001;

    /// Those of [`Self::values`].
    pub fn labels() -> [Label; 4] {
        [
            Label::new(DDR_READ, "MB/s"),
            Label::new(&write_twin(DDR_READ), "MB/s"),
            Label::new(UTILIZATION, "%"),
            Label::new(CLOCK, "MHz"),
        ]
    }

    pub fn values(&self) -> [Option<Value>; 4] {
        [self.read, self.write, self.utilization, self.clock]
    }
}

impl Event {
    /// Its moment, on the boot clock.
    pub fn boottime(&self) -> f64 {
        self.placing.stamp().unwrap_or_default().boottime
    }

    /// Its moment, on a clock that starts with its first millisecond.
    pub fn when(&self) -> Stretch {
        let first = self.milliseconds.first();
        let end = first.map_or(0.0, |level| level.duration - level.time);
        self.placing.stretch(end, 0.0)
    }

    fn stretch(&self, time: f64, seconds: f64) -> Stretch {
        let own = self.when();
        Stretch {
            end: own.end + time,
            stamp: own.stamp.map(|stamp| stamp.later_by(time)),
            seconds,
            ..own
        }
    }

    pub fn bursts(&self) -> impl Iterator<Item = Burst> {
        self.bursts.iter().cloned().map(|own| {
            let burst = Burst {
                when: self.stretch(own.time + own.duration, own.duration),
                size: own.size,
                findings: own.findings,
            };
            burst.made_printable()
        })
    }

    /// Gives `sink` the milliseconds that began before `until` as a run, with the event as a mark in
    /// it, and then the bursts. Returns that run's summary.
    pub fn replay(&self, until: f64, sink: &mut dyn Sink) -> Result<Summary> {
        let is_there = |index: usize| {
            let mut levels = self.milliseconds.iter();
            levels.any(|level| level.values()[index].is_some())
        };
        let places = Vec::from_iter((0..4).filter(|&index| is_there(index)));
        let mut labels = Vec::from_iter(places.iter().map(|&it| Level::labels()[it].clone()));
        Label::entitle(&mut labels);
        let mut sample = Sample {
            when: self.when(),
            nominal: Some(Level::NOMINAL),
            labels: Rc::new(labels),
            figures: vec![Err(NoValue::NotCounted); places.len()],
        };
        let mut mark = Some(Mark {
            when: self.when(),
            name: self.text.clone(),
        });
        let mut tally = Tally::default();
        for level in (self.milliseconds.iter()).filter(|it| it.time - it.duration < until) {
            sample.when = self.stretch(level.time, level.duration);
            for (figure, &place) in sample.figures.iter_mut().zip(&places) {
                let own = level.values()[place].map(|value| Figure {
                    caveats: level.caveats,
                    ..value.figure(level.duration)
                });
                *figure = own.ok_or(NoValue::NotCounted);
            }
            tally.add(&sample);
            sink.interval(&sample)?;
            if let Some(mark) = mark.take_if(|_| level.time >= 0.0) {
                sink.mark(&mark)?;
            }
        }
        self.bursts().try_for_each(|burst| sink.burst(&burst))?;
        sample.when.seconds = sample.when.end;
        for (index, figure) in sample.figures.iter_mut().enumerate() {
            // Each is a mean over time, as the rate of reads is.
            let whole = tally.whole_run(index, &Level::labels()[0], sample.when.end);
            *figure = whole.ok_or(NoValue::NotCounted).map(|mut figure| {
                figure.caveats = figure.caveats.without(Caveat::CutShort);
                figure
            });
        }
        Ok(tally.summary(sample))
    }
}

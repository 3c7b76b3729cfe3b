// SPDX-License-Identifier: GPL-2.0

//! The lines of a recording. Nothing else spells a field, for writing or for reading.

mod figure;
mod mark;

use std::borrow::Cow;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use self::figure::{FigureLine, Kind};
pub use self::mark::MarkLine;
use super::names::{BANDWIDTH, CAPACITY, UTILIZATION};
use super::{BurstSize, Caveats, Findings, MasterFields, Origin, Stamp, Stretch, Summary};

/// The fields of a [`FigureLine`] as CSV has them. New ones go at the end.
#[rustfmt::skip]
pub const COLUMNS: [&str; 48] = [
    "kind", "time", "metric", "value", "unit", "pmu", "device", "duration", "measured", "estimate",
    "mean", "p99", "max",
    "low", "high", "weight", "adds_up", "suspended", "boottime", "realtime", "host", "machine",
    "bus_bits", "caveats", "basis", "interval", "intervals", "longest_interval", "watched",
    "p99_low", "p99_high", "max_low", "max_high", "lines", "behind",
    "above_50", "above_50_low", "above_50_high", "above_70", "above_70_low", "above_70_high",
    "above_90", "above_90_low", "above_90_high",
    "name", "start", "length", "times",
];
/// How many of them every format has.
pub const OLDEST_COLUMNS: usize = 13;
/// The columns that JSON leaves out where they are false.
pub const FLAGS: [&str; 2] = ["adds_up", "suspended"];
/// A spreadsheet would run a cell that starts with one of these, so it gets an apostrophe.
pub const FORMULA_SIGNS: [char; 4] = ['=', '+', '-', '@'];

pub enum Line {
    Figure(Box<FigureLine<'static>>),
    OfBursts(Box<BurstsLine<'static>>),
    Mark(Box<MarkLine<'static>>),
}

/// When and where a line was recorded. Format 1 does not say.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Placing<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    boottime: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    realtime: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bus_bits: Option<u8>,
}

/// What `bwtop bursts` writes.
#[derive(Deserialize, Serialize)]
pub struct BurstsLine<'a> {
    #[serde(flatten)]
    pub body: Body<'a>,
    #[serde(default)]
    pub unit: Cow<'a, str>,
    pub duration: f64,
    #[serde(flatten)]
    pub placing: Placing<'a>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body<'a> {
    Burst {
        time: f64,
        #[serde(flatten)]
        size: BurstSize,
        #[serde(flatten)]
        findings: Findings,
    },
    Gap {
        time: f64,
    },
    Mark {
        time: f64,
        name: String,
    },
    Summary(MasterFields),
    Run(RunFields<'a>),
}

#[derive(Deserialize, Serialize)]
pub struct RunFields<'a> {
    pub bursts: u64,
    pub mean: Option<f64>,
    pub peak: Option<f64>,
    pub mean_utilization: Option<f64>,
    pub peak_utilization: Option<f64>,
    /// The same four, with their bounds and caveats. Format 2 lacks them.
    #[serde(default)]
    pub figures: Vec<FigureLine<'a>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<FigureLine<'a>>,
    #[serde(default, skip_serializing_if = "Caveats::is_empty")]
    pub caveats: Caveats,
}

/// A line of a comparison, which is no recording.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "change")]
pub struct ChangeLine<'a> {
    pub metric: &'a str,
    pub unit: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pmu: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<&'a str>,
    pub old: Option<f64>,
    pub new: Option<f64>,
    pub change: Option<f64>,
    pub percent: Option<f64>,
    pub within_bounds: Option<bool>,
    pub old_max: Option<f64>,
    pub new_max: Option<f64>,
    #[serde(skip_serializing_if = "Caveats::is_empty")]
    pub caveats: Caveats,
}

/// Text from a file must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

pub fn to_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

impl<'a> Placing<'a> {
    pub fn new(stamp: Option<Stamp>, origin: &'a Origin) -> Self {
        Self {
            boottime: stamp.map(|stamp| to_microseconds(stamp.boottime)),
            realtime: stamp.map(|stamp| to_microseconds(stamp.realtime)),
            host: origin.host.as_deref().map(Cow::from),
            machine: origin.machine.as_deref().map(Cow::from),
            bus_bits: origin.bus_bits,
        }
    }

    pub fn into_owned(self) -> Placing<'static> {
        let owned = |text: Option<Cow<str>>| text.map(|it| it.into_owned().into());
        Placing {
            host: owned(self.host),
            machine: owned(self.machine),
            ..self
        }
    }

    pub fn stamp(&self) -> Option<Stamp> {
        Some(Stamp {
            boottime: self.boottime?,
            realtime: self.realtime?,
        })
    }

    /// The `seconds` up to `end`, if that is the moment of this line.
    pub fn stretch(&self, end: f64, seconds: f64) -> Stretch {
        Stretch {
            end,
            seconds,
            stamp: self.stamp(),
            origin: Rc::new(Origin {
                host: self.host.as_deref().map(printable),
                machine: self.machine.as_deref().map(printable),
                bus_bits: self.bus_bits,
            }),
        }
    }
}

impl<'a> BurstsLine<'a> {
    pub fn new(body: Body<'a>, duration: f64, stamp: Option<Stamp>, origin: &'a Origin) -> Self {
        let (unit, placing) = ("MB/s".into(), Placing::new(stamp, origin));
        Self {
            body,
            unit,
            duration,
            placing,
        }
    }
}

impl<'a> RunFields<'a> {
    pub fn new(summary: &'a Summary, bursts: u64) -> Self {
        let all = FigureLine::all(&summary.total, Some(summary));
        let own = all.filter(|line| line.has_peaks() || line.metric == CAPACITY);
        let figures = Vec::from_iter(own.map(FigureLine::uncounted));
        let find = |metric| figures.iter().find(|line| line.metric == metric);
        Self {
            bursts,
            mean: find(BANDWIDTH).map(|line| line.value),
            peak: find(BANDWIDTH).and_then(|line| line.max),
            mean_utilization: find(UTILIZATION).map(|line| line.value),
            peak_utilization: find(UTILIZATION).and_then(|line| line.max),
            figures,
            phases: FigureLine::of_phases(summary).collect(),
            caveats: summary.total.caveats(),
        }
    }
}

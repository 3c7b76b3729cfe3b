// SPDX-License-Identifier: GPL-2.0

//! The last moments, on the boot clock.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::record::line::to_microseconds;
use crate::record::night::{Event, Level, Passage, Value};
use crate::record::{Burst, Figure, Origin, Sample, Stretch, is_gap};

/// For how many more seconds they are kept, as word of an event may come late.
const SPARE: f64 = 0.2;
/// A clock counts as the fastest once it has held for this many intervals. One alone may be off.
const STEADY: usize = 16;

pub struct Recent {
    seconds: f64,
    /// Where a sample has each of a level's values.
    places: Option<[Option<usize>; 4]>,
    levels: VecDeque<Level>,
    bursts: VecDeque<Burst>,
    /// The start of the burst that is under way.
    open_burst: Option<f64>,
    top_clock: Option<f64>,
    /// The slowest clock of the latest intervals, and how many those are.
    slowest: (f64, usize),
    pub origin: Rc<Origin>,
}

/// A burst as an event at `moment` has it.
pub fn passage(burst: &Burst, moment: f64) -> Option<Passage> {
    Some(Passage {
        time: to_microseconds(burst.when.start_stamp()?.boottime - moment),
        duration: to_microseconds(burst.when.seconds),
        size: burst.size.clone(),
        findings: burst.findings.clone(),
    })
}

impl Recent {
    pub fn new(seconds: f64) -> Self {
        Self {
            seconds: seconds + SPARE,
            places: None,
            levels: VecDeque::new(),
            bursts: VecDeque::new(),
            open_burst: None,
            top_clock: None,
            slowest: (f64::INFINITY, 0),
            origin: Rc::default(),
        }
    }

    pub fn add(&mut self, sample: &Sample, now: f64) {
        let places = self.places.get_or_insert_with(|| {
            Level::labels().map(|own| sample.labels.iter().position(|it| it.metric == own.metric))
        });
        let is_seen = !is_gap(sample.when.seconds, Level::NOMINAL);
        let [read, write, utilization, clock] = places.map(|place| {
            let figure = sample.figures[place?].ok();
            figure.filter(|it| is_seen && it.was_counted_throughout())
        });
        let value = |figure: Option<Figure>| figure.as_ref().map(Value::new);
        // Not after this one is added: it may be a long wait, with an event at its start.
        let oldest = now - sample.when.seconds - self.seconds;
        while self.levels.front().is_some_and(|it| it.time < oldest) {
            self.levels.pop_front();
        }
        let is_old = |it: &Burst| it.when.stamp.is_none_or(|end| end.boottime < oldest);
        while self.bursts.front().is_some_and(is_old) {
            self.bursts.pop_front();
        }
        self.levels.push_back(Level {
            time: now,
            duration: sample.when.seconds,
            read: value(read),
            write: value(write),
            utilization: value(utilization),
            clock: value(clock),
            caveats: sample.caveats(),
        });
        self.origin.clone_from(&sample.when.origin);
        if let Some(clock) = clock {
            self.slowest = (self.slowest.0.min(clock.value), self.slowest.1 + 1);
            if self.slowest.1 == STEADY {
                self.top_clock = Some(self.slowest.0.round().max(self.top_clock.unwrap_or(0.0)));
                self.slowest = (f64::INFINITY, 0);
            }
        }
    }

    pub fn add_bursting(&mut self, when: &Stretch) {
        self.open_burst = self.open_burst.or(when.start_stamp().map(|it| it.boottime));
    }

    pub fn add_burst(&mut self, burst: &Burst) {
        self.open_burst = None;
        self.bursts.push_back(burst.clone());
    }

    /// Gives an event all that has a part between its start and `after` its moment.
    pub fn fill(&self, event: &mut Event, after: f64) {
        let (before, moment) = (event.before, event.boottime());
        let is_within = |start: f64, seconds: f64| start < after && start + seconds > -before;
        let levels = self.levels.iter().map(|level| Level {
            time: to_microseconds(level.time - moment),
            duration: to_microseconds(level.duration),
            ..*level
        });
        let bursts = self.bursts.iter().filter_map(|it| passage(it, moment));
        event.milliseconds =
            Vec::from_iter(levels.filter(|it| is_within(it.time - it.duration, it.duration)));
        event.bursts = Vec::from_iter(bursts.filter(|it| is_within(it.time, it.duration)));
        let open_burst = self.open_burst.map(|start| to_microseconds(start - moment));
        event.open_burst = open_burst.filter(|start| *start < after);
        event.top_clock = self.top_clock;
    }
}

// SPDX-License-Identifier: GPL-2.0

//! Where the tracer looks next, and for how long.

use super::{Case, FOUND, NOISE, Tracer};
use crate::bursts::budget::Need;
use crate::bursts::regulars::Regular;
use crate::{Ids, Lane, Probe, Scheduler};

/// How long the filter stays between bursts, and on one of several masters that are at work.
const REST_SECONDS: f64 = 0.0075;
const ROUND_SECONDS: f64 = 0.0025;
/// A lent total is disturbed for a look that only narrows the bounds once a burst has lasted so long.
const PATIENT_SECONDS: f64 = 0.04;
/// A rise that is this many times the latest ones may use up the budget.
const TALL: f64 = 1.1;

/// What the filter is to do in the next turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    /// It stays as it is, which costs nothing.
    Stay,
    /// The scheduler chooses.
    Survey,
    /// It has this probe.
    At(Probe),
}

impl Tracer {
    /// For the next turn.
    pub fn choose(&mut self, scheduler: &Scheduler) -> Aim {
        self.is_hurried = false;
        let aim = match self.case.take() {
            None => self.rest(scheduler.lanes()),
            Some(mut case) => {
                let probe = self.pursue(&mut case, scheduler.lanes());
                let probe = probe.or_else(|| self.keep_watch(&case, scheduler.lanes()));
                self.case = Some(case);
                probe.map_or(Aim::Stay, Aim::At)
            }
        };
        match aim {
            Aim::At(probe) if self.aimed.0 != Some(probe) => self.aimed.0 = Some(probe),
            Aim::Survey => self.aimed.0 = None,
            _ => return aim,
        }
        self.aimed.1 = self.regulars.now;
        self.budget.spend();
        aim
    }

    /// Whether the turn that was last chosen should be short.
    pub fn is_hurried(&self) -> bool {
        self.is_hurried
    }

    /// Surveys tell who makes the usual traffic. In between, to wait at a likely master catches a
    /// burst that is too short to chase.
    fn rest(&mut self, lanes: &[Lane]) -> Aim {
        let is_eager = self.is_curious && self.budget.allows(Need::Spare);
        if !is_eager && self.regulars.now - self.aimed.1 < REST_SECONDS {
            return Aim::Stay;
        }
        if self.rng.u8(..8) == 0 {
            let mut usual = lanes.iter().zip(self.usual(lanes));
            self.is_curious = usual.any(|(lane, usual)| {
                let is_unknown = usual.unknown >= NOISE * usual.all;
                usual.total > 0.0 && is_unknown && lane.has_counter(0)
            });
        }
        if is_eager || self.aimed.0.is_some() {
            return Aim::Survey;
        }
        let mut likely = self.suspects.clone();
        for (lane, own) in lanes.iter().enumerate() {
            let regulars = self.regulars.recent(lane).map(|it| it.master.ids);
            let hot = self.hunts[lane].narrow(own, &[]);
            likely.extend(regulars.chain(hot).map(|ids| Probe { lane, ids }));
        }
        likely.retain(|it| lanes[it.lane].has_counter(0));
        self.rng.choice(likely).map_or(Aim::Survey, Aim::At)
    }

    /// With the rise explained, its masters have turns in a round.
    fn keep_watch(&self, case: &Case, lanes: &[Lane]) -> Option<Probe> {
        let (now, all) = (self.regulars.now, case.rises.iter().sum::<f64>());
        let is_long = now - case.started > PATIENT_SECONDS;
        let probe = |own: &Regular| Probe {
            lane: own.lane,
            ids: own.master.ids,
        };
        let at_work = self.regulars.all.iter().filter(|own| {
            let is_presumed = || self.regulars.major(own.master, own.lane).is_some();
            own.likely > FOUND * all
                && (is_long || lanes[own.lane].has_counter(0) || !is_presumed())
        });
        let present = at_work
            .clone()
            .map(probe)
            .find(|&it| Some(it) == self.aimed.0);
        let is_due =
            now - self.aimed.1 > ROUND_SECONDS && (is_long || self.budget.allows(Need::Spare));
        let oldest = || at_work.min_by_key(|it| it.looked_at.to_bits()).map(probe);
        present.filter(|_| !is_due).or_else(oldest)
    }

    /// A look for the largest part of the rise that is nobody's yet.
    fn pursue(&mut self, case: &mut Case, lanes: &[Lane]) -> Option<Probe> {
        // Lanes that rose alike would otherwise take the search from each other.
        let weight = |lane: &usize| {
            let factor = if self.hunts[*lane].is_warm() {
                2.0
            } else {
                1.0
            };
            (factor * case.puzzles[*lane].left).to_bits()
        };
        let open = (0..lanes.len()).filter(|&lane| case.puzzles[lane].turns > 0);
        let lane = open.max_by_key(weight)?;
        let (puzzle, hunt) = (case.puzzles[lane], &self.hunts[lane]);
        let familiar = self.regulars.explain(lane, puzzle.left, &case.rises);
        let familiar = familiar.filter(|_| !hunt.is_warm());
        let need = match familiar {
            _ if case.peak > TALL * self.record => Need::Record,
            None if puzzle.turns > 1 => Need::Hunt,
            _ => Need::Edge,
        };
        let is_plain = matches!(familiar, Some((_, 1))) && self.suspects.is_empty();
        let ids = familiar.map(|it| it.0);
        let Some(ids) = ids.or_else(|| self.search(case, &lanes[lane], lane)) else {
            let puzzle = &mut case.puzzles[lane];
            (puzzle.excused, puzzle.turns) = (puzzle.excused + puzzle.left, 0);
            case.has_given_up = true;
            return self.pursue(case, lanes);
        };
        self.is_hurried = !is_plain && self.budget.allows(need);
        Some(Probe { lane, ids })
    }

    /// There is no look left once every ID is clear.
    fn search(&mut self, case: &mut Case, lane: &Lane, index: usize) -> Option<Ids> {
        let (regulars, hunt) = (&self.regulars, &mut self.hunts[index]);
        let (puzzle, gain) = (&mut case.puzzles[index], &self.gains[index]);
        let (left, is_new) = (puzzle.left, puzzle.turns == 1);
        // No look can be weighed until one at every ID has counted, and a delay can spoil any.
        if gain.at(0.0).is_none() {
            puzzle.is_calibrated = true;
            return Some(Ids::ANY);
        }
        let mut calibrate = |is_needed: bool| {
            let is_first = is_needed && !std::mem::replace(&mut puzzle.is_calibrated, true);
            is_first.then_some(Ids::ANY)
        };
        let avoided = Vec::from_iter(regulars.recent(index).map(|it| it.master.reach));
        if let Some(ids) = hunt
            .is_warm()
            .then(|| hunt.narrow(lane, &avoided))
            .flatten()
        {
            return Some(ids);
        }
        let is_open = |ids: Ids| match regulars.of(index).find(|it| it.master.ids == ids) {
            Some(own) => own.may_have(left),
            None => !hunt.is_clear(ids),
        };
        let suspects = self.suspects.iter().filter(|it| it.lane == index);
        let guess = is_new.then(|| regulars.guess(index, left, &case.rises));
        // One that rose as far some time ago, and one that is at work in another lane.
        let alike = regulars.of(index).filter(|it| it.is_like(left));
        let likely = alike
            .chain(regulars.absent_from(index))
            .map(|it| it.master.ids);
        let guess = guess.flatten().into_iter();
        let mut first = guess.chain(suspects.map(|it| it.ids)).chain(likely);
        // A master whose bytes fill few of their cycles seems to have a small part.
        let has_found = regulars
            .of(index)
            .any(|it| it.now.low > 0.0 && it.looked_at == regulars.now);
        let other = regulars.of(index).find(|it| it.may_have(left));
        let first = first.find(|&ids| is_open(ids));
        first
            .or_else(|| calibrate(has_found && !gain.is_fresh(regulars.now)))
            .or_else(|| hunt.narrow(lane, &avoided))
            .or_else(|| hunt.named(lane, Ids::ANY, &avoided))
            .or(other.map(|it| it.master.ids))
            .or_else(|| calibrate(lane.has_counter(0)))
            .or_else(|| hunt.nameless(lane, Ids::ANY, &avoided))
    }
}

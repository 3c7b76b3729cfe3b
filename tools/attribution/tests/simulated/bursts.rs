// SPDX-License-Identifier: GPL-2.0

//! Bursts, and who is blamed for them.

use std::ops::Range;

use attribution::Ids;
use attribution::bursts::{Burst, Detector, Phase, Tracer, Verdict};
use fastrand::Rng;

use crate::bus::*;

const PHASES: u64 = 50;

/// The bursts in `seconds` and their verdicts. `limit` is the user's threshold, in MB/s.
pub fn verdicts(
    flows: &[Flow],
    seconds: f64,
    limit: Option<f64>,
    seed: u64,
) -> Vec<(Burst, Verdict)> {
    verdicts_but_for(0.0..0.0, flows, seconds, limit, seed)
}

/// The turns that end in the time `blind` have no looks, as when a delay has cut those short.
fn verdicts_but_for(
    blind: Range<f64>,
    flows: &[Flow],
    seconds: f64,
    limit: Option<f64>,
    seed: u64,
) -> Vec<(Burst, Verdict)> {
    let mut bus = Bus::new(flows.into(), seed);
    let mut tracer = Tracer::new(&bus.scheduler, Vec::new(), seed);
    let (mut detector, mut bursts) = (Detector::new(100.0), Vec::new());
    while bus.now < seconds {
        let (mut quarters, mut rate) = (4, 0.0);
        let turn = loop {
            let aim = tracer.choose(&bus.scheduler);
            let own = if tracer.is_hurried() { 1 } else { quarters };
            let mut turn = bus.turn(0.00025 * f64::from(own), aim);
            turn.looks.retain(|_| !blind.contains(&bus.now));
            rate += turn.totals.iter().sum::<f64>() * 4e-6 * f64::from(own);
            quarters -= own;
            match quarters {
                0 => break turn,
                _ => tracer.observe(&bus.scheduler, &turn, None),
            }
        };
        let phase = detector.observe(rate, 0.001, limit.map(|limit| rate > limit));
        if let Phase::Ended(burst) = phase {
            bursts.push((burst, tracer.verdict(&bus.scheduler, burst.seconds)));
        }
        let is_bursting = matches!(phase, Phase::Bursting);
        tracer.observe(&bus.scheduler, &turn, Some(is_bursting));
    }
    let last = detector.end();
    bursts.extend(last.map(|it| (it, tracer.verdict(&bus.scheduler, it.seconds))));
    bursts
}

/// The bursts that ended within `seconds`, each with the master that it was put down to.
fn trace(flows: &[Flow], seconds: f64, seed: u64) -> Vec<(Burst, Option<Ids>)> {
    let all = verdicts(flows, seconds, None, seed).into_iter();
    all.filter(|(burst, _)| !burst.lasts)
        .map(|(burst, verdict)| (burst, verdict.master.map(|master| master.ids)))
        .collect()
}

/// Of the bursts after `from`, the part that has a master. That master must be the one of
/// `bursting` that moved the most in it.
#[track_caller]
fn attributed(bursting: &[Flow], bursts: &[(Burst, Option<Ids>)], from: f64) -> f64 {
    for (burst, master) in bursts {
        let moved = |flow: &&Flow| {
            (flow.rates[0] + flow.rates[1]) * flow.on(burst.start, burst.start + burst.seconds)
        };
        let most = bursting
            .iter()
            .max_by(|a, b| moved(a).total_cmp(&moved(b)))
            .unwrap();
        let is_right = |ids: Ids| {
            bursting
                .iter()
                .any(|flow| ids.contains(one(flow.id)) && moved(&flow) >= 0.7 * moved(&most))
        };
        assert!(
            master.is_none_or(is_right),
            "{burst:?} is not by {master:x?}"
        );
    }
    let late = bursts.iter().filter(|(burst, _)| burst.start >= from);
    late.clone().filter(|(_, master)| master.is_some()).count() as f64 / late.count() as f64
}

pub fn display() -> Flow {
    Flow::steady(LCDIF, [3000.0, 0.0])
}

#[test]
fn one_burst_of_20_ms_is_put_down_to_its_master_whichever_that_is() {
    for (ids, seed) in masters()
        .into_iter()
        .filter(|&ids| ids != one(LCDIF))
        .zip(0..)
    {
        for (rates, fill) in [
            ([8000.0, 0.0], 1.0),
            ([0.0, 1500.0], 1.0),
            ([2000.0, 0.0], 0.25),
        ] {
            let start = 0.1 + Rng::with_seed(seed).f64();
            let flow = Flow {
                fill,
                ..Flow::frames(ids.id(), rates, 0.02, 100.0).from(start)
            };
            let [(burst, master)] = trace(&[display(), flow], 1.3, seed)[..] else {
                panic!("not one burst")
            };
            let rate = (rates[0] + rates[1]) / fill;
            assert_eq!(master, Some(ids), "{rates:?}");
            assert!((burst.start - start).abs() <= 0.001 && (burst.seconds - 0.02).abs() <= 0.0011);
            assert!((burst.peak - 3000.0 - rate).abs() < 1.0);
            assert!((burst.excess / (rate * 0.02) - 1.0).abs() < 0.05);
        }
    }
}

#[test]
fn a_burst_is_traced_whichever_of_its_looks_are_lost() {
    for usual in [&[][..], &[display()]] {
        for rates in [[4000.0, 0.0], [0.0, 4000.0]] {
            let flows = [usual, &[Flow::frames(NPU, rates, 0.05, 100.0).from(0.1)]].concat();
            for seed in 0..10 {
                let start = 0.1 + 0.0005 * seed as f64;
                let bursts = verdicts_but_for(start..start + 0.003, &flows, 0.2, None, seed);
                let master = bursts[0].1.master.map(|it| it.ids);
                assert_eq!(master, Some(one(NPU)), "{rates:?}, lost from {start}");
            }
        }
    }
}

#[test]
fn a_burst_from_an_id_with_no_name_is_traced_too() {
    let flow = Flow::frames(0x1a3, [8000.0, 0.0], 0.025, 100.0).from(0.5);
    assert_eq!(trace(&[display(), flow], 1.0, 1)[0].1, Some(one(0x1a3)));
}

#[test]
fn short_bursts_are_traced_beside_a_master_that_moves_more() {
    for seed in 0..PHASES {
        let npu =
            Flow::frames(NPU, [8000.0, 0.0], 0.003, 0.035).in_any_phase(&mut Rng::with_seed(!seed));
        let bursts = trace(&[display(), npu], 2.0, seed);
        assert!((55..=58).contains(&bursts.len()), "{}", bursts.len());
        let part = attributed(&[npu], &bursts, 0.5);
        assert!(part >= 0.95, "{part} with seed {seed}");
    }
}

#[test]
fn two_bursting_masters_each_get_their_own() {
    for (seed, rate) in (0..PHASES).zip([6000.0, 4000.0].into_iter().cycle()) {
        let mut rng = Rng::with_seed(!seed);
        let two = [(NPU, 6000.0, 0.003, 0.035), (GPU, rate, 0.004, 0.047)].map(
            |(id, rate, length, period)| {
                Flow::frames(id, [rate, 0.0], length, period).in_any_phase(&mut rng)
            },
        );
        let bursts = trace(&[display(), two[0], two[1]], 2.0, seed);
        let part = attributed(&two, &bursts, 0.5);
        assert!(part >= 0.6, "{part} with seed {seed}");
        for id in [NPU, GPU] {
            let own = bursts
                .iter()
                .filter(|burst| burst.1 == Some(one(id)))
                .count();
            assert!(own >= 15, "{own} for {id:#x} with seed {seed}");
        }
    }
}

#[test]
fn no_burst_of_the_scene_is_put_down_to_the_wrong_master() {
    for seed in 0..PHASES {
        let flows = scene(&mut Rng::with_seed(!seed));
        let part = attributed(&flows[1..], &trace(&flows, 2.0, seed), 0.5);
        assert!(part >= 0.25, "{part} with seed {seed}");
    }
}

#[test]
fn a_burst_of_two_equal_masters_is_not_attributed() {
    let two = [NPU, GPU].map(|id| Flow::frames(id, [4000.0, 0.0], 0.02, 0.1).from(0.2));
    let bursts = trace(&[display(), two[0], two[1]], 1.0, 1);
    assert!(bursts.len() == 8 && bursts.iter().all(|burst| burst.1.is_none()));
}

#[test]
fn steady_traffic_has_no_burst_even_if_it_pauses_between_frames() {
    let frames = Flow::frames(LCDIF, [540.0, 0.0], 0.0153, 1.0 / 60.0);
    for flow in [display(), frames] {
        assert!(verdicts(&[cpu(), flow], 3.0, None, 1).is_empty());
    }
}

fn cpu() -> Flow {
    Flow::steady(A53, [300.0, 150.0])
}

#[test]
fn a_long_burst_is_reported_with_its_master_and_its_excess() {
    for (length, seed) in [0.8, 2.0, 8.0, 100.0].into_iter().cycle().zip(0..24) {
        let start = 0.05 + Rng::with_seed(!seed).f64();
        // One that is less than the usual traffic, and one from a master that has some of that.
        let (id, rate) = [(NPU, 8000.0), (NPU, 2000.0), (A53, 8000.0)][seed as usize % 3];
        let flow = Flow::once(id, [rate, 0.0], start, length);
        for limit in [None, Some(5000.0)] {
            let bursts = verdicts(&[cpu(), display(), flow], 9.5, limit, seed);
            let [(burst, verdict)] = &bursts[..] else {
                panic!("{bursts:?} for {flow:?}")
            };
            assert_eq!(
                verdict.master.map(|master| master.ids),
                Some(one(id)),
                "{flow:?}"
            );
            assert!(
                (burst.excess / (rate * flow.on(0.0, 9.5)) - 1.0).abs() < 0.01,
                "{burst:?}"
            );
            assert_eq!(burst.lasts, length > 9.5);
        }
    }
}

#[test]
fn a_rise_that_lasts_becomes_the_usual_level_unless_the_user_set_the_threshold() {
    let flows = [
        cpu(),
        display().from(0.5),
        Flow::once(NPU, [8000.0, 0.0], 10.6, 0.02),
    ];
    let [(step, first), (burst, second)] = &verdicts(&flows, 12.0, None, 1)[..] else {
        panic!("not two bursts")
    };
    assert!(step.lasts && (step.seconds - 10.0).abs() < 0.002);
    assert!(!burst.lasts && (burst.excess / 160.0 - 1.0).abs() < 0.01);
    let masters = [first, second].map(|verdict| verdict.master.unwrap().ids);
    assert_eq!(masters, [LCDIF, NPU].map(one));
    let [(step, _)] = verdicts(&flows, 12.0, Some(2000.0), 1)[..] else {
        panic!("not one burst")
    };
    assert!(step.lasts && (step.excess / (3000.0 * 11.5 + 160.0) - 1.0).abs() < 0.01);
}

#[test]
fn frames_that_start_late_and_are_mostly_on_become_the_usual_level() {
    for (period, pause, settled) in [
        (1.0 / 60.0, 0.0025, 2.0),
        (0.02, 0.001, 2.0),
        (0.1, 0.015, 5.0),
        (1.0, 0.15, 12.0),
    ] {
        let frames = Flow::frames(LCDIF, [3000.0, 0.0], period - pause, period).from(0.5);
        let npu = Flow::once(NPU, [8000.0, 0.0], 13.0, 0.01);
        let mut bursts = verdicts(&[frames, npu], 14.0, None, 1);
        bursts.retain(|(burst, _)| burst.start > settled);
        assert!(
            matches!(bursts[..], [(burst, _)] if (burst.start - 13.0).abs() < 0.002),
            "{} bursts at a period of {period}",
            bursts.len()
        );
    }
}

#[test]
fn a_rise_that_lasts_through_gaps_in_the_turns_becomes_the_usual_level() {
    let mut detector = Detector::new(100.0);
    for second in 0..15 {
        for _ in 0..1000 {
            detector.observe(if second == 0 { 450.0 } else { 3000.0 }, 0.001, None);
        }
        detector.end();
    }
    assert_eq!(detector.usual(), 3000.0);
}

#[test]
fn the_usual_level_falls_again_when_a_lasting_rise_ends() {
    let flows = [
        cpu(),
        Flow::once(GPU, [8000.0, 0.0], 0.5, 11.0),
        Flow::once(NPU, [2000.0, 0.0], 12.5, 0.02),
    ];
    let [(burst, master)] = trace(&flows, 13.0, 1)[..] else {
        panic!("not one burst")
    };
    assert!(master == Some(one(NPU)) && (burst.excess / 40.0 - 1.0).abs() < 0.05);
}

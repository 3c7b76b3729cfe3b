// SPDX-License-Identifier: GPL-2.0

//! Properties of the kernel's own accounting source, over random histories.
//!
//! A failure prints the smallest history that shows it. `PROPTEST_RNG_SEED` chooses other ones.

#[path = "../../../drivers/perf/rust_pmu"]
#[expect(dead_code, reason = "some of it serves only the kernel's side")]
#[rustfmt::skip]
mod kernel {
    pub mod accounting {
        pub mod device;
        pub mod hardware;
        pub mod ledger;
        pub mod plan;
    }
}
mod mock;
mod world;

use std::collections::HashSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{contextualize_config, RngSeed};

use accounting::device::News;
use accounting::hardware::Lane;
use kernel::accounting;
use mock::{Setup, COUNTERS};
use world::{Request, Step, World};

fn requests() -> impl Strategy<Value = Vec<Request>> {
    let setup = (0..5u8, 0..3u8).prop_map(|(event, filter)| Setup { event, filter });
    let group = proptest::option::weighted(0.2, 0..2u64);
    vec(
        (setup, group, prop_oneof![Just(Lane::Main), Just(Lane::Ext)]),
        1..10,
    )
}

/// Histories in which the device always answers, or may not.
fn history(faults: bool) -> impl Strategy<Value = Vec<Step>> {
    let events = || vec(0..64usize, 0..6);
    let step = prop_oneof![
        6 => (events(), events()).prop_map(|(off, on)| Step::Batch(off, on)),
        6 => (1..1_000_000u32).prop_map(Step::Traffic),
        3 => (0..64usize).prop_map(Step::Read),
        1 => Just(Step::Interrupt),
        1 => Just(Step::Poll),
        1 => any::<bool>().prop_map(|keep_registers| Step::ToggleSleep { keep_registers }),
        2 => Just(if faults { Step::ToggleDead } else { Step::Poll }),
    ];
    vec(step, 0..60)
}

/// Whether a set of requests can all count at once, worked out without placing them.
fn fits(requests: &[Request]) -> bool {
    let bookings: HashSet<_> = requests
        .iter()
        .map(|(s, group, _)| (s.event, s.filter, group))
        .collect();
    let filters: HashSet<_> = bookings
        .iter()
        .map(|b| b.1)
        .filter(|&filter| filter != 0)
        .collect();
    let cycles = bookings.iter().filter(|b| b.0 == 0).count();
    filters.len() <= 1 && cycles <= 1 && bookings.len() - cycles < COUNTERS
}

/// Leaves the device awake, answering and in use.
fn recover(world: &mut World) {
    world.mock.peek().dead = false;
    if world.mock.peek().asleep {
        world.step(&Step::ToggleSleep {
            keep_registers: false,
        });
    }
    world.step(&Step::Poll);
}

proptest! {
    #![proptest_config(contextualize_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }))]

    #[test]
    fn a_count_is_the_traffic_that_passed_while_it_was_scheduled(
        requests in requests(), history in history(false),
    ) {
        let mut world = World::new(&requests);
        for step in &history {
            world.step(step);
            for event in world.events.iter().filter(|event| !event.scheduled) {
                prop_assert_eq!(event.count.get(), event.owed);
            }
        }
        for index in 0..requests.len() {
            world.step(&Step::Read(index));
            prop_assert_eq!(world.events[index].count.get(), world.events[index].owed);
        }
        prop_assert!(!world.ledger.take_news().has(News::UNRESPONSIVE));
    }

    #[test]
    fn a_group_is_placed_if_and_only_if_it_fits_whatever_came_before(
        requests in requests(), history in history(false),
    ) {
        let mut world = World::new(&requests);
        world.run(&history);
        world.step(&Step::Batch(world.scheduled(), (0..requests.len()).collect()));
        prop_assert_eq!(world.scheduled().len() == requests.len(), fits(&requests));
    }

    #[test]
    fn taking_events_off_and_putting_them_back_touches_no_register(
        requests in requests(), history in history(false),
    ) {
        let mut world = World::new(&requests);
        world.run(&history);
        let (before, scheduled) = (world.mock.peek().accesses, world.scheduled());
        let reversed = scheduled.iter().rev().copied().collect();
        world.step(&Step::Batch(scheduled.clone(), reversed));
        prop_assert_eq!(world.scheduled(), scheduled);
        prop_assert_eq!(world.mock.peek().accesses, before);
    }

    #[test]
    fn an_event_that_is_put_back_keeps_its_counter_whoever_came_first(
        requests in requests(), history in history(false), order in vec(0..64usize, 0..8),
    ) {
        let mut world = World::new(&requests);
        world.run(&history);
        recover(&mut world);
        let (before, scheduled) = (world.mock.peek().programs, world.scheduled());
        world.step(&Step::Batch(scheduled.clone(), order));
        let after = world.mock.peek().programs;
        for event in world.scheduled().into_iter().filter(|event| scheduled.contains(event)) {
            let program = Some(requests[event].0);
            prop_assert!((0..COUNTERS).any(|i| before[i] == program && after[i] == program));
        }
    }

    #[test]
    fn the_hardware_is_idle_after_the_last_event(requests in requests(), history in history(true)) {
        let mut world = World::new(&requests);
        world.run(&history);
        recover(&mut world);
        world.clear();
        prop_assert_eq!(world.mock.peek().programs, [None; COUNTERS]);
        prop_assert!(!world.mock.peek().gate);
    }

    #[test]
    fn a_failing_device_never_adds_counts_and_is_exact_again_once_it_is_back(
        requests in requests(), history in history(true),
    ) {
        let mut world = World::new(&requests);
        world.run(&history);
        recover(&mut world);
        let shortfalls = |world: &mut World| -> Vec<u64> {
            (0..requests.len()).for_each(|index| world.step(&Step::Read(index)));
            let shortfall = |event: &world::Event| event.owed.checked_sub(event.count.get());
            world.events.iter().map(|event| shortfall(event).expect("counted too much")).collect()
        };
        let before = shortfalls(&mut world);
        world.step(&Step::Traffic(1000));
        prop_assert_eq!(shortfalls(&mut world), before);
    }

    #[test]
    fn an_outage_is_reported_once(requests in requests(), history in history(false)) {
        let mut world = World::new(&requests);
        world.run(&[Step::ToggleDead, Step::Interrupt]);
        prop_assert!(world.ledger.take_news().has(News::UNRESPONSIVE));
        for step in history.iter().filter(|step| !matches!(step, Step::ToggleSleep { .. })) {
            world.step(step);
            prop_assert!(!world.ledger.has_news());
        }
    }
}

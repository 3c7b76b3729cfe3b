// SPDX-License-Identifier: GPL-2.0

//! Users of one PMU do not disturb each other.

use support::klog;
use support::perf::Attr;
use support::ring::Ring;

use crate::cases::Cases;
use crate::check::{Setting, assert_near, await_gap_between_ticks, sleep_ms};
use crate::rig::Rig;

pub fn add(cases: &mut Cases) {
    add!(cases, Each:
        reading_in_a_tight_loop_loses_nothing,
        another_user_coming_and_going_costs_nothing,
        events_that_do_not_fit_take_turns_with_honest_times,
        a_pinned_event_keeps_its_counter_while_others_take_turns,
        a_throttled_software_leader_does_no_harm,
    );
}

/// Event 0's count and the traffic offered, with `disturb` running under a steady flow.
fn count_during(rig: &Rig, disturb: impl Fn(&support::perf::Event)) -> (u64, u64) {
    let event = rig.open(0);
    let before = rig.tally(0);
    let flow = rig.flow();
    disturb(&event);
    rig.model().stop(flow);
    (event.count(), (rig.tally(0) - before).offered)
}

fn reading_in_a_tight_loop_loses_nothing(rig: &Rig) {
    let (count, offered) = count_during(rig, |event| {
        let counts: Vec<_> = (0..100).map(|_| event.count()).collect();
        assert!(counts.is_sorted() && counts[0] < counts[99], "{counts:?}");
    });
    if rig.is_ddr() && rig.c_fails("it clears the counter after each read") {
        assert!(
            count < offered && count > offered / 2,
            "{count} of {offered}"
        );
    } else {
        assert_eq!(count, offered);
    }
}

fn another_user_coming_and_going_costs_nothing(rig: &Rig) {
    let (count, offered) = count_during(rig, |_| {
        for _ in 0..3 {
            let other = rig.open(1);
            other.disable();
            other.enable();
            assert!(other.count() > 0);
        }
    });
    if rig.c_fails("it stops every counter meanwhile") {
        assert!(
            count < offered && count > offered / 2,
            "{count} of {offered}"
        );
    } else {
        assert_eq!(count, offered);
    }
}

fn events_that_do_not_fit_take_turns_with_honest_times(rig: &Rig) {
    let numbers = 0..=rig.capacity();
    rig.flow();
    let (start, before) = (rig.model().now(), numbers.clone().map(|n| rig.tally(n)));
    let before: Vec<_> = before.collect();
    let events: Vec<_> = numbers.map(|n| rig.open(n)).collect();
    sleep_ms(120);

    for (n, event) in events.iter().enumerate() {
        let reading = event.read();
        assert!(
            0 < reading.running && reading.running < reading.enabled,
            "{reading:?}"
        );
        let nanoseconds = (rig.model().now() - start).as_nanos() as f64;
        let rate = (rig.tally(n) - before[n]).offered as f64 / nanoseconds;
        assert_near(reading.value as f64 / reading.running as f64, rate, 3.0);
    }
}

fn a_pinned_event_keeps_its_counter_while_others_take_turns(rig: &Rig) {
    let pinned = rig.attr(0).pinned().open().unwrap();
    let others: Vec<_> = (1..=rig.capacity()).map(|n| rig.open(n)).collect();
    let before = rig.tally(0);
    let flow = rig.flow();
    sleep_ms(50);
    rig.model().stop(flow);

    assert!(others.iter().all(|other| other.count() > 0));
    let (reading, passed) = (pinned.read(), rig.tally(0) - before);
    assert_eq!(reading.running, reading.enabled);
    if !rig.is_ddr() && rig.c_fails("it stops every counter at each turn") {
        assert!(passed.frozen > 0);
        assert_eq!(reading.value, passed.visible());
    } else {
        assert_eq!(reading.value, passed.offered);
    }
}

fn a_throttled_software_leader_does_no_harm(rig: &Rig) {
    let _one_sample_a_tick = Setting::new("/proc/sys/kernel/perf_event_max_sample_rate", 1);
    let log = klog::expect_warnings(|| {
        let clock = Attr::cpu_clock(rig.pmu.cpu()).sampling(10_000);
        let leader = clock.disabled().open().unwrap();
        let ring = Ring::of(&leader);
        let member = rig.attr(0).open_in(&leader).unwrap();
        leader.enable();
        for _ in 0..3 {
            sleep_ms(5);
        }
        // A tick ends the throttling for some microseconds.
        await_gap_between_ticks();
        assert!(ring.throttles() > 0, "the group was never throttled");
        drop(member);
    });
    // Without that, only the event that samples is throttled, and the C driver's never stops.
    let whole_group = !rig.lacks("the throttling of whole groups", (6, 16));
    if whole_group && !rig.is_ddr() && rig.c_fails("it warns when it is stopped twice") {
        assert!(
            log.contains("WARNING:") && log.contains("hisi_pcie_pmu_stop"),
            "{log}"
        );
    } else {
        assert!(!log.lines().any(klog::is_warning), "{log}");
    }

    let next = rig.open(0);
    let expected = rig.inject();
    if whole_group && rig.is_ddr() && rig.c_fails("it counts 0 until it is reloaded") {
        assert_eq!(next.count(), 0);
    } else {
        assert_eq!(next.count(), expected);
    }
}

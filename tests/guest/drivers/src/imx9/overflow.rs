// SPDX-License-Identifier: GPL-2.0

//! Counts past 2^31.

use std::time::Duration;

use support::{Driver, cpu};
use traffic::Interrupt;
use traffic::ddr::Source;
use traffic::imx9::{Switch, overflow, reg, set_switches};

use super::{MEBIBYTE, TOP};
use crate::cases::Cases;
use crate::check::{assert_near, await_gap_between_ticks, rested_log, sleep_ms};
use crate::rig::Rig;

pub fn add(cases: &mut Cases) {
    add!(cases, All:
        a_count_goes_on_with_no_interrupt,
        a_counter_that_an_earlier_kernel_left_running_does_no_harm,
    );
    if cases.machine.driver == Driver::C {
        add!(cases, Default: c_counts_past_two_overflows_in_each_position_of_the_switches);
        return;
    }
    add!(cases, All:
        an_overflow_costs_only_what_passes_until_its_interrupt,
        closing_the_event_that_overflowed_frees_the_others,
        closing_the_last_event_ends_its_overflow,
    );
    add!(cases, Default: an_overflow_that_comes_back_at_once_causes_no_storm);
}

fn c_counts_past_two_overflows_in_each_position_of_the_switches(rig: &Rig) {
    let (model, bytes) = (rig.ddr(), rig.beat_bytes() * (5 << 30));
    for switch in [None].into_iter().chain(Switch::ALL.map(Some)) {
        set_switches(model, switch.as_slice());
        model.lose_power();
        let event = rig.pmu.open(&rig.beats_of(1));
        model.inject(Source::read(2), MEBIBYTE);
        let (stats, tally) = (model.stats(), rig.bytes_read());
        model.inject(Source::read(1), bytes);
        let visible = (rig.bytes_read() - tally).visible();
        let stats = model.stats() - stats;
        assert_eq!((stats.overflows, stats.strays), (2, 0), "{switch:?}");
        // What passes while an interrupt is served is lost.
        assert_near(visible as f64, bytes as f64, 0.001);
        let lost = visible - event.count() * rig.beat_bytes();
        let most = match switch {
            // The first freezes what is in no tally. The second has C empty a running counter.
            Some(Switch::OverflowFreezesOne | Switch::LineDropsLate) => bytes / 100_000,
            _ => 0,
        };
        assert!(lost <= most, "{switch:?}: {lost} bytes");
    }
}

/// The traffic is at the bus's peak.
fn a_count_goes_on_with_no_interrupt(rig: &Rig) {
    rig.model().set_interrupt(Interrupt::Lost);
    let (event, before) = (rig.pmu.open(&rig.beats_of(1)), rig.model().stats());
    let beats = 5 << 30;
    rig.ddr().inject(Source::read(1), rig.beat_bytes() * beats);
    let reading = event.read();
    assert_eq!(reading.running, reading.enabled);
    if rig.c_fails("the count ends at its first overflow") {
        assert_eq!(reading.value, TOP);
    } else {
        assert_eq!((rig.model().stats() - before).overflows, 0);
        let lost = beats - reading.value;
        assert!(lost < beats / 1_000_000, "{lost}");
    }
}

fn a_counter_that_an_earlier_kernel_left_running_does_no_harm(rig: &Rig) {
    rig.unload();
    rig.model().poke(reg::pmlca(9), reg::CE | (15 << 16));
    rig.model().poke(reg::pmc(9), TOP - 4);
    rig.load();
    // Under C, the interrupt's CPU is lost until this one stops the counter.
    cpu::pin_to(rig.other_cpu());
    let _event = rig.pmu.open("cycles");
    let before = rig.model().stats();
    rig.read_steadily();
    if rig.c_fails("it takes an endless interrupt") {
        while (rig.model().stats() - before).time.as_millis() < 20 {}
        rig.model().poke(reg::pmlca(9), reg::FC);
        assert!((rig.model().stats() - before).overflows > 100);
    } else {
        sleep_ms(20);
        assert_eq!((rig.model().stats() - before).overflows, 0);
    }
}

fn an_overflow_costs_only_what_passes_until_its_interrupt(rig: &Rig) {
    let [beats, other] = [rig.beats(), "ddrc_pm_0"].map(|it| rig.pmu.open(it));
    // Under lockdep, a tick holds the interrupt up for as long as 7 MiB take to pass.
    await_gap_between_ticks();
    let (before, stats) = (rig.bytes_read(), rig.model().stats());
    // The poll leaves a counter that is this near to the interrupt.
    let added = TOP - 100_000;
    rig.model().poke(reg::pmc(4), added);
    rig.ddr().inject(Source::read(1), 64 * MEBIBYTE);
    assert_eq!((rig.model().stats() - stats).overflows, 1);

    let bytes = rig.bytes_read() - before;
    assert!(bytes.frozen < MEBIBYTE, "{bytes:?}");
    assert!(other.count().abs_diff(rig.references_in(bytes.visible())) <= 4);
    // A burst may not all fit below the top, and a freeze of one counter is in no tally.
    let most = match rig.has(Switch::OverflowFreezesOne) {
        true => MEBIBYTE,
        false => 64,
    };
    let lost = bytes.visible() - (beats.count() - added) * rig.beat_bytes();
    assert!(lost <= most, "{lost}");
}

fn closing_the_event_that_overflowed_frees_the_others(rig: &Rig) {
    let (guilty, other) = (rig.open(0), rig.pmu.open(rig.beats()));
    rig.model()
        .set_interrupt(Interrupt::Late(Duration::from_secs(10)));
    let added = rig.overflow();
    guilty.disable();
    rig.read_from_two();
    assert_eq!(guilty.count(), added);
    assert_eq!(other.count() * rig.beat_bytes(), 3 * MEBIBYTE);
}

fn closing_the_last_event_ends_its_overflow(rig: &Rig) {
    let event = rig.pmu.open(rig.beats());
    rig.model().set_interrupt(Interrupt::Lost);
    let added = overflow(rig.ddr(), 4);
    event.disable();
    sleep_ms(1);
    assert!(rig.model().is_idle());
    assert_eq!(event.count(), added);
}

/// The driver knows nothing of this counter, so its handler does not clear it.
fn an_overflow_that_comes_back_at_once_causes_no_storm(rig: &Rig) {
    let mut log = rested_log();
    let (event, irq) = (rig.open(0), rig.irq());
    let taken = irq.taken();
    rig.model().poke(reg::pmlca(9), reg::CE);
    overflow(rig.ddr(), 9);
    sleep_ms(1500);
    assert_eq!(irq.taken() - taken, 1);
    assert_eq!(log.count("device does not respond"), 1);
    let expected = rig.overflow_and_interrupt() + rig.inject();
    assert_eq!(event.count(), expected);
}

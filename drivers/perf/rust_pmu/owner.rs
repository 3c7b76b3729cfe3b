// SPDX-License-Identifier: GPL-2.0

//! Keeps a PMU's events and interrupt together on one online CPU, its owner.
//!
//! The core's migration stops running events for a while, and turns disabled ones on. So the owner
//! changes only when it goes offline.

use kernel::{
    cpu::nr_cpu_ids,
    prelude::*,
    sync::atomic::Relaxed, //
};

use crate::{
    accounting::hardware::Hardware,
    pmu::{
        Pmu,
        NO_OWNER, //
    },
    sys::{
        c,
        raw_device, //
    },
};

/// If `old` is the owner, hands the PMU to another CPU, on the device's node if possible.
///
/// # Safety
///
/// Hotplug must be locked. `old` must be [`NO_OWNER`], or a CPU that is about to go offline. If
/// the PMU has events, it must not have been unregistered.
pub(crate) unsafe fn replace<H: Hardware>(pmu: &Pmu<H>, old: u32) {
    if old != pmu.owner.load(Relaxed) {
        return;
    }
    // SAFETY: The device is valid.
    let heir = unsafe { c::rust_pmu_pick_heir(raw_device(&pmu.dev), old) };
    if heir >= nr_cpu_ids() {
        return;
    }
    // Only efficiency depends on this: any CPU may handle the interrupt.
    // SAFETY: `heir` is a CPU, and the IRQ core checks the number.
    if unsafe { c::rust_pmu_irq_move(pmu.irq, heir) } != 0 {
        dev_warn!(pmu.dev, "cannot move the interrupt to CPU {}\n", heir);
    }
    let has_events = pmu.locked(|state| {
        pmu.owner.store(heir, Relaxed);
        !state.events.is_empty()
    });
    if has_events && old != NO_OWNER {
        // SAFETY: A PMU that has events has been registered. The caller promises that it still is,
        // and keeps both CPUs online. The heir is never `old`.
        unsafe { pmu.raw.migrate(old, heir) };
    }
}

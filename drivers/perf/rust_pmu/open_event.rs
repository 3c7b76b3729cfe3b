// SPDX-License-Identifier: GPL-2.0

//! An event's life on its PMU, from opening to closing.

use core::ptr;

use kernel::{
    cpu::CpuId,
    prelude::*,
    sync::atomic::Relaxed, //
};

use crate::{
    accounting::{
        event::PerfEvent,
        hardware::Hardware, //
    },
    event::Event,
    pmu::{
        Pmu,
        State, //
    },
    sys::{
        c,
        event::{
            NewEvent,
            RawEvent, //
        },
    },
    validation::validate,
    watchdog, //
};

/// An event together with its PMU.
///
/// # Invariants
///
/// `event` is in the list of `pmu`.
pub(crate) struct OpenEvent<'a, H: Hardware> {
    pmu: &'a Pmu<H>,
    event: &'a Event<H::Setup>,
}

/// Stable, since the core schedules events with interrupts off.
#[inline]
pub(crate) fn this_cpu() -> u32 {
    CpuId::current().as_u32()
}

impl<H: Hardware> OpenEvent<'_, H> {
    /// Checks a new event, and puts it in the PMU's list.
    ///
    /// # Safety
    ///
    /// `new` must have `pmu` as its PMU, and its `event_init` must return this result.
    #[inline]
    pub(crate) unsafe fn open(pmu: &Pmu<H>, new: NewEvent) -> Result {
        let hw = validate(pmu, &new)?;
        // SAFETY: The event is accepted below, before the list shows it to anyone. The core then
        // calls `destroy`, which drops the result, on every path before it frees the event.
        let event = unsafe { Event::new(new.address(), hw) }?;
        // Hotplug misses an event that gets the old owner here, and that the core installs after the
        // migration. That one never runs.
        let is_first = pmu.locked(|state| {
            let private = ptr::from_ref(&*event).cast();
            // SAFETY: Nothing fails from here on, and `destroy` gets an event that is in the list.
            unsafe { new.accept(pmu.owner.load(Relaxed), private, Self::destroy) };
            let is_first = state.events.is_empty();
            state.events.push_back(event);
            is_first
        });
        if is_first {
            watchdog::start(pmu);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// [`Self::open`] must have accepted `raw`, which must not be closed while the result is used.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: *mut c::perf_event) -> Self {
        // SAFETY: `open` gave the event an `Event` of a `Pmu<H>`, which outlives its events.
        // INVARIANT: It also put that in the PMU's list, where it stays until `destroy`.
        unsafe {
            let raw = RawEvent::from_raw(raw);
            Self {
                pmu: Pmu::from_raw(raw.pmu()),
                event: &*raw.private().cast(),
            }
        }
    }

    /// Finds the event a counter, if there is room.
    #[inline]
    pub(crate) fn add(&self) -> bool {
        self.in_batch(|state| state.ledger.add(self.event.hw(), this_cpu()))
    }

    #[inline]
    pub(crate) fn del(&self) {
        self.in_batch(|state| state.ledger.del(self.event, this_cpu()));
    }

    /// Runs on the reader's CPU, so it can come in the middle of the owner's batch. A read that
    /// has interrupted another callback keeps the last count.
    #[inline]
    pub(crate) fn read(&self) {
        self.pmu
            .locked_unless_nested(|state| state.ledger.read(self.event));
    }

    /// Runs `work` under the lock, with the event at the front of the list, where a commit looks.
    #[inline]
    fn in_batch<T>(&self, work: impl FnOnce(&mut State<H>) -> T) -> T {
        self.pmu.locked(|state| {
            if !self.event.hw().is_in_batch() {
                // SAFETY: By the type invariants, the event is in this list.
                if let Some(event) = unsafe { state.events.remove(self.event) } {
                    state.events.push_front(event);
                }
            }
            work(state)
        })
    }

    /// # Safety
    ///
    /// Only the core may call this, as the last use of an event that [`Self::open`] accepted.
    unsafe extern "C" fn destroy(raw: *mut c::perf_event) {
        // SAFETY: This is the event's `destroy`, and `event` is not used once it has been dropped.
        let Self { pmu, event } = unsafe {
            RawEvent::from_raw(raw).retire();
            Self::from_raw(raw)
        };
        // SAFETY: By the type invariants, the event is in this list.
        let event = pmu.locked(|state| unsafe { state.events.remove(event) });
        // Memory cannot be freed under a raw lock.
        drop(event);
    }
}

// SPDX-License-Identifier: GPL-2.0

//! Our side of an event.

use kernel::{
    list::{
        impl_list_arc_safe,
        impl_list_item,
        ListArc,
        ListLinks, //
    },
    prelude::*, //
};

use crate::{
    accounting::{
        event::{
            HwEvent,
            PerfEvent, //
        },
        plan::Constraint, //
    },
    sys::event::RawEvent, //
};

/// Our side of a `struct perf_event`, which points here with its `pmu_private`.
///
/// # Invariants
///
/// `raw` is valid: the event's `destroy` callback frees this before the core frees that.
#[pin_data]
pub(crate) struct Event<S> {
    #[pin]
    links: ListLinks,
    raw: *const RawEvent,
    hw: HwEvent<S>,
}

impl_list_arc_safe! {
    impl{S} ListArcSafe<0> for Event<S> { untracked; }
}

impl_list_item! {
    impl{S} ListItem<0> for Event<S> { using ListLinks { self.links }; }
}

// SAFETY: A `struct perf_event` belongs to no thread, and the rest is `Send` if `S` is.
unsafe impl<S: Send> Send for Event<S> {}

// SAFETY: `raw` and the constraint never change. `add_count` is called, and the cells of `hw` are
// touched, only under the lock of the event's own PMU.
unsafe impl<S: Sync> Sync for Event<S> {}

impl<S: Copy> Event<S> {
    /// # Safety
    ///
    /// `raw` must be valid from the first count until the result is dropped.
    #[inline]
    pub(crate) unsafe fn new(raw: *const RawEvent, hw: HwEvent<S>) -> Result<ListArc<Self>> {
        // INVARIANT: The caller promises that `raw` lasts.
        let event = try_pin_init!(Self {
            links <- ListLinks::new(),
            raw,
            hw,
        });
        ListArc::pin_init(event, GFP_KERNEL)
    }

    pub(crate) fn constraint(&self) -> &Constraint<S> {
        &self.hw.constraint
    }
}

impl<S> PerfEvent<S> for Event<S> {
    #[inline]
    fn hw(&self) -> &HwEvent<S> {
        &self.hw
    }

    #[inline]
    fn add_count(&self, counts: u64) {
        // SAFETY: By the type invariants, `raw` is valid.
        unsafe { &*self.raw }.add_count(counts);
    }
}

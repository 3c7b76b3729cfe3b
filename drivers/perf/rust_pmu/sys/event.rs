// SPDX-License-Identifier: GPL-2.0

//! `struct perf_event`.

use core::{
    iter,
    ptr, //
};

use kernel::{
    prelude::*,
    types::Opaque, //
};

use super::c;

/// The `destroy` callback of an event.
pub(crate) type Destroy = unsafe extern "C" fn(*mut c::perf_event);

/// An event of any PMU.
///
/// # Invariants
///
/// It is valid. Unless it has been revoked, which makes its `pmu` null, that PMU's `event_init` has
/// accepted it and its `destroy` has not ended.
#[repr(transparent)]
pub(crate) struct RawEvent(Opaque<c::perf_event>);

impl RawEvent {
    /// # Safety
    ///
    /// `raw` must meet the invariants for all of `'a`.
    #[inline]
    pub(crate) unsafe fn from_raw<'a>(raw: *mut c::perf_event) -> &'a Self {
        // SAFETY: `Self` is a transparent wrapper, and the caller promises the rest.
        unsafe { &*raw.cast() }
    }

    #[inline]
    pub(crate) fn pmu(&self) -> *mut c::pmu {
        // SAFETY: The core changes `pmu` only before `event_init` and after `destroy`.
        unsafe { (*self.0.get()).pmu }
    }

    /// What [`NewEvent::accept`] was given, if the event is ours.
    #[inline]
    pub(crate) fn private(&self) -> *const c_void {
        // SAFETY: The event is valid, and PMUs set this in `event_init`.
        unsafe { (*self.0.get()).pmu_private }
    }

    /// Adds to the count that the user reads.
    #[inline]
    pub(crate) fn add_count(&self, counts: u64) {
        // SAFETY: The event is valid, and the helper's addition is atomic.
        unsafe { c::rust_pmu_count_add(self.0.get(), counts) }
    }

    /// Waits for readers that hold no lock, and keeps the core from calling `destroy` again.
    ///
    /// # Safety
    ///
    /// Only the event's `destroy` may call this.
    #[inline]
    pub(crate) unsafe fn retire(&self) {
        // SAFETY: `destroy` may sleep, and the core does not touch the member while that runs.
        unsafe {
            // Linux 6.12.24 to 6.12.30 and 6.14.3 call it twice for an event that they refuse.
            (*self.0.get()).destroy = None;
            c::rust_pmu_end_remote_reads(self.0.get());
        }
    }
}

/// An event of the group that a [`NewEvent`] joins.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a>(&'a RawEvent);

impl<'a> Member<'a> {
    #[inline]
    pub(crate) fn event(self) -> &'a RawEvent {
        self.0
    }

    #[inline]
    pub(crate) fn is_software(self) -> bool {
        // SAFETY: The `NewEvent` has its group's mutex held, under which `event_caps` changes.
        unsafe { (*self.0 .0.get()).event_caps & c::RUST_PMU_EV_CAP_SOFTWARE != 0 }
    }
}

/// An event that is being opened.
///
/// # Invariants
///
/// Its `event_init` is running, so nothing else can reach it. Unless it leads its group, the
/// opener holds the leader's file and the core holds the mutex of the leader's context.
pub(crate) struct NewEvent(*mut c::perf_event);

impl NewEvent {
    /// # Safety
    ///
    /// `raw` must be the argument of an `event_init` that outlasts the result.
    #[inline]
    pub(crate) unsafe fn new(raw: *mut c::perf_event) -> Self {
        // INVARIANT: The core calls `event_init` so, for a PMU that is not a software one.
        Self(raw)
    }

    #[inline]
    fn get(&self) -> &c::perf_event {
        // SAFETY: By the type invariants only `accept` writes to the event, and that takes `self`.
        unsafe { &*self.0 }
    }

    /// The PMU that is being asked, which need not be the one that the user wants.
    #[inline]
    pub(crate) fn pmu(&self) -> *mut c::pmu {
        self.get().pmu
    }

    /// Whether the user wants this PMU.
    #[inline]
    pub(crate) fn has_pmus_type(&self) -> bool {
        // SAFETY: The PMU is alive during `event_init`, and its type was set at registration.
        i64::from(self.get().attr.type_) == i64::from(unsafe { (*self.pmu()).type_ })
    }

    /// Whether it counts on a CPU, and neither samples nor follows a task.
    #[inline]
    pub(crate) fn only_counts(&self) -> bool {
        let event = self.get();
        // SAFETY: Every member of the union is a `u64`.
        let period = unsafe { event.attr.__bindgen_anon_1.sample_period };
        period == 0 && event.attach_state & c::PERF_ATTACH_TASK == 0 && event.cpu >= 0
    }

    /// `config`, `config1` and `config2`, unless a later word is set.
    #[inline]
    pub(crate) fn config(&self) -> Option<[u64; 3]> {
        let attr = &self.get().attr;
        // SAFETY: The helper only reads the event, and every member of the unions is a `u64`.
        unsafe {
            (!c::rust_pmu_has_later_config(self.0)).then_some([
                attr.config,
                attr.__bindgen_anon_3.config1,
                attr.__bindgen_anon_4.config2,
            ])
        }
    }

    /// A number that no other event has.
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.get().id
    }

    #[inline]
    pub(crate) fn is_leader(&self) -> bool {
        ptr::eq(self.get().group_leader, self.0)
    }

    #[inline]
    pub(crate) fn is_in_pinned_group(&self) -> bool {
        // SAFETY: The leader is this event, or else the mutex that guards its `attr` is held.
        unsafe { (*self.get().group_leader).attr.pinned() != 0 }
    }

    /// The events that are in its group already.
    #[inline]
    pub(crate) fn members(&self) -> impl Iterator<Item = Member<'_>> {
        let leader = self.get().group_leader;
        let first = (!self.is_leader()).then_some(leader);
        iter::successors(first, move |&member| {
            // SAFETY: `member` is in the leader's group, whose mutex is held.
            let next = unsafe { c::rust_pmu_next_member(leader, member) };
            (!next.is_null()).then_some(next)
        })
        // SAFETY: Under that mutex no member can leave the group, be revoked or be freed.
        .map(|member| Member(unsafe { RawEvent::from_raw(member) }))
    }

    /// Where the event will be once it has been accepted.
    #[inline]
    pub(crate) fn address(&self) -> *const RawEvent {
        self.0.cast()
    }

    /// Binds the event to `cpu`, or to its leader's if that is of the same PMU.
    ///
    /// # Safety
    ///
    /// `event_init` must then succeed, and `destroy` must be sound to call once for the event.
    #[inline]
    pub(crate) unsafe fn accept(self, cpu: u32, private: *const c_void, destroy: Destroy) {
        let leader = self.get().group_leader;
        // SAFETY: Nothing else can reach the event. A leader other than itself is under a mutex
        // that keeps it from migrating, and guards what the helper changes.
        unsafe {
            let follows = !self.is_leader() && (*leader).pmu == self.pmu();
            if !self.is_leader() && !follows {
                c::rust_pmu_remind_leader(self.0);
            }
            (*self.0).cpu = if follows { (*leader).cpu } else { cpu as c_int };
            (*self.0).pmu_private = private.cast_mut();
            (*self.0).destroy = Some(destroy);
            c::rust_pmu_allow_remote_reads(self.0);
        }
    }
}

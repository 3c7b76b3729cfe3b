// SPDX-License-Identifier: GPL-2.0

//! `struct pmu`.

use kernel::{
    device::Device,
    error::to_result,
    prelude::*,
    types::Opaque, //
};

use super::{
    c,
    raw_device, //
};

/// A `struct pmu`, which is all zeros until it is registered.
#[repr(transparent)]
pub(crate) struct RawPmu(Opaque<c::pmu>);

impl RawPmu {
    pub(crate) fn new() -> Self {
        Self(Opaque::zeroed())
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut c::pmu {
        self.0.get()
    }

    /// Makes `pmu` known to perf.
    ///
    /// # Safety
    ///
    /// This may be called once, and the callbacks of `pmu` must be sound to call for `self`. If it
    /// succeeds, `self`, `name` and all that `pmu` points to must stay in place until
    /// [`Self::unregister`] has returned.
    pub(crate) unsafe fn register(&self, pmu: c::pmu, name: &CStr, parent: &Device) -> Result {
        // SAFETY: Nothing uses the structure yet, and the caller promises all that the core asks.
        to_result(unsafe {
            self.as_ptr().write(pmu);
            c::rust_pmu_register(self.as_ptr(), name.as_char_ptr(), raw_device(parent))
        })
    }

    /// Returns once the core has finished with the PMU, which may have to wait for its users.
    ///
    /// # Safety
    ///
    /// The PMU must be registered, with no `event_unmapped`, which could make this fail. No
    /// [`Self::migrate`] may be under way.
    pub(crate) unsafe fn unregister(&self) {
        // SAFETY: The caller promises this. The core may still migrate a PMU with a scope, but
        // under `pmus_lock`, with which it also unlists the PMU.
        unsafe { c::rust_pmu_unregister(self.as_ptr()) }
    }

    /// Moves the events of one CPU to another.
    ///
    /// # Safety
    ///
    /// The PMU must be registered. The CPUs must differ and be online, with hotplug locked.
    pub(crate) unsafe fn migrate(&self, from: u32, to: u32) {
        // SAFETY: The caller promises this.
        unsafe { c::rust_pmu_migrate(self.as_ptr(), from, to) }
    }
}

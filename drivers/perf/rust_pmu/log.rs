// SPDX-License-Identifier: GPL-2.0

//! What a PMU tells the kernel's log.

use kernel::{
    device::Device,
    prelude::*, //
};

use crate::{
    accounting::{
        device::Warnings,
        hardware::Refusal, //
    },
    sys::{
        c,
        raw_device, //
    },
};

/// Not for perf's callbacks, which may run under the runqueue's lock or in an NMI.
#[inline(never)]
pub(crate) fn warn(dev: &Device, warnings: Warnings) {
    if warnings.has(Warnings::COUNTS_LOST) {
        dev_warn!(dev, "a counter overflowed: counts were lost\n");
    }
    if warnings.has(Warnings::INTERRUPT_MISSED) {
        dev_warn!(dev, "overflow interrupt missed\n");
    }
    if warnings.has(Warnings::UNRESPONSIVE) {
        dev_err!(dev, "device does not respond\n");
    }
}

/// Tells the debug log why an event gets `EINVAL`.
#[cold]
pub(crate) fn refuse(dev: &Device, Refusal(why): Refusal) -> Error {
    let len = c_int::try_from(why.len()).unwrap_or(0);
    // SAFETY: The device is valid, and no more than `len` bytes of `why` are read.
    unsafe { c::rust_pmu_log_refusal(raw_device(dev), why.as_ptr(), len) };
    EINVAL
}

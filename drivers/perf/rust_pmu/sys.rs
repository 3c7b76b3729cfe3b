// SPDX-License-Identifier: GPL-2.0

//! What the kernel crate lacks.

use core::mem::offset_of;

use kernel::{
    device::Device,
    prelude::*, //
};

pub(crate) mod event;
pub(crate) mod lock;
pub(crate) mod pmu;
pub(crate) mod shared;
pub(crate) mod work;

/// Bindings for the perf core, of which [`kernel::bindings`] has only names, and for `helpers.h`.
#[allow(
    clippy::all,
    clippy::cast_lossless,
    clippy::ptr_as_ptr,
    clippy::ref_as_ptr,
    clippy::undocumented_unsafe_blocks,
    dead_code,
    improper_ctypes,
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals,
    unreachable_pub,
    unsafe_op_in_unsafe_fn
)]
pub(crate) mod c {
    use kernel::{
        bindings::{
            attribute,
            attribute_group,
            device,
            device_attribute,
            lock_class_key,
            module,
            pci_dev, //
        },
        ffi, //
    };

    include!(env!("RUST_PMU_BINDINGS"));
}

/// The C side of a device.
pub(crate) fn raw_device(dev: &Device) -> *mut kernel::bindings::device {
    // CAST: `Device` is a transparent wrapper of `Opaque<bindings::device>`.
    core::ptr::from_ref(dev).cast_mut().cast()
}

/// Checks that bindgen, which uses Clang, laid perf's structures out as the C compiler did.
pub(crate) fn check_layout() -> Result {
    let ours = [
        size_of::<c::pmu>(),
        offset_of!(c::pmu, read),
        size_of::<c::perf_event>(),
        offset_of!(c::perf_event, attr) + offset_of!(c::perf_event_attr, __bindgen_anon_4),
        offset_of!(c::perf_event, cpu),
        offset_of!(c::perf_event, destroy),
    ];
    // SAFETY: `rust_pmu_layout` is constant.
    if ours != unsafe { c::rust_pmu_layout } {
        pr_err!("bindgen and the C compiler disagree on the layout of perf's structures\n");
        return Err(ENOEXEC);
    }
    Ok(())
}

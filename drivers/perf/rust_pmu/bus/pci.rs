// SPDX-License-Identifier: GPL-2.0

//! PMUs that are PCI functions.

use core::ptr;

use kernel::{
    bindings,
    device::Bound,
    pci::{
        self,
        Device, //
    },
    prelude::*, //
};

use super::sleep::WithSleep;
use crate::{
    sys::c,
    Description,
    Hardware, //
};

mod adapter;

/// The driver of a PCI PMU. Declare its module with [`crate::module_pci_pmu!`].
///
/// The function is enabled before [`Self::probe`], and its one MSI goes to
/// [`Hardware::interrupt`].
pub trait Driver: 'static {
    /// The counters. They may borrow from the device for as long as it is bound.
    type Hardware<'bound>: Hardware + 'bound;

    /// The functions to bind to.
    const ID_TABLE: pci::IdTable<()>;

    /// Maps the registers and describes the PMU.
    ///
    /// The driver must never allocate interrupt vectors for `dev`: freeing them frees the PMU's.
    fn probe<'bound>(dev: &'bound Device<Bound>) -> Result<Description<Self::Hardware<'bound>>>;
}

/// Declares a module whose `type` is a [`Driver`]. The keys are those of `module!`.
#[macro_export]
macro_rules! module_pci_pmu {
    ($($keys:tt)*) => {
        ::kernel::module_driver!(<T>, $crate::pci::Ops<T>, { $($keys)* });
    };
}

/// The BDF of the root port above function `bdf`, if the domain of `dev` has both. May sleep.
pub fn root_port_of(dev: &Device, bdf: u16) -> Option<u16> {
    // SAFETY: `dev` is a valid PCI device.
    u16::try_from(unsafe { c::rust_pmu_root_port(raw_pci_device(dev), bdf) }).ok()
}

fn raw_pci_device(dev: &Device) -> *mut bindings::pci_dev {
    // CAST: `Device` is a transparent wrapper of `Opaque<bindings::pci_dev>`.
    ptr::from_ref(dev).cast_mut().cast()
}

#[doc(hidden)]
pub type Ops<T> = WithSleep<pci::Adapter<adapter::Adapter<T>>>;

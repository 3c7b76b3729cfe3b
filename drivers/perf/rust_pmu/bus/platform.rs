// SPDX-License-Identifier: GPL-2.0

//! PMUs that the device tree describes.

use kernel::{
    device::Bound,
    of,
    platform::{
        self,
        Device, //
    },
    prelude::*, //
};

use super::sleep::WithSleep;
use crate::{
    Description,
    Hardware, //
};

mod adapter;

/// The driver of a platform PMU. Declare its module with [`crate::module_platform_pmu!`].
///
/// The node's clocks are on from before [`Self::probe`] until the PMU is gone, and its first
/// interrupt goes to [`Hardware::interrupt`].
pub trait Driver: 'static {
    /// The data of each entry in [`Self::OF_ID_TABLE`].
    type IdInfo: 'static;

    /// The counters. They may borrow from the device for as long as it is bound.
    type Hardware<'bound>: Hardware + 'bound;

    /// The compatible strings to bind to.
    const OF_ID_TABLE: of::IdTable<Self::IdInfo>;

    /// Maps the registers and describes the PMU.
    fn probe<'bound>(
        dev: &'bound Device<Bound>,
        info: &'bound Self::IdInfo,
    ) -> Result<Description<Self::Hardware<'bound>>>;
}

/// Declares a module whose `type` is a [`Driver`]. The keys are those of `module!`.
#[macro_export]
macro_rules! module_platform_pmu {
    ($($keys:tt)*) => {
        ::kernel::module_driver!(<T>, $crate::platform::Ops<T>, { $($keys)* });
    };
}

#[doc(hidden)]
pub type Ops<T> = WithSleep<platform::Adapter<adapter::Adapter<T>>>;

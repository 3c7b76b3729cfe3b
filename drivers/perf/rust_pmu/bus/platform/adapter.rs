// SPDX-License-Identifier: GPL-2.0

//! Probing. This is private because whoever could call `probe` could leak its result.

use core::marker::PhantomData;

use kernel::{
    device::{
        Bound,
        Core, //
    },
    of,
    platform::{
        self,
        Device, //
    },
    prelude::*, //
};

use super::Driver;
use crate::{
    bus::sleep::Sleep,
    registration::Registration,
    Hardware, //
};

/// Makes a platform driver of a [`Driver`].
pub struct Adapter<T>(PhantomData<T>);

/// The data of a bound device.
pub struct Data<'bound, H: Hardware>(Registration<'bound, H>);

impl<'bound, H: Hardware + 'bound> Sleep for Data<'bound, H> {
    fn suspend(&self) {
        self.0.suspend();
    }

    fn resume(&self) {
        self.0.resume();
    }
}

impl<T: Driver> Adapter<T> {
    /// # Safety
    ///
    /// The result must be dropped before `dev` is unbound, not leaked.
    unsafe fn bind<'bound>(
        dev: &'bound Device<Bound>,
        info: Option<&'bound T::IdInfo>,
    ) -> Result<Data<'bound, T::Hardware<'bound>>> {
        // There is no match data if `driver_override` forced the driver on a stranger.
        let info = info.ok_or(ENODEV)?;
        // The interrupt can defer the probe, so it comes before the driver takes a name.
        let irq = dev.irq_by_index(0)?;
        enable_clocks(dev.as_ref())?;
        let description = T::probe(dev, info)?;
        // SAFETY: The caller promises not to leak the result.
        Ok(Data(unsafe {
            Registration::new(dev.as_ref(), description, irq)
        }?))
    }
}

impl<T: Driver> platform::Driver for Adapter<T> {
    type IdInfo = T::IdInfo;
    type Data<'bound> = Data<'bound, T::Hardware<'bound>>;

    const OF_ID_TABLE: Option<of::IdTable<T::IdInfo>> = Some(T::OF_ID_TABLE);

    fn probe<'bound>(
        dev: &'bound Device<Core<'_>>,
        info: Option<&'bound T::IdInfo>,
    ) -> impl PinInit<Self::Data<'bound>, Error> + 'bound {
        // SAFETY: Other crates cannot name this type, so only the bus calls this. The result
        // becomes the device's data, which the driver core drops on unbinding.
        unsafe { Self::bind(dev, info) }
    }
}

/// Turns on every clock of the device until its data has been dropped.
///
/// [`kernel::clk::Clk`] can only get clocks by name.
#[cfg(CONFIG_HAVE_CLK)]
fn enable_clocks(dev: &kernel::device::Device<Bound>) -> Result {
    let mut clocks = core::ptr::null_mut();
    // SAFETY: The device is bound, and `clocks` is writable.
    kernel::error::to_result(unsafe {
        kernel::bindings::devm_clk_bulk_get_all_enabled(crate::sys::raw_device(dev), &mut clocks)
    })
}

#[cfg(not(CONFIG_HAVE_CLK))]
fn enable_clocks(_dev: &kernel::device::Device<Bound>) -> Result {
    Ok(())
}

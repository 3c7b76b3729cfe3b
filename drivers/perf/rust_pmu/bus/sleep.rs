// SPDX-License-Identifier: GPL-2.0

//! Adds system sleep and shutdown, which the kernel crate lacks, to a bus's driver registration.

use core::{
    marker::PhantomData,
    mem::offset_of, //
};

use kernel::{
    bindings,
    device::{
        CoreInternal,
        Device, //
    },
    driver::{
        DriverLayout,
        RegistrationOps, //
    },
    prelude::*,
    types::Opaque, //
};

use crate::sys::c;

/// The data of a bound device that follows system sleep.
pub trait Sleep {
    /// The device is about to lose power, perhaps.
    fn suspend(&self);

    /// It has power again.
    fn resume(&self);
}

/// A bus's C driver. Each has its own `shutdown`, and ignores that of `device_driver`.
///
/// # Safety
///
/// A `Device` must have its `struct device` at `DEVICE_OFFSET`.
pub unsafe trait BusDriver {
    /// The bus's C device.
    type Device;

    /// Where that has its `struct device`.
    const DEVICE_OFFSET: usize;

    /// Has `shutdown` called for each device before a reboot, a power-off or a kexec.
    fn set_shutdown(&mut self, shutdown: unsafe extern "C" fn(*mut Self::Device));
}

macro_rules! impl_bus_driver {
    ($driver:ty, $device:ty) => {
        // SAFETY: The offset is that of the member.
        unsafe impl BusDriver for $driver {
            type Device = $device;

            const DEVICE_OFFSET: usize = offset_of!($device, dev);

            fn set_shutdown(&mut self, shutdown: unsafe extern "C" fn(*mut $device)) {
                self.shutdown = Some(shutdown);
            }
        }
    };
}

impl_bus_driver!(bindings::platform_driver, bindings::platform_device);
#[cfg(CONFIG_PCI)]
impl_bus_driver!(bindings::pci_driver, bindings::pci_dev);

/// Registers a driver as the bus adapter `A` does, with `dev_pm_ops` and `shutdown` as well.
pub struct WithSleep<A>(PhantomData<A>);

// SAFETY: Everything is as for `A`.
unsafe impl<A: DriverLayout> DriverLayout for WithSleep<A> {
    type DriverType = A::DriverType;
    type DriverData<'bound> = A::DriverData<'bound>;
    const DEVICE_DRIVER_OFFSET: usize = A::DEVICE_DRIVER_OFFSET;
}

// SAFETY: `register` and `unregister` pair up as those of `A` do, which they call.
unsafe impl<A: RegistrationOps> RegistrationOps for WithSleep<A>
where
    A::DriverType: BusDriver,
    for<'bound> A::DriverData<'bound>: Sleep,
{
    unsafe fn register(
        reg: &Opaque<Self::DriverType>,
        name: &'static CStr,
        module: &'static ThisModule,
    ) -> Result {
        crate::build::check(name)?;
        let ops: &'static bindings::dev_pm_ops = &Self::PM_OPS;
        // SAFETY: `DriverLayout` promises a `device_driver` at this offset, and nothing else uses
        // it before registration. The caller meets the requirements of `A::register`.
        unsafe {
            (*reg.get()).set_shutdown(Self::shutdown::<A::DriverType>);
            let driver: *mut bindings::device_driver =
                reg.get().byte_add(A::DEVICE_DRIVER_OFFSET).cast();
            (*driver).pm = ops;
            // Otherwise a write to `unbind` would hang until every event was closed.
            (*driver).suppress_bind_attrs = !c::RUST_PMU_CORE_REVOKES;
            A::register(reg, name, module)
        }
    }

    unsafe fn unregister(reg: &Opaque<Self::DriverType>) {
        // SAFETY: The caller promises that `register`, and so `A::register`, succeeded.
        unsafe { A::unregister(reg) }
    }
}

impl<A: DriverLayout> WithSleep<A>
where
    for<'bound> A::DriverData<'bound>: Sleep,
{
    const PM_OPS: bindings::dev_pm_ops = bindings::dev_pm_ops {
        suspend: Some(Self::callback::<true>),
        freeze: Some(Self::callback::<true>),
        poweroff: Some(Self::callback::<true>),
        resume: Some(Self::callback::<false>),
        thaw: Some(Self::callback::<false>),
        restore: Some(Self::callback::<false>),
        ..pin_init::zeroed()
    };

    /// Leaves the hardware idle for the next kernel: a suspend that has no resume.
    ///
    /// # Safety
    ///
    /// Only the bus may call this, with a device that is bound to this driver.
    unsafe extern "C" fn shutdown<B: BusDriver>(dev: *mut B::Device) {
        // SAFETY: `BusDriver` promises the offset, and the caller is the driver core's.
        unsafe { Self::callback::<true>(dev.byte_add(B::DEVICE_OFFSET).cast()) };
    }

    /// # Safety
    ///
    /// Only the driver core may call this, with a device that is bound to this driver.
    unsafe extern "C" fn callback<const SUSPEND: bool>(dev: *mut bindings::device) -> c_int {
        // SAFETY: The core holds the device's lock, so its probe has finished and it cannot be
        // unbound. `DriverLayout` promises the type of its data.
        let data = unsafe {
            Device::<CoreInternal<'_>>::from_raw(dev).drvdata_borrow::<A::DriverData<'_>>()
        };
        if SUSPEND {
            data.suspend();
        } else {
            data.resume();
        }
        0
    }
}

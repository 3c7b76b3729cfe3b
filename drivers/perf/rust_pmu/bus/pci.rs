// SPDX-License-Identifier: GPL-2.0

//! PMUs that are PCI functions.

use core::{
    marker::PhantomData,
    ptr, //
};

use kernel::{
    bindings,
    device::{
        Bound,
        Core, //
    },
    error::to_result,
    pci::{
        self,
        Device,
        IrqType,
        IrqTypes,
        IrqVectorRegistration, //
    },
    prelude::*, //
};

use super::sleep::{
    Sleep,
    WithSleep, //
};
use crate::{
    registration::Registration,
    sys::c,
    Description,
    Hardware, //
};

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
pub type Ops<T> = WithSleep<pci::Adapter<Adapter<T>>>;

/// Makes a PCI driver of a [`Driver`].
#[doc(hidden)]
pub struct Adapter<T>(PhantomData<T>);

/// The data of a bound device.
#[doc(hidden)]
pub struct Data<'bound, H: Hardware> {
    /// Uses an interrupt of `_vectors`, so it drops first.
    registration: Registration<'bound, H>,
    _vectors: IrqVectorRegistration<'bound>,
}

impl<'bound, H: Hardware + 'bound> Sleep for Data<'bound, H> {
    fn suspend(&self) {
        self.registration.suspend();
    }

    fn resume(&self) {
        self.registration.resume();
    }
}

impl<T: Driver> Adapter<T> {
    /// # Safety
    ///
    /// The result must be dropped before `dev` is unbound, not leaked.
    unsafe fn bind<'bound>(
        dev: &'bound Device<Core<'_>>,
    ) -> Result<Data<'bound, T::Hardware<'bound>>> {
        // `Device::enable_device_mem` would leave the function enabled after unbinding.
        // SAFETY: The device is valid, and being probed.
        to_result(unsafe { bindings::pcim_enable_device(raw_pci_device(dev)) })?;
        dev.set_master();
        let description = T::probe(dev)?;

        let vectors = dev
            .alloc_irq_vectors(1, 1, IrqTypes::default().with(IrqType::Msi))
            .inspect_err(|_| dev_err!(dev, "cannot allocate an MSI\n"))?;
        // SAFETY: An `IrqRequest` holds only a number, and borrows `vectors` to keep that valid.
        // `vectors` outlives it both in `Data` and if this function fails.
        let irq = unsafe {
            core::mem::transmute::<kernel::irq::IrqRequest<'_>, kernel::irq::IrqRequest<'bound>>(
                vectors.index(0)?.into(),
            )
        };
        Ok(Data {
            // SAFETY: The caller promises not to leak the result.
            registration: unsafe { Registration::new(dev.as_ref(), description, irq) }?,
            _vectors: vectors,
        })
    }
}

impl<T: Driver> pci::Driver for Adapter<T> {
    type IdInfo = ();
    type Data<'bound> = Data<'bound, T::Hardware<'bound>>;

    const ID_TABLE: pci::IdTable<()> = T::ID_TABLE;

    fn probe<'bound>(
        dev: &'bound Device<Core<'_>>,
        _info: Option<&'bound ()>,
    ) -> impl PinInit<Self::Data<'bound>, Error> + 'bound {
        // SAFETY: The result becomes the device's data, which the driver core drops on unbinding.
        unsafe { Self::bind(dev) }
    }
}

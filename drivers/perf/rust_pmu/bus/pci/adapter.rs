// SPDX-License-Identifier: GPL-2.0

//! Probing. This is private because whoever could call `probe` could leak its result.

use core::marker::PhantomData;

use kernel::{
    bindings,
    device::Core,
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

use super::{
    raw_pci_device,
    Driver, //
};
use crate::{
    bus::sleep::Sleep,
    registration::Registration,
    Hardware, //
};

/// Makes a PCI driver of a [`Driver`].
pub struct Adapter<T>(PhantomData<T>);

/// The data of a bound device.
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
        // SAFETY: Other crates cannot name this type, so only the bus calls this. The result
        // becomes the device's data, which the driver core drops on unbinding.
        unsafe { Self::bind(dev) }
    }
}

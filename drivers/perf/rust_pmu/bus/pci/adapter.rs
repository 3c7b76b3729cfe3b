// SPDX-License-Identifier: GPL-2.0

//! Probing. This is private because whoever could call `probe` could leak its result.

use core::marker::PhantomData;

use kernel::{
    bindings,
    device::Core,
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

/// Disables a function when dropped. `pcim_enable_device` would, but it frees the vectors too.
struct Enabled<'bound>(&'bound Device);

impl Drop for Enabled<'_> {
    fn drop(&mut self) {
        // SAFETY: The device is valid, and this undoes the one `enable_device_mem` of `bind`.
        unsafe { bindings::pci_disable_device(raw_pci_device(self.0)) };
    }
}

/// The data of a bound device.
pub struct Data<'bound, H: Hardware> {
    /// Uses an interrupt of `_vectors`, so it drops first.
    registration: Registration<'bound, H>,
    _vectors: IrqVectorRegistration<'bound>,
    _enabled: Enabled<'bound>,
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
        dev.enable_device_mem()?;
        let enabled = Enabled(dev);
        dev.set_master();
        let description = T::probe(dev)?;

        let vectors = dev
            .alloc_irq_vectors(1, 1, IrqTypes::default().with(IrqType::Msi))
            .inspect_err(|_| dev_err!(dev, "cannot allocate an MSI\n"))?;
        // SAFETY: An `IrqRequest` holds only a number, and borrows `vectors` to keep that valid.
        // `vectors` outlives it both in `Data` and if this function fails. Only a second
        // allocation could free the number sooner, which `Driver::probe` forbids.
        let irq = unsafe {
            core::mem::transmute::<kernel::irq::IrqRequest<'_>, kernel::irq::IrqRequest<'bound>>(
                vectors.index(0)?.into(),
            )
        };
        Ok(Data {
            // SAFETY: The caller promises not to leak the result.
            registration: unsafe { Registration::new(dev.as_ref(), description, irq) }?,
            _vectors: vectors,
            _enabled: enabled,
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

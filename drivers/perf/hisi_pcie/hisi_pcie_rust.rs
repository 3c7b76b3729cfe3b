// SPDX-License-Identifier: GPL-2.0

//! The PCIe performance monitor of HiSilicon's Kunpeng servers.
//!
//! Each monitor is a PCI function that watches the root ports of one PCIe core. It has eight
//! slots. A slot has one control and two 64-bit counters that work together: delay and packets, or
//! flux and time. The two are separate events, and it is for user space to divide them.

#![forbid(unsafe_code)]

use kernel::{
    device::Bound,
    io::Io,
    pci,
    prelude::*, //
};
use rust_pmu::{
    Description,
    Name, //
};

mod events;
mod regs;
mod slots;

use events::Ports;
use slots::Slots;

const DEVICE_ID: u32 = 0xa12d;
const BAR: u32 = 2;

kernel::pci_device_table!(
    PCI_TABLE,
    (),
    [(pci::DeviceId::from_id(pci::Vendor::HUAWEI, DEVICE_ID), ())]
);

struct HisiPcie;

impl rust_pmu::pci::Driver for HisiPcie {
    type Hardware<'bound> = Slots<'bound>;

    const ID_TABLE: pci::IdTable<()> = &PCI_TABLE;

    fn probe<'bound>(dev: &'bound pci::Device<Bound>) -> Result<Description<Slots<'bound>>> {
        let bar = dev.iomap_region_sized::<{ regs::SIZE }>(BAR, c"hisi_pcie_rust")?;
        let place = bar.read(regs::INFO);
        let bdf = bar.read(regs::BDF);
        let (first, last) = (u16::from(bdf.min()), u16::from(bdf.max()));

        let mut files = events::files()?;
        let version = bar.read(regs::VERSION).into_raw();
        files.attribute(c"identifier", fmt!("{:#x}", version))?;
        files.attribute(c"bus", fmt!("{:#04x}", first >> 8))?;
        files.attribute(c"bdf_min", fmt!("{:#04x}", first))?;
        files.attribute(c"bdf_max", fmt!("{:#04x}", last))?;

        Ok(Description {
            name: Name::new(fmt!("hisi_pcie{}_core{}", *place.sicl(), *place.core()))?,
            files,
            info: Ports::new(dev, first..=last),
            hardware: Slots::new(bar),
        })
    }
}

rust_pmu::module_pci_pmu! {
    type: HisiPcie,
    name: "hisi_pcie_rust",
    description: "HiSilicon PCIe performance monitor",
    license: "GPL",
}

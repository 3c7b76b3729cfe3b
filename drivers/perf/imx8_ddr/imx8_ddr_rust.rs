// SPDX-License-Identifier: GPL-2.0

//! The DDR performance monitor of NXP's i.MX8 SoCs, and the DRAM block's on the i.MX8DXL.
//!
//! The hardware's limits shape this driver:
//!
//! - There are four 32-bit counters. Counter 0 counts only cycles, and the others count only while
//!   it does.
//! - The only interrupt is the overflow of counter 0, which freezes them all.
//! - On the i.MX8M, one AXI ID filter serves every counter.

#![forbid(unsafe_code)]

use kernel::{
    device::Bound,
    of,
    platform,
    prelude::*, //
};
use rust_pmu::Description;

mod counters;
mod events;
mod regs;
mod soc;

use counters::Counters;
use soc::Soc;

struct Imx8Ddr;

impl rust_pmu::platform::Driver for Imx8Ddr {
    type IdInfo = Soc;
    type Hardware<'bound> = Counters<'bound>;

    const OF_ID_TABLE: of::IdTable<Soc> = soc::TABLE;

    fn probe<'bound>(
        dev: &'bound platform::Device<Bound>,
        soc: &'bound Soc,
    ) -> Result<Description<Counters<'bound>>> {
        let io = dev.io_request_by_index(0).ok_or(ENODEV)?;
        Ok(Description {
            // Not exclusive: the kernel crate fails to release a device-tree node's region, so the
            // next probe would find it busy.
            hardware: Counters::new(io.iomap_sized()?, *soc),
            name: soc.block.numbering().take()?,
            files: events::files(soc)?,
            info: *soc,
        })
    }
}

rust_pmu::module_platform_pmu! {
    type: Imx8Ddr,
    name: "imx8_ddr_rust",
    description: "NXP i.MX8 DDR performance monitor",
    license: "GPL",
}

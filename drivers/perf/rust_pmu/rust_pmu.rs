// SPDX-License-Identifier: GPL-2.0

//! A safe abstraction of the perf core, for uncore PMUs that count.
//!
//! # Examples
//!
//! A whole driver, for a made-up device with one 32-bit counter. With it loaded,
//! `perf stat -a -e monitor/reads/` counts.
//!
//! ```ignore
//! use kernel::{
//!     device::Bound,
//!     io::{mem::IoMem, Io},
//!     of, platform,
//!     prelude::*,
//! };
//! use rust_pmu::{Access, Config, Counter, Description, Files, Hardware, Lane, Name, Refusal, Word};
//!
//! const CONTROL: usize = 0x0; // The event's code, or 0 for none. A write wipes the count.
//! const COUNT: usize = 0x4;
//! const STATUS: usize = 0x8; // Set at each 2^31 counts, and cleared by a read.
//!
//! struct Monitor<'bound>(IoMem<'bound, 0xc>);
//!
//! impl Hardware for Monitor<'_> {
//!     type Info = ();
//!     type Setup = u32;
//!
//!     const COUNTERS: usize = 1;
//!
//!     fn decode(_: &(), config: Config) -> Result<(u32, Lane), Refusal> {
//!         match config.config {
//!             0 => Err(Refusal("there is no event 0")),
//!             code => Ok((code as u32, Lane::Main)),
//!         }
//!     }
//!
//!     fn reset(&mut self) -> Access {
//!         self.0.write32(0, CONTROL);
//!         Ok(())
//!     }
//!
//!     fn start(&mut self, counter: &mut Counter<u32>) -> Access {
//!         self.0.write32(counter.setup(), CONTROL);
//!         Ok(())
//!     }
//!
//!     fn collect(&mut self, counter: &mut Counter<u32>, lane: Lane) -> Access {
//!         counter.observe32(lane, self.0.read32(COUNT));
//!         Ok(())
//!     }
//!
//!     fn stop(&mut self, counter: &mut Counter<u32>) -> Access {
//!         self.collect(counter, Lane::Main)?;
//!         self.reset()
//!     }
//!
//!     fn interrupt<'a>(
//!         &mut self,
//!         mut running: impl Iterator<Item = &'a mut Counter<u32>>,
//!     ) -> Access<bool> {
//!         let raised = self.0.read32(STATUS) != 0;
//!         running.try_for_each(|counter| self.collect(counter, Lane::Main))?;
//!         Ok(raised)
//!     }
//! }
//!
//! kernel::of_device_table!(OF_TABLE, (), [(of::DeviceId::new(c"vendor,monitor"), ())]);
//!
//! struct Driver;
//!
//! impl rust_pmu::platform::Driver for Driver {
//!     type IdInfo = ();
//!     type Hardware<'bound> = Monitor<'bound>;
//!
//!     const OF_ID_TABLE: of::IdTable<()> = &OF_TABLE;
//!
//!     fn probe<'bound>(
//!         dev: &'bound platform::Device<Bound>,
//!         _: &'bound (),
//!     ) -> Result<Description<Monitor<'bound>>> {
//!         let mut files = Files::default();
//!         files.field(c"event", Word::Config, 0..=7)?;
//!         files.event(c"reads", fmt!("event=0x1"))?;
//!         Ok(Description {
//!             name: Name::new(fmt!("monitor"))?,
//!             files,
//!             info: (),
//!             hardware: Monitor(dev.io_request_by_index(0).ok_or(ENODEV)?.iomap_sized()?),
//!         })
//!     }
//! }
//!
//! rust_pmu::module_platform_pmu! {
//!     type: Driver,
//!     name: "monitor",
//!     description: "An example",
//!     license: "GPL",
//! }
//! ```
//!
//! # Overview
//!
//! A driver implements two traits and needs no unsafe code:
//!
//! - [`Hardware`] says which events exist, where they fit, and how to start, read and stop a
//!   counter.
//! - [`platform::Driver`] or [`pci::Driver`] maps the registers and returns a [`Description`].
//!
//! This crate does the rest: perf's callbacks, group validation, counter allocation, locking,
//! 64-bit totals, sysfs, the interrupt and its affinity, CPU hotplug, suspend and teardown.
//!
//! C header: `include/linux/perf_event.h`

use kernel::prelude::*;

mod accounting;
mod build;
mod bus;
mod callbacks;
mod event;
mod hotplug;
mod interrupt;
mod log;
mod name;
mod open_event;
mod owner;
mod pmu;
mod registration;
mod sys;
mod sysfs;
mod validation;
mod watchdog;

pub use accounting::hardware::{
    Access,
    Config,
    Counter,
    Hardware,
    Lane,
    Refusal,
    Unresponsive,
    MAX_COUNTERS, //
};
#[cfg(CONFIG_PCI)]
pub use bus::pci;
pub use bus::platform;
pub use name::{
    Name,
    Numbering, //
};
pub use pmu::Description;
pub use sysfs::{
    Files,
    Word, //
};

module! {
    type: Library,
    name: "rust_pmu",
    description: "Safe abstraction of the perf core for uncore PMU drivers",
    license: "GPL",
}

/// What all PMUs share.
struct Library {
    _hotplug: hotplug::State,
}

impl kernel::Module for Library {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        build::publish();
        sys::check_layout()?;
        Ok(Self {
            _hotplug: hotplug::State::new()?,
        })
    }
}

// SPDX-License-Identifier: GPL-2.0

//! The buses that a PMU can sit on. Every use of the kernel crate's bus API is below here.

#[cfg(CONFIG_PCI)]
pub mod pci;
pub mod platform;
mod sleep;

// SPDX-License-Identifier: GPL-2.0

//! Which event uses which counter, and who is owed how many counts.
//!
//! Nothing here calls the kernel, so the same source is tested on the host.

#![forbid(unsafe_code)]

pub(crate) mod device;
pub(crate) mod hardware;
pub(crate) mod ledger;
pub(crate) mod plan;

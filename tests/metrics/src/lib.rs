// SPDX-License-Identifier: GPL-2.0

//! What the arm64 and x86 tests of the metrics share: the list of shipped metrics, the two tools
//! that evaluate them, and the figures that known traffic must give.

pub mod expected;
pub mod shipped;
pub mod tool;

// SPDX-License-Identifier: GPL-2.0

//! The registers in BAR 2.

use kernel::io::register;

pub(crate) const SIZE: usize = 0x1000;
pub(crate) const SLOTS: usize = 8;

register! {
    /// The gate of all slots.
    pub(crate) GLOBAL_CTRL(u32) @ 0x000 {
        0:0 enable => bool;
    }

    /// What a slot counts.
    pub(crate) EVENT_CTRL(u64)[SLOTS] @ 0x010 {
        /// Counting starts at the first TLP that is longer, or shorter, than 2^`trig_len` words.
        59:56 trig_len;
        53:53 trig_mode;
        52:52 trig_enable;
        /// A bitmap of ports, or a requester's BDF.
        51:36 target;
        /// Bit 0 counts payloads, and bit 1 headers.
        35:34 len_mode;
        32:32 target_is_bdf;
        /// Only TLPs of at least, or of less than, 2^`thr_len` words count.
        31:28 thr_len;
        27:27 thr_mode;
        26:26 thr_enable;
        22:22 reset;
        20:20 enable;
        15:0 event;
    }

    /// A slot's first counter.
    pub(crate) CNT(u64)[SLOTS] @ 0x090 {
        63:0 value;
    }

    /// A slot's second counter.
    pub(crate) EXT_CNT(u64)[SLOTS] @ 0x110 {
        63:0 value;
    }

    /// Whether a slot has overflowed. Writing 1 clears it.
    pub(crate) INT_STAT(u32)[SLOTS, stride = 8] @ 0x150 {
        0:0 overflow;
    }

    /// Keeps a slot's overflow from raising the MSI.
    pub(crate) INT_MASK(u32)[SLOTS, stride = 8] @ 0x154 {
        0:0 masked;
    }

    /// The first and the last root port that this monitor watches.
    pub(crate) BDF(u32) @ 0xfe0 {
        31:16 max;
        15:0 min;
    }

    /// The revision of the hardware.
    pub(crate) VERSION(u32) @ 0xfe4 {
        31:0 value;
    }

    /// The I/O cluster and the PCIe core that this monitor belongs to.
    pub(crate) INFO(u32) @ 0xfe8 {
        31:16 sicl;
        15:0 core;
    }
}

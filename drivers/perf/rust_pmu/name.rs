// SPDX-License-Identifier: GPL-2.0

//! The names of PMUs.

#![forbid(unsafe_code)]

use kernel::{
    fmt,
    prelude::*,
    str::CString,
    sync::atomic::{
        Atomic,
        Relaxed, //
    },
};

/// A PMU's name, as it appears in `/sys/bus/event_source/devices`.
pub struct Name {
    text: CString,
    _number: Option<Number>,
}

impl Name {
    /// A name that the driver knows to be unique.
    pub fn new(text: fmt::Arguments<'_>) -> Result<Self> {
        Ok(Self {
            text: CString::try_from_fmt(text)?,
            _number: None,
        })
    }

    pub(crate) fn as_cstr(&self) -> &CStr {
        &self.text
    }
}

/// Names up to 64 PMUs by a prefix and the lowest number that is free.
pub struct Numbering {
    prefix: &'static str,
    taken: Atomic<u64>,
}

impl Numbering {
    /// Starts a series, for use in a `static`.
    pub const fn new(prefix: &'static str) -> Self {
        Self {
            prefix,
            taken: Atomic::new(0),
        }
    }

    /// Takes the next name. Dropping it frees its number.
    pub fn take(&'static self) -> Result<Name> {
        let number = loop {
            let taken = self.taken.load(Relaxed);
            let bit = 1u64.checked_shl(taken.trailing_ones()).ok_or(ENOSPC)?;
            if self.taken.cmpxchg(taken, taken | bit, Relaxed).is_ok() {
                break Number { series: self, bit };
            }
        };
        Ok(Name {
            text: CString::try_from_fmt(fmt!("{}{}", self.prefix, number.bit.trailing_zeros()))?,
            _number: Some(number),
        })
    }
}

/// A number in use, as its bit in [`Numbering::taken`].
struct Number {
    series: &'static Numbering,
    bit: u64,
}

impl Drop for Number {
    fn drop(&mut self) {
        self.series.taken.fetch_sub(self.bit, Relaxed);
    }
}

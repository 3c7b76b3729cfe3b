// SPDX-License-Identifier: GPL-2.0

//! Counter allocation. Group validation and scheduling both use it, so they cannot disagree.

use super::hardware::{
    Hardware,
    MAX_COUNTERS, //
};

/// What an event asks of a counter. Events with equal bookings share one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Booking<S> {
    pub(crate) setup: S,
    /// The only group that may use the counter, if it is not for all.
    pub(crate) group: Option<u64>,
}

/// A counter's booking, and how many events hold it.
#[derive(Clone, Copy)]
struct Seat<S> {
    booking: Booking<S>,
    users: usize,
}

/// What each counter ought to be counting.
pub(crate) struct Plan<H: Hardware> {
    seats: [Option<Seat<H::Setup>>; MAX_COUNTERS],
}

impl<H: Hardware> Plan<H> {
    pub(crate) fn new() -> Self {
        const { assert!(H::COUNTERS <= MAX_COUNTERS) };
        Self {
            seats: [None; MAX_COUNTERS],
        }
    }

    pub(crate) fn booking(&self, index: usize) -> Option<Booking<H::Setup>> {
        Some(self.seats.get(index)?.as_ref()?.booking)
    }

    /// Books a counter and returns its index.
    pub(crate) fn book(&mut self, booking: Booking<H::Setup>) -> Option<usize> {
        let index = self.place(booking)?;
        let seat = self.seats.get_mut(index)?;
        let seat = seat.get_or_insert(Seat { booking, users: 0 });
        seat.users = seat.users.saturating_add(1);
        Some(index)
    }

    /// Undoes one [`Self::book`].
    pub(crate) fn release(&mut self, index: usize) {
        if let Some(seat) = self.seats.get_mut(index) {
            seat.take_if(|seat| {
                seat.users = seat.users.saturating_sub(1);
                seat.users == 0
            });
        }
    }

    /// Moves `booking` to counter `to`, in exchange for what is there. Returns where it came from.
    pub(crate) fn exchange(&mut self, booking: Booking<H::Setup>, to: usize) -> Option<usize> {
        let displaced = *self.seats.get(to)?;
        if displaced.is_some_and(|seat| seat.booking == booking) {
            return None;
        }
        let from = (0..H::COUNTERS).find(|&index| self.booking(index) == Some(booking))?;
        if displaced.is_some_and(|seat| !H::candidates(seat.booking.setup).contains(&from)) {
            return None;
        }
        let moved = core::mem::replace(self.seats.get_mut(from)?, displaced);
        *self.seats.get_mut(to)? = moved;
        Some(from)
    }

    fn place(&self, booking: Booking<H::Setup>) -> Option<usize> {
        for index in 0..H::COUNTERS {
            match self.booking(index) {
                Some(taken) if taken == booking => return Some(index),
                Some(taken) if !H::coexist(taken.setup, booking.setup) => return None,
                _ => (),
            }
        }
        H::candidates(booking.setup)
            .find(|&index| index < H::COUNTERS && self.booking(index).is_none())
    }
}

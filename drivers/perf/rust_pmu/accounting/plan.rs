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

    /// Books a counter and returns its index. Of the free ones, the lowest `cost` wins.
    pub(crate) fn book(
        &mut self,
        booking: Booking<H::Setup>,
        cost: impl Fn(usize) -> u8,
    ) -> Option<usize> {
        let index = self.place(booking, cost)?;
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

    fn place(&self, booking: Booking<H::Setup>, cost: impl Fn(usize) -> u8) -> Option<usize> {
        for index in 0..H::COUNTERS {
            match self.booking(index) {
                Some(taken) if taken == booking => return Some(index),
                Some(taken) if !H::coexist(taken.setup, booking.setup) => return None,
                _ => (),
            }
        }
        H::candidates(booking.setup)
            .filter(|&index| index < H::COUNTERS && self.booking(index).is_none())
            .min_by_key(|&index| cost(index))
    }
}

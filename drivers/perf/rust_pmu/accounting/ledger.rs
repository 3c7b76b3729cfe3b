// SPDX-License-Identifier: GPL-2.0

//! Keeps the hardware in step with the plan, and pays its counts out to events.
//!
//! Whenever one event comes or goes, the perf core takes all the others off the PMU and puts them
//! back. So [`Ledger::add`] and [`Ledger::del`] only edit the plan, and [`Ledger::commit`] applies
//! the net change. An event that was put back loses nothing, and a group starts and stops as one.

use core::{
    cell::Cell,
    ops::Deref, //
};

use super::{
    device::{
        Device,
        News,
        Status, //
    },
    hardware::{
        Access,
        Counter,
        Hardware,
        Lane,
        MAX_COUNTERS, //
    },
    plan::{
        Booking,
        Plan, //
    },
};

/// An index that is out of bounds, so that a read needs one check where an `Option` takes two.
const NO_COUNTER: usize = usize::MAX;

/// An event's standing in the ledger.
pub(crate) struct Claim<S> {
    pub(crate) booking: Booking<S>,
    lane: Lane,
    /// The counter that the plan gives it.
    planned: Cell<Option<usize>>,
    /// The counter that it is being paid from, as of the last commit.
    live: Cell<usize>,
    /// That counter's total when it was last paid.
    seen: Cell<u64>,
}

impl<S> Claim<S> {
    pub(crate) fn new(booking: Booking<S>, lane: Lane) -> Self {
        Self {
            booking,
            lane,
            planned: Cell::new(None),
            live: Cell::new(NO_COUNTER),
            seen: Cell::new(0),
        }
    }
}

/// An event, as the ledger sees it.
pub(crate) trait Account<S> {
    fn claim(&self) -> &Claim<S>;

    /// Adds to the count that the user reads.
    fn credit(&self, counts: u64);
}

/// Every open event of a PMU.
pub(crate) trait Accounts<S>:
    IntoIterator<Item: Deref<Target: Account<S> + Sized>> + Copy
{
}

impl<S, I: IntoIterator<Item: Deref<Target: Account<S> + Sized>> + Copy> Accounts<S> for I {}

/// A counter that has been started.
struct Running<S> {
    booking: Booking<S>,
    counter: Counter<S>,
    /// The commit under way leaves it alone.
    kept: bool,
}

fn counters<S>(running: &mut [Option<Running<S>>]) -> impl Iterator<Item = &mut Counter<S>> {
    running.iter_mut().flatten().map(|run| &mut run.counter)
}

/// Pays `account` what its counter's `total` has gained since last time.
#[inline]
fn pay<S>(account: &impl Account<S>, total: u64) {
    account.credit(total.wrapping_sub(account.claim().seen.replace(total)));
}

/// Which CPUs have edited the plan since the last commit.
#[derive(Clone, Copy, PartialEq)]
enum Editors {
    Nobody,
    Only(u32),
    /// Events are migrating.
    Several,
}

/// The state of one PMU.
pub(crate) struct Ledger<H: Hardware> {
    device: Device<H>,
    plan: Plan<H>,
    running: [Option<Running<H::Setup>>; MAX_COUNTERS],
    editors: Editors,
    /// An interrupt was handled since the last poll.
    interrupted: bool,
}

impl<H: Hardware> Ledger<H> {
    pub(crate) fn new(hardware: H) -> Access<Self> {
        Ok(Self {
            device: Device::new(hardware)?,
            plan: Plan::new(),
            running: [const { None }; MAX_COUNTERS],
            editors: Editors::Nobody,
            interrupted: false,
        })
    }

    /// Finds the claim a counter, if there is room.
    pub(crate) fn add(&mut self, claim: &Claim<H::Setup>, cpu: u32) -> bool {
        self.del(claim, cpu);
        claim.planned.set(self.plan.book(claim.booking));
        claim.planned.get().is_some()
    }

    pub(crate) fn del(&mut self, claim: &Claim<H::Setup>, cpu: u32) {
        self.editors = match self.editors {
            Editors::Nobody => Editors::Only(cpu),
            Editors::Only(editor) if editor == cpu => Editors::Only(cpu),
            _ => Editors::Several,
        };
        if let Some(index) = claim.planned.take() {
            self.plan.release(index);
        }
    }

    /// Brings an event's count up to date.
    #[inline]
    pub(crate) fn read(&mut self, account: &impl Account<H::Setup>) {
        let claim = account.claim();
        let lane = claim.lane;
        if let Some(Some(run)) = self.running.get_mut(claim.live.get()) {
            self.device.collect(&mut run.counter, lane);
            pay(account, run.counter.total(lane));
        }
    }

    /// Applies the edits to the plan, unless they are half of another CPU's batch.
    pub(crate) fn commit(&mut self, accounts: impl Accounts<H::Setup>, cpu: u32) {
        if [Editors::Only(cpu), Editors::Several].contains(&self.editors) {
            self.reconcile(accounts, false);
        }
    }

    /// Stops the hardware until [`Self::resume`]. Events keep their places in the plan.
    pub(crate) fn suspend(&mut self, accounts: impl Accounts<H::Setup>) {
        self.reconcile(accounts, true);
    }

    /// Carries on, whether or not the device kept its registers.
    pub(crate) fn resume(&mut self, accounts: impl Accounts<H::Setup>) {
        self.device.status = Status::Unknown;
        self.reconcile(accounts, false);
    }

    /// Returns whether the interrupt was ours.
    pub(crate) fn interrupt(&mut self) -> bool {
        let handled = self.service();
        self.interrupted |= handled;
        handled
    }

    /// Recovers from a lost interrupt, or from a device that went away and is back.
    pub(crate) fn poll(&mut self, accounts: impl Accounts<H::Setup>) {
        if self.device.status == Status::Unresponsive {
            self.reconcile(accounts, false);
        } else if !core::mem::take(&mut self.interrupted) && self.service() {
            self.device.news.add(News::INTERRUPT_MISSED);
        }
    }

    /// Whether the hardware is awake and answers.
    pub(crate) fn is_ready(&self) -> bool {
        self.device.status == Status::Ready
    }

    #[inline]
    pub(crate) fn has_news(&self) -> bool {
        self.device.news != News::default()
    }

    pub(crate) fn take_news(&mut self) -> News {
        core::mem::take(&mut self.device.news)
    }

    fn service(&mut self) -> bool {
        let handled = self
            .device
            .run(|hardware| hardware.interrupt(counters(&mut self.running)));
        counters(&mut self.running).for_each(|counter| self.device.note_loss(counter));
        handled == Some(true)
    }

    fn reconcile(&mut self, accounts: impl Accounts<H::Setup>, suspend: bool) {
        self.editors = Editors::Nobody;
        self.return_to_counters(accounts);
        let any_kept = self.stop_unwanted(suspend);
        for account in accounts {
            self.leave(&*account);
        }
        for run in &mut self.running {
            run.take_if(|run| !run.kept);
        }

        // A reset would pull kept counters from under their events. The next poll sees to those.
        if !any_kept {
            self.device.revive();
        }
        if suspend {
            self.device.status = Status::Suspended;
        }
        self.start_wanted();
        for account in accounts {
            self.join(account.claim());
        }
    }

    /// Gives each booking the counter that is running it already. A move would lose counts.
    fn return_to_counters(&mut self, accounts: impl Accounts<H::Setup>) {
        for run in self.running.iter().flatten() {
            let to = run.counter.index();
            let Some(from) = self.plan.exchange(run.booking, to) else {
                continue;
            };
            for account in accounts {
                let planned = &account.claim().planned;
                match planned.get() {
                    Some(index) if index == from => planned.set(Some(to)),
                    Some(index) if index == to => planned.set(Some(from)),
                    _ => (),
                }
            }
        }
    }

    /// Stops the counters that the plan has no more use for. Returns whether any remain.
    fn stop_unwanted(&mut self, all: bool) -> bool {
        let usable = !all && self.device.status == Status::Ready;
        let mut any_kept = false;
        for run in self.running.iter_mut().flatten() {
            run.kept = usable && self.plan.booking(run.counter.index()) == Some(run.booking);
            any_kept |= run.kept;
        }
        if !any_kept && core::mem::take(&mut self.device.gate_open) {
            self.device
                .run(|hardware| hardware.close_gate(counters(&mut self.running)));
        }
        for run in self.running.iter_mut().flatten().filter(|run| !run.kept) {
            self.device.run(|hardware| hardware.stop(&mut run.counter));
            self.device.note_loss(&mut run.counter);
        }
        any_kept
    }

    /// Pays off an event that is losing its counter.
    fn leave(&mut self, account: &impl Account<H::Setup>) {
        let claim = account.claim();
        let Some(Some(run)) = self.running.get_mut(claim.live.get()) else {
            return;
        };
        if run.kept {
            if claim.planned.get() == Some(claim.live.get()) {
                return;
            }
            self.device.collect(&mut run.counter, claim.lane);
        }
        pay(account, run.counter.total(claim.lane));
        claim.live.set(NO_COUNTER);
    }

    fn start_wanted(&mut self) {
        let mut any_started = false;
        for (index, run) in self.running.iter_mut().enumerate().take(H::COUNTERS) {
            if let (None, Some(booking)) = (&run, self.plan.booking(index)) {
                let mut counter = Counter::new(index, booking.setup);
                let started = self.device.run(|hardware| hardware.start(&mut counter));
                any_started |= started.is_some();
                *run = started.map(|()| Running {
                    booking,
                    counter,
                    kept: false,
                });
            }
        }
        if any_started && !core::mem::replace(&mut self.device.gate_open, true) {
            self.device.run(H::open_gate);
        }
    }

    /// Connects an event to its new counter. It is owed nothing of the counter's past.
    fn join(&mut self, claim: &Claim<H::Setup>) {
        let (Some(index), NO_COUNTER) = (claim.planned.get(), claim.live.get()) else {
            return;
        };
        if let Some(Some(run)) = self.running.get_mut(index) {
            if run.kept {
                self.device.collect(&mut run.counter, claim.lane);
            }
            claim.seen.set(run.counter.total(claim.lane));
            claim.live.set(index);
        }
    }
}

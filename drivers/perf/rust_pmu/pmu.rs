// SPDX-License-Identifier: GPL-2.0

//! The state of one PMU, and the work that it defers.

use kernel::{
    bindings,
    container_of,
    device::Device,
    list::List,
    prelude::*,
    sync::{
        aref::ARef,
        atomic::{
            Atomic,
            Full, //
        },
        rcu,
        static_lock_class,
        Arc, //
    },
    types::Opaque, //
};

use crate::{
    accounting::{
        device::News,
        ledger::Ledger, //
    },
    callbacks,
    event::Event,
    hotplug::NO_OWNER,
    sys::{
        c,
        lock::RawLock,
        raw_device, //
    },
    sysfs::Groups,
    Description,
    Hardware,
    Name,
    Refusal, //
};

/// How often the hardware is checked for a missed interrupt while events are open.
const WATCHDOG_MS: u32 = 1000;

const UNRESPONSIVE: &CStr = c"device does not respond";

/// What the PMU's lock protects.
pub(crate) struct State<H: Hardware> {
    pub(crate) ledger: Ledger<H>,
    /// Every event between its `event_init` and its `destroy`.
    pub(crate) events: List<Event<H::Setup>>,
}

// The lock pins its contents, but nothing in them is ever handed out as pinned.
impl<H: Hardware> Unpin for State<H> {}

/// One PMU.
///
/// # Invariants
///
/// `watchdog` and `reporter` are initialised, with the callbacks of this type.
#[pin_data(PinnedDrop)]
pub(crate) struct Pmu<H: Hardware> {
    #[pin]
    raw: Opaque<c::pmu>,
    #[pin]
    state: RawLock<State<H>>,
    #[pin]
    watchdog: Opaque<c::timer_list>,
    /// Prints the ledger's news. The callbacks cannot: they may run under the runqueue's lock.
    #[pin]
    reporter: Opaque<c::irq_work>,
    /// The CPU that new events are bound to. Set before the PMU is registered.
    pub(crate) owner: Atomic<u32>,
    pub(crate) irq: u32,
    /// The handler has disabled `irq`, until the hardware is ready.
    masked: Atomic<bool>,
    pub(crate) info: H::Info,
    pub(crate) name: Name,
    pub(crate) groups: Groups,
    pub(crate) dev: ARef<Device>,
}

// SAFETY: The C structures belong to no thread, and the other fields are `Send`.
unsafe impl<H: Hardware> Send for Pmu<H> {}

// SAFETY: The C structures are only passed to functions that do their own locking, or written
// before they are shared. The other fields are `Sync`.
unsafe impl<H: Hardware> Sync for Pmu<H> {}

impl<H: Hardware> Pmu<H> {
    /// Resets the hardware. The PMU is not yet known to perf.
    pub(crate) fn new(dev: &Device, description: Description<H>, irq: u32) -> Result<Arc<Self>> {
        let groups = Groups::new(description.files, callbacks::show_cpumask::<H>)?;
        let Ok(ledger) = Ledger::new(description.hardware) else {
            dev_err!(dev, "{}\n", UNRESPONSIVE);
            return Err(EIO);
        };
        let state = State {
            ledger,
            events: List::new(),
        };
        // INVARIANT: `watchdog` and `reporter` are initialised here.
        let pmu = pin_init!(Self {
            raw: Opaque::zeroed(),
            state <- RawLock::new(state, c"rust_pmu", static_lock_class!()),
            // SAFETY: `slot` is writable and pinned.
            watchdog <- Opaque::ffi_init(|slot| unsafe {
                c::rust_pmu_timer_init(slot, Some(Self::watchdog_callback))
            }),
            // SAFETY: `slot` is writable and pinned.
            reporter <- Opaque::ffi_init(|slot| unsafe {
                c::rust_pmu_irq_work_init(slot, Some(Self::report_callback))
            }),
            owner: Atomic::new(NO_OWNER),
            irq,
            masked: Atomic::new(false),
            info: description.info,
            name: description.name,
            groups,
            dev: dev.into(),
        });
        Arc::pin_init(pmu, GFP_KERNEL)
    }

    /// # Safety
    ///
    /// `raw` must come from [`Self::as_raw`] of a `Pmu<H>` that lives for `'a`.
    #[inline]
    pub(crate) unsafe fn from_raw<'a>(raw: *mut c::pmu) -> &'a Self {
        // SAFETY: The caller promises that `raw` is this field of a live `Self`.
        unsafe { &*container_of!(Opaque::cast_from(raw), Self, raw) }
    }

    pub(crate) fn as_raw(&self) -> *mut c::pmu {
        self.raw.get()
    }

    /// Runs `work` under the lock.
    pub(crate) fn locked<T>(&self, work: impl FnOnce(&mut State<H>) -> T) -> T {
        let mut state = self.state.lock();
        let result = work(&mut state);
        self.unlock(state);
        result
    }

    /// Runs `work` under the lock, unless it is taken and waiting could deadlock.
    #[inline]
    pub(crate) fn locked_unless_nested(&self, work: impl FnOnce(&mut State<H>)) {
        if let Some(mut state) = self.state.try_lock() {
            work(&mut state);
            self.unlock(state);
        }
    }

    #[inline]
    fn unlock(&self, state: impl core::ops::Deref<Target = State<H>>) {
        let has_news = state.ledger.has_news();
        drop(state);
        if has_news {
            // SAFETY: By the type invariants `reporter` is initialised; `drop` waits for it.
            unsafe { c::irq_work_queue(self.reporter.get()) };
        }
    }

    /// Tells the debug log why an event gets `EINVAL`.
    pub(crate) fn refuse(&self, Refusal(why): Refusal) -> Error {
        let len = c_int::try_from(why.len()).unwrap_or(0);
        // SAFETY: The device is valid, and no more than `len` bytes of `why` are read.
        unsafe { c::rust_pmu_log_refusal(raw_device(&self.dev), why.as_ptr(), len) };
        EINVAL
    }

    pub(crate) fn start_watchdog(&self) {
        // SAFETY: By the type invariants `watchdog` is initialised; `drop` shuts it down.
        unsafe { c::rust_pmu_timer_start(self.watchdog.get(), WATCHDOG_MS) }
    }

    /// Waits for the watchdog, and keeps it from starting again.
    pub(crate) fn shut_watchdog_down(&self) {
        // SAFETY: By the type invariants `watchdog` is initialised. The cast is between two
        // bindings of `struct timer_list`.
        unsafe { bindings::timer_shutdown_sync(self.watchdog.get().cast()) };
    }

    /// For the interrupt's handler, which does not run again until [`Self::unmask`].
    pub(crate) fn mask_until_ready(&self) {
        // SAFETY: The helper checks the number, and neither sleeps nor waits for the handler.
        if unsafe { c::rust_pmu_irq_mask(self.irq) } {
            self.masked.xchg(true, Full);
        }
        self.start_watchdog();
    }

    /// # Safety
    ///
    /// The interrupt must not have been freed.
    pub(crate) unsafe fn unmask(&self) {
        if self.masked.xchg(false, Full) {
            // SAFETY: This undoes the handler's one masking, of an interrupt that is still ours.
            // Its chip has no bus lock, or it would not have been masked, so this does not sleep.
            unsafe { bindings::enable_irq(self.irq) };
        }
    }

    /// # Safety
    ///
    /// `timer` must be the `watchdog` of a `Pmu<H>` that has not shut it down.
    unsafe extern "C" fn watchdog_callback(timer: *mut c::timer_list) {
        // SAFETY: The caller promises which field this is, and `drop` waits for this callback.
        let this = unsafe { &*container_of!(Opaque::cast_from(timer), Self, watchdog) };
        let (in_use, ready) = this.locked(|state| {
            let in_use = !state.events.is_empty();
            if in_use || !state.ledger.is_ready() {
                state.ledger.poll(&state.events);
            }
            (in_use, state.ledger.is_ready())
        });
        if ready {
            // SAFETY: `Interrupt` shuts the watchdog down before it frees the interrupt.
            unsafe { this.unmask() };
        }
        if in_use || !ready {
            this.start_watchdog();
        }
    }

    /// # Safety
    ///
    /// `work` must be the `reporter` of a `Pmu<H>` that has not finished waiting for it.
    unsafe extern "C" fn report_callback(work: *mut c::irq_work) {
        // SAFETY: The caller promises which field this is, and `drop` waits for this callback.
        let this = unsafe { &*container_of!(Opaque::cast_from(work), Self, reporter) };
        let news = this.locked(|state| state.ledger.take_news());
        let dev = raw_device(&this.dev);
        for (item, text) in [
            (News::COUNTS_LOST, c"a counter overflowed: counts were lost"),
            (News::INTERRUPT_MISSED, c"overflow interrupt missed"),
        ] {
            if news.has(item) {
                // SAFETY: The device is valid, and `text` is a C string.
                unsafe { c::rust_pmu_log_warning(dev, text.as_char_ptr()) };
            }
        }
        if news.has(News::UNRESPONSIVE) {
            // SAFETY: The device is valid, and the text is a C string.
            unsafe { c::rust_pmu_log_error(dev, UNRESPONSIVE.as_char_ptr()) };
        }
    }
}

#[pinned_drop]
impl<H: Hardware> PinnedDrop for Pmu<H> {
    fn drop(self: Pin<&mut Self>) {
        // The watchdog is the last thing that can queue the reporter.
        self.shut_watchdog_down();
        // SAFETY: By the type invariants, `reporter` is initialised.
        unsafe { c::irq_work_sync(self.reporter.get()) };
        // It can run on two CPUs at once, and that waited for only one. Both have interrupts off.
        rcu::synchronize_rcu();
    }
}

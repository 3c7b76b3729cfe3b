// SPDX-License-Identifier: GPL-2.0

//! The overflow interrupt.

use kernel::{
    bindings,
    irq::{
        self,
        IrqRequest,
        IrqReturn, //
    },
    prelude::*,
    sync::Arc, //
};

use crate::{
    accounting::hardware::Hardware,
    pmu::Pmu,
    watchdog, //
};

struct Handler<H: Hardware>(Arc<Pmu<H>>);

impl<H: Hardware> irq::Handler for Handler<H> {
    fn handle(&self) -> IrqReturn {
        let (handled, ready) = self
            .0
            .locked(|state| (state.ledger.interrupt(), state.ledger.is_ready()));
        if !ready {
            // Nothing can quieten it, and after a storm the kernel would shut it off for good.
            watchdog::mask_until_ready(&self.0);
        }
        if handled {
            IrqReturn::Handled
        } else {
            IrqReturn::None
        }
    }
}

/// A PMU's interrupt, with its handler installed.
pub(crate) struct Interrupt<'a, H: Hardware>(Pin<KBox<irq::Registration<'a, Handler<H>>>>);

impl<'a, H: Hardware + 'a> Interrupt<'a, H> {
    /// # Safety
    ///
    /// The result must not be leaked, and must outlast the PMU's registration.
    pub(crate) unsafe fn new(
        pmu: Arc<Pmu<H>>,
        request: IrqRequest<'a>,
        name: &'static CStr,
    ) -> Result<Self> {
        // The hardware is frozen until the handler has run, so that must not wait for a thread.
        let flags = irq::Flags::NO_THREAD | irq::Flags::NOBALANCING;
        // SAFETY: The caller promises not to leak the result.
        let irq = unsafe { irq::Registration::new(request, flags, name, Ok(Handler(pmu))) };
        Ok(Self(KBox::pin_init(irq, GFP_KERNEL)?))
    }
}

impl<H: Hardware> Drop for Interrupt<'_, H> {
    fn drop(&mut self) {
        let pmu = &self.0.handler().0;
        // SAFETY: The interrupt is still ours. Whoever requests it next finds it enabled.
        unsafe { bindings::disable_irq(pmu.irq) };
        // Nothing can start the watchdog again, which must not unmask an interrupt that is freed.
        pmu.watchdog.cancel();
    }
}

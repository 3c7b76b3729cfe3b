// SPDX-License-Identifier: GPL-2.0

//! Tells each PMU of CPUs that come and go.

use kernel::{
    bindings,
    container_of,
    error::to_result,
    prelude::*,
    sync::{
        atomic::Relaxed,
        Arc, //
    },
    types::Opaque, //
};

use crate::{
    accounting::hardware::Hardware,
    owner,
    pmu::{
        Pmu,
        NO_OWNER, //
    },
    sys::shared::HOTPLUG_STATE as STATE, //
};

/// The hotplug state that all PMUs share, since the system has few to give.
pub(crate) struct State(());

impl State {
    pub(crate) fn new() -> Result<Self> {
        // SAFETY: The name is static. The callbacks are of the multi-instance type, which the C
        // side stores in a union with the type that it takes here.
        let state = unsafe {
            type Multi = unsafe extern "C" fn(u32, *mut bindings::hlist_node) -> c_int;
            type Single = unsafe extern "C" fn(u32) -> c_int;
            bindings::__cpuhp_setup_state(
                bindings::cpuhp_state_CPUHP_AP_ONLINE_DYN,
                c"perf/rust_pmu:online".as_char_ptr(),
                false,
                Some(core::mem::transmute::<Multi, Single>(online_callback)),
                Some(core::mem::transmute::<Multi, Single>(offline_callback)),
                true,
            )
        };
        to_result(state)?;
        STATE.store(state, Relaxed);
        Ok(Self(()))
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: `new` set the state up. It has no instances, because every driver's module holds
        // a reference to this one.
        unsafe { bindings::__cpuhp_remove_state(STATE.xchg(0, Relaxed), false) }
    }
}

/// A [`Pmu`] of any type.
trait Movable: Send + Sync {
    /// # Safety
    ///
    /// As for [`owner::replace`].
    unsafe fn replace_owner(&self, old: u32);
}

impl<H: Hardware> Movable for Pmu<H> {
    unsafe fn replace_owner(&self, old: u32) {
        // SAFETY: The caller meets the requirements.
        unsafe { owner::replace(self, old) }
    }
}

/// A PMU's part in hotplug.
///
/// # Invariants
///
/// `node` is an instance of [`STATE`] if, and only if, it is hashed.
#[pin_data(PinnedDrop)]
pub(crate) struct Instance<'a> {
    #[pin]
    node: Opaque<bindings::hlist_node>,
    pmu: Arc<dyn Movable + 'a>,
}

// SAFETY: The hotplug core's locks protect `node`, and `pmu` is `Send`.
unsafe impl Send for Instance<'_> {}

impl<'a> Instance<'a> {
    /// Gives `pmu` its first owner, and moves it from then on.
    ///
    /// # Safety
    ///
    /// The result must be dropped, and before `pmu` is unregistered if that has ever taken events.
    pub(crate) unsafe fn new<H: Hardware + 'a>(pmu: Arc<Pmu<H>>) -> Result<Pin<KBox<Self>>> {
        let state = STATE.load(Relaxed);
        if state == 0 {
            // Built in, and the library's initialisation failed.
            return Err(ENODEV);
        }
        // INVARIANT: A zeroed node is not hashed.
        let this = pin_init!(Self {
            node: Opaque::zeroed(),
            pmu,
        });
        let this = KBox::pin_init(this, GFP_KERNEL)?;

        // SAFETY: The state is set up. The node is pinned, and the caller promises that `drop` will
        // remove it. This calls `online_callback`, which picks the owner.
        to_result(unsafe { bindings::__cpuhp_state_add_instance(state, this.node.get(), true) })?;
        Ok(this)
    }

    /// # Safety
    ///
    /// `node` must be an instance of [`STATE`], and the caller one of its callbacks.
    unsafe fn from_node(node: *mut bindings::hlist_node) -> &'a Self {
        // SAFETY: Only `new` adds instances, and `drop` waits for hotplug to end.
        unsafe { &*container_of!(Opaque::cast_from(node), Self, node) }
    }
}

#[pinned_drop]
impl PinnedDrop for Instance<'_> {
    fn drop(self: Pin<&mut Self>) {
        let node = self.node.get();
        // SAFETY: `node` is valid. A neighbour's removal may rewrite `pprev`, but never to null.
        let pprev = unsafe { (&raw const (*node).pprev).read_volatile() };
        if !pprev.is_null() {
            // SAFETY: By the type invariants, a hashed node is an instance of the state.
            unsafe { bindings::__cpuhp_state_remove_instance(STATE.load(Relaxed), node, false) };
        }
    }
}

/// # Safety
///
/// Only the hotplug core may call this, with an instance of [`STATE`].
unsafe extern "C" fn online_callback(_cpu: u32, node: *mut bindings::hlist_node) -> c_int {
    // SAFETY: The caller promises what `node` is. The core locks hotplug, and an instance is
    // dropped before a PMU that has taken events is unregistered.
    unsafe { Instance::from_node(node).pmu.replace_owner(NO_OWNER) };
    0
}

/// # Safety
///
/// Only the hotplug core may call this, with an instance of [`STATE`].
unsafe extern "C" fn offline_callback(cpu: u32, node: *mut bindings::hlist_node) -> c_int {
    // SAFETY: The caller promises what `node` is. The core locks hotplug while `cpu` goes offline,
    // and an instance is dropped before a PMU that has taken events is unregistered.
    unsafe { Instance::from_node(node).pmu.replace_owner(cpu) };
    0
}

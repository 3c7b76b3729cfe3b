// SPDX-License-Identifier: GPL-2.0

//! Measures the driver that is loaded.

use std::array;

use support::perf::{Attr, Event};

use crate::subject::Subject;

const SAMPLES: usize = 201;
const READS: usize = 10_000;
const ALLOCATION_ROUNDS: usize = 100;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub accesses: u64,
    pub instructions: u64,
}

/// In the order of [`Figures::costs`].
pub const STEPS: [&str; 4] = ["open", "read", "close", "interrupt"];

pub struct Figures {
    /// With one event, and with a full PMU.
    pub costs: [[Cost; 4]; 2],
    pub lost: u64,
    /// On the add, read and interrupt paths.
    pub allocations: [u64; 3],
}

fn cost_of(subject: &Subject, step: impl FnOnce()) -> Cost {
    let before = subject.model().stats();
    step();
    let spent = subject.model().stats() - before;
    Cost {
        accesses: spent.accesses(),
        instructions: spent.time.as_nanos() as u64,
    }
}

/// The median leaves out the samples that a timer tick fell into.
fn median(samples: &[Cost]) -> Cost {
    let of = |field: fn(&Cost) -> u64| {
        let mut values: Vec<_> = samples.iter().map(field).collect();
        values.sort_unstable();
        values[values.len() / 2]
    };
    Cost {
        accesses: of(|cost| cost.accesses),
        instructions: of(|cost| cost.instructions),
    }
}

fn costs(subject: &Subject) -> [Cost; 4] {
    let attr = subject.pmu().attr(subject.event());
    let mut samples: [Vec<Cost>; 6] = Default::default();
    let before = subject.model().stats();
    for _ in 0..SAMPLES {
        let mut event = None;
        let round = [
            cost_of(subject, || event = Some(attr.open().expect("it opens"))),
            cost_of(subject, || _ = event.as_ref().map(Event::count)),
            cost_of(subject, || subject.overflow(true)),
            cost_of(subject, || subject.overflow(false)),
            cost_of(subject, || event = None),
            cost_of(subject, || ()),
        ];
        for (samples, cost) in samples.iter_mut().zip(round) {
            samples.push(cost);
        }
    }
    let interrupts = (subject.model().stats() - before).interrupts;
    assert!(interrupts >= SAMPLES as u64, "only {interrupts} interrupts");

    let [open, read, interrupt, no_interrupt, close, nothing] = samples.map(|each| median(&each));
    let less = |cost: Cost, overhead: Cost| Cost {
        instructions: cost.instructions - overhead.instructions,
        ..cost
    };
    [
        less(open, nothing),
        less(read, nothing),
        less(close, nothing),
        less(interrupt, no_interrupt),
    ]
}

/// What the counter could see of a steady flow, less what was reported.
fn lost_by_reading(subject: &Subject) -> u64 {
    let event = subject.pmu().open(subject.event());
    let before = subject.tally();
    subject.start_traffic();
    (0..READS).for_each(|_| _ = event.count());
    subject.model().stop_all();
    let visible = (subject.tally() - before).visible();
    assert!(visible > 0, "no traffic was seen");
    let lost = visible.checked_sub(event.count());
    lost.expect("no more is counted than passed")
}

fn allocations(subject: &Subject) -> [u64; 3] {
    // A task's tracepoints also count the interrupts that it takes.
    let allocators = ["kmalloc", "kmem_cache_alloc", "mm_page_alloc"].map(|name| {
        let attr = Attr::tracepoint(&format!("kmem/{name}"), 0);
        attr.per_task().open().expect("the tracepoint opens")
    });
    let allocated = || allocators.iter().map(Event::count).sum::<u64>();

    let attr = subject.pmu().attr(subject.event());
    let before = allocated();
    let event = attr.open().expect("it opens");
    assert!(allocated() > before, "an open's allocations were not seen");

    let paths: [&dyn Fn(); 3] = [
        &|| {
            event.disable();
            event.enable();
        },
        &|| _ = event.count(),
        &|| subject.overflow(true),
    ];
    array::from_fn(|path| {
        // The first time may fault a page of this program in.
        paths[path]();
        let before = allocated();
        (0..ALLOCATION_ROUNDS).for_each(|_| paths[path]());
        allocated() - before
    })
}

pub fn measure(subject: &Subject) -> Figures {
    let alone = costs(subject);
    let others = subject.others();
    let others: Vec<_> = others.iter().map(|e| subject.pmu().open(e)).collect();
    let full = costs(subject);
    drop(others);
    Figures {
        costs: [alone, full],
        lost: lost_by_reading(subject),
        allocations: allocations(subject),
    }
}

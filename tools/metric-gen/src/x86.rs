// SPDX-License-Identifier: GPL-2.0
//! AMD's and Intel's memory controllers, on the kernel's own drivers.
//!
//! Encodings are raw: Intel's sysfs aliases carry a `.scale`, which releases of perf treat
//! differently, and the names in perf's own JSON are unknown to other readers of ours.

use crate::metric::{Family, Metric, event, ratio, sum};
use crate::{File, ddr};

const BYTES_PER_CAS: u32 = 64;

pub fn files() -> Vec<File> {
    [
        ("amdzen4", zen4()),
        ("skylakex", skylake()),
        ("cascadelakex", skylake()),
    ]
    .map(|(model, metrics)| (format!("x86/{model}/ddr-metrics.json"), metrics))
    .into()
}

fn zen4() -> Vec<Metric> {
    let [clock, activate, precharge, read, write, data_slots] = [
        "0x0",
        "0x5",
        "0x6",
        "0xa,rdwrmask=1",
        "0xa,rdwrmask=2",
        "0x14",
    ]
    .map(|code| event("amd_umc", &format!("event={code}")));
    let cas = sum(&[&read, &write]);

    let family = Family::plain("ddr", None);
    let mut metrics = ddr::traffic(&family, &read, &write, BYTES_PER_CAS);
    // The bus has two data slots in each clock.
    metrics.push(ddr::utilization(
        &family,
        &format!("{data_slots} / 2"),
        &clock,
    ));

    let family = Family::plain("ddr_commands", None);
    for (command, count) in [
        ("cas", &cas),
        ("activate", &activate),
        ("precharge", &precharge),
    ] {
        metrics.push(family.metric(
            &format!("ddr_{command}_rate"),
            &format!("{} commands in 1000 memory clocks", command.to_uppercase()),
            ratio(count, &clock, "1000commands/kclock"),
        ));
    }
    for (way, count) in [("read", &read), ("write", &write)] {
        metrics.push(family.metric(
            &format!("ddr_{way}_ratio"),
            &format!("Share of CAS commands that {way}"),
            ratio(count, &cas, "100%"),
        ));
    }
    metrics
}

fn skylake() -> Vec<Metric> {
    let [read, write] =
        [0x3, 0xc].map(|umask| event("uncore_imc", &format!("event=0x4,umask={umask:#x}")));
    ddr::traffic(&Family::plain("ddr", None), &read, &write, BYTES_PER_CAS)
}

// SPDX-License-Identifier: GPL-2.0

//! Every x86 metric, in perf and in bwtop, on the made-up servers.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use metric_tests::expected::{Amount, Expected, Measure, assert_duration, names};
use metric_tests::shipped;
use metric_tests::tool::{self, Report, Tool};
use support::Board;
use x86_rig::{Channel, Cpu, Rig};

const SECONDS: f64 = 0.2;
/// The counts are exact. This allows for the digits that perf prints.
const TOLERANCE: f64 = 1e-5;

fn directory_of(cpu: Cpu) -> PathBuf {
    shipped::root().join(match cpu {
        Cpu::Zen4 => "x86/amdzen4",
        Cpu::Skylake => "x86/skylakex",
        Cpu::CascadeLake => "x86/cascadelakex",
    })
}

/// The suite's script names the programs in `PERF` and `BWTOP`.
fn program(rig: &Rig, tool: Tool) -> Command {
    let variable = tool.name().to_uppercase();
    rig.command(env::var(&variable).unwrap_or_else(|_| panic!("{variable} is not set")))
}

fn stat(rig: &Rig, tool: Tool, metrics: &str) -> Report {
    let report = tool.stat(
        program(rig, tool),
        &["-M", metrics],
        &format!("sleep {SECONDS}"),
    );
    assert_duration(&report, SECONDS);
    report
}

/// Our metrics and perf's own answer to the same figures, and so to each other.
fn expected(rig: &Rig) -> Expected {
    let total = |of: fn(&Channel) -> u64| rig.channels.iter().map(of).sum::<u64>() as f64;
    let (reads, writes, clocks) = (total(|c| c.reads), total(|c| c.writes), total(|c| c.clocks));
    let cas = reads + writes;

    let mut expected = Expected::default();
    expected.add_ddr("", Measure::Total, [64.0 * reads, 64.0 * writes]);
    for (name, count) in [("read_", reads), ("write_", writes), ("", cas)] {
        let megabytes = Amount::OverSeconds(64.0 * count / 1e6);
        expected.add(format!("umc_mem_{name}bandwidth"), megabytes, "MB/s");
    }
    expected.add(
        "tma_info_system_dram_bw_use",
        Amount::OverSeconds(64.0 * cas / 1e9),
        "",
    );
    for (ours, upstream, share) in [
        (
            "ddr_utilization",
            "umc_data_bus_utilization",
            total(|c| c.busy_clocks) / clocks,
        ),
        ("ddr_read_ratio", "umc_cas_cmd_read_ratio", reads / cas),
        ("ddr_write_ratio", "umc_cas_cmd_write_ratio", writes / cas),
    ] {
        expected.add(ours, Amount::Fixed(100.0 * share), "%");
        expected.add(upstream, Amount::Fixed(100.0 * share), "%");
    }
    for (command, count) in [
        ("cas", cas),
        ("activate", total(|c| c.activates)),
        ("precharge", total(|c| c.precharges)),
    ] {
        let rate = Amount::Fixed(1000.0 * count / clocks);
        expected.add(format!("ddr_{command}_rate"), rate, "commands/kclock");
        expected.add(format!("umc_{command}_cmd_rate"), rate, "");
    }
    expected
}

fn each_metric_matches_the_traffic(tool: Tool) {
    for cpu in Cpu::ALL {
        let rig = Rig::new(cpu);
        for (group, metrics) in shipped::groups(&directory_of(cpu)) {
            println!("{cpu:?}, {group}");
            let report = stat(&rig, tool, &group);
            expected(&rig).check(&report, &metrics, TOLERANCE);
            assert!(
                !(group == "ddr" && report.multiplexed),
                "its events took turns"
            );
        }
    }
}

#[test]
fn each_metric_matches_the_traffic_in_perf() {
    each_metric_matches_the_traffic(Tool::Perf);
}

#[test]
fn each_metric_matches_the_traffic_in_bwtop() {
    each_metric_matches_the_traffic(Tool::Bwtop);
}

/// Runs perf's own metrics beside group `ddr`.
fn assert_upstream_agrees(cpu: Cpu, upstream: BTreeSet<String>) {
    let rig = Rig::new(cpu);
    let mut metrics = upstream;
    metrics.extend(shipped::groups(&directory_of(cpu)).into_values().flatten());
    let list = Vec::from_iter(metrics.clone()).join(",");
    expected(&rig).check(&stat(&rig, Tool::Perf, &list), &metrics, TOLERANCE);
}

#[test]
fn upstreams_nine_zen4_metrics_agree_with_ours() {
    let upstream = names([
        "umc_activate_cmd_rate",
        "umc_cas_cmd_rate",
        "umc_cas_cmd_read_ratio",
        "umc_cas_cmd_write_ratio",
        "umc_data_bus_utilization",
        "umc_mem_bandwidth",
        "umc_mem_read_bandwidth",
        "umc_mem_write_bandwidth",
        "umc_precharge_cmd_rate",
    ]);
    assert_upstream_agrees(Cpu::Zen4, upstream);
}

#[test]
fn upstreams_dram_bw_use_agrees_with_ours() {
    for cpu in [Cpu::Skylake, Cpu::CascadeLake] {
        assert_upstream_agrees(cpu, names(["tma_info_system_dram_bw_use"]));
    }
}

#[test]
fn perf_lists_each_metric_once_in_its_group() {
    for cpu in Cpu::ALL {
        let groups = shipped::groups(&directory_of(cpu));
        let rig = Rig::new(cpu);
        tool::assert_listed_once(|| program(&rig, Tool::Perf), &groups);
    }
}

#[test]
fn every_shipped_file_is_for_a_board_or_a_server_that_is_tested() {
    let mut tested = Board::ALL.map(shipped::directory_of).to_vec();
    tested.extend(Cpu::ALL.map(directory_of));
    for file in shipped::files(&shipped::root()) {
        let dir = file.parent().unwrap().to_owned();
        assert!(tested.contains(&dir), "no machine tests {}", file.display());
    }
}

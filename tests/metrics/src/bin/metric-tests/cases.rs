// SPDX-License-Identifier: GPL-2.0

//! Scenarios whose right values are known to the digit.

use std::path::Path;
use std::process::Command;

use metric_tests::expected::{Amount, Expected, names};
use metric_tests::shipped;
use metric_tests::tool::Tool;
use support::{Board, Driver, Machine, Test, module};
use traffic::ddr::Ddr;

use crate::ddr::{quiet_controllers, start};
use crate::{TOLERANCE, masters, pcie, stat, tools};

macro_rules! tests {
    ($($function:ident),*) => {
        vec![$(Test::new(stringify!($function), $function)),*]
    };
}

pub fn tests(machine: &Machine) -> Vec<Test> {
    let mut tests = match machine.board {
        Board::Imx8mp => tests![a_1080p60_display_shows_under_lcdif1_alone],
        Board::Imx8mm => tests![utilization_is_the_same_at_any_clock],
        Board::Imx8mn => tests![a_million_read_cycles_are_eight_million_bytes],
        Board::Imx8qm => tests![two_controllers_give_one_exact_total],
        Board::Kunpeng => tests![perf_pmu_filter_picks_one_pmu],
        _ => Vec::new(),
    };
    // These need the QM's identifier, or unbinding. The C driver has neither.
    tests.extend(match (machine.driver, machine.board) {
        (Driver::Rust, Board::Imx8qm) => tests![
            plain_perf_stat_prints_one_figure_for_two_controllers,
            the_total_does_without_the_second_controller
        ],
        (Driver::Rust, Board::Imx8dxl) => tests![the_masters_group_does_without_the_db_pmu],
        _ => Vec::new(),
    });
    tests
}

/// Checks that each tool gives one figure for `metric`.
#[track_caller]
fn assert_figure(
    machine: &Machine,
    workload: &str,
    metric: &str,
    (value, unit): (f64, &'static str),
    tolerance: f64,
) {
    let mut expected = Expected::default();
    expected.add(metric, Amount::Fixed(value), unit);
    for &tool in tools(machine) {
        expected.check(
            &stat(tool, machine, metric, workload),
            &names([metric]),
            tolerance,
        );
    }
}

fn a_1080p60_display_shows_under_lcdif1_alone(machine: &Machine) {
    quiet_controllers(machine.board);
    support::sh(&format!(
        "traffic ddr --id 0x68 --read {}",
        1920 * 1080 * 60 * 4
    ));
    let mut expected = Expected::default();
    let mut metrics = names([]);
    for master in masters::at_ddr(machine.board) {
        let metric = format!("ddr_read_bandwidth.{}", master.name);
        let rate = if master.name == "lcdif1" {
            497.664
        } else {
            0.0
        };
        expected.add(&metric, Amount::Fixed(rate), "MB/s");
        metrics.insert(metric);
    }
    assert!(metrics.contains("ddr_read_bandwidth.lcdif1"));
    let list = Vec::from_iter(metrics.clone()).join(",");
    for &tool in tools(machine) {
        expected.check(&stat(tool, machine, &list, "sleep 1"), &metrics, TOLERANCE);
    }
}

fn utilization_is_the_same_at_any_clock(machine: &Machine) {
    for megahertz in [750, 600, 100] {
        let model = quiet_controllers(machine.board)[0];
        model.set_clock_hz(megahertz * 1_000_000).unwrap();
        let capacity = megahertz as f64 * 16e6;
        start(&model, 0, 0, [0.15 * capacity, 0.10 * capacity]);
        assert_figure(machine, "sleep 0.5", "ddr_utilization", (25.0, "%"), 0.001);
    }
}

fn a_million_read_cycles_are_eight_million_bytes(machine: &Machine) {
    let model = quiet_controllers(machine.board)[0];
    let bytes = 1_000_000 * model.bytes_per_cycle();
    let workload = format!("traffic ddr --id 0 --exact --read {bytes}");
    assert_figure(machine, &workload, "ddr_read_bytes", (8e6, "bytes"), 0.0);
}

fn two_controllers_give_one_exact_total(machine: &Machine) {
    let size = quiet_controllers(machine.board)[0].bytes_per_cycle();
    let inject = |pmu, cycles: u64| {
        format!(
            "traffic ddr --pmu {pmu} --id 0 --exact --read {}",
            cycles * size
        )
    };
    let workload = format!("{} && {}", inject(0, 22_748), inject(1, 24_640));
    assert_figure(
        machine,
        &workload,
        "ddr_read_bytes",
        (758_208.0, "bytes"),
        0.0,
    );
}

fn plain_perf_stat_prints_one_figure_for_two_controllers(machine: &Machine) {
    quiet_controllers(machine.board);
    let text = support::sh(
        "traffic ddr --pmu 0 --id 0 --read 1000000000; traffic ddr --pmu 1 --id 0 --read 500000000; \
         perf stat -a -M ddr_read_bandwidth sleep 2",
    );
    let words: Vec<_> = text.split_whitespace().collect();
    let figures: Vec<_> = words
        .windows(3)
        .filter(|w| w[1..] == ["MB/s", "ddr_read_bandwidth"])
        .collect();
    assert_eq!(figures.len(), 1, "{text}");
    let figure: f64 = figures[0][0].replace(',', "").parse().unwrap();
    assert!((figure / 1500.0 - 1.0).abs() < TOLERANCE, "{text}");
}

fn the_total_does_without_the_second_controller(machine: &Machine) {
    start(&quiet_controllers(machine.board)[0], 0, 0, [700e6, 200e6]);
    unbind("b110000.ddr-pmu");
    assert_figure(
        machine,
        "sleep 1",
        "ddr_bandwidth",
        (900.0, "MB/s"),
        TOLERANCE,
    );
}

fn the_masters_group_does_without_the_db_pmu(machine: &Machine) {
    start(
        &quiet_controllers(machine.board)[0],
        0,
        0x2802,
        [200e6, 50e6],
    );
    start(&Ddr::open_db(0).unwrap(), 2, 0x500, [200e6, 50e6]);
    unbind("b110000.db-pmu");
    for &tool in tools(machine) {
        let report = stat(tool, machine, "ddr_masters", "sleep 1");
        let busy: Vec<_> = report
            .figures
            .iter()
            .filter(|figure| figure.value != 0.0)
            .collect();
        let mut expected = [
            ("ddr_bandwidth.lcdif", 250.0),
            ("ddr_read_bandwidth.lcdif", 200.0),
            ("ddr_write_bandwidth.lcdif", 50.0),
        ]
        .to_vec();
        assert_eq!(busy.len(), expected.len(), "{busy:?}");
        expected.retain(|&(name, rate)| {
            !busy
                .iter()
                .any(|f| f.metric == name && (f.value / rate - 1.0).abs() < TOLERANCE)
        });
        assert!(expected.is_empty(), "{expected:?} are not in {busy:?}");
    }
}

/// For the rest of the boot, so a board's tests do this last.
fn unbind(device: &str) {
    module::unbind(&Path::new("/sys/bus/platform/devices").join(device)).unwrap();
}

fn perf_pmu_filter_picks_one_pmu(machine: &Machine) {
    let expected = pcie::play_for(1);
    let options = ["-M", "pcie", "--pmu-filter", pcie::PMUS[0]];
    let report = Tool::Perf.stat(Command::new("perf"), &options, "sleep 1");
    let groups = shipped::groups(&shipped::directory_of(machine.board));
    expected.check(&report, &groups["pcie"], TOLERANCE);
}

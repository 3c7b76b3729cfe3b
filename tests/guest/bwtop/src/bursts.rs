// SPDX-License-Identifier: GPL-2.0

//! `bwtop bursts`

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use support::{read, sh, write};
use traffic::Pace;
use traffic::ddr::{Ddr, Source};

use crate::{assert_near, json_lines, number};

const DISPLAY: &str = "traffic ddr --id 0x68 --read 2000000000";

/// The lines of a kind.
fn bursts(arguments: &str) -> impl Fn(&str) -> Vec<Value> + use<> {
    let lines = json_lines(&format!("bwtop bursts --json {arguments}"));
    move |kind| {
        lines
            .iter()
            .filter(|line| line["kind"] == kind)
            .cloned()
            .collect()
    }
}

fn count(bursts: &[Value], master: &str) -> usize {
    bursts
        .iter()
        .filter(|burst| burst["master"] == master)
        .count()
}

pub fn one_burst_is_put_down_to_its_master() {
    sh(DISPLAY);
    let lines = bursts(
        "-- sh -c 'traffic ddr --id 0x73 --read 8000000000 --for 0.02 --after 0.1; sleep 0.2'",
    );
    let ([burst], [summary]) = (&lines("burst")[..], &lines("summary")[..]) else {
        panic!("not one burst: {:?}", lines("burst"))
    };
    assert!(
        burst["master"] == "npu" && summary["master"] == "npu" && summary["bursts"] == 1,
        "{burst}"
    );
    assert_near(&burst["peak"], 10_000.0);
    assert_near(&burst["excess_bytes"], 160e6);
    assert!(
        (0.0189..0.0211).contains(&number(&burst["duration"])),
        "{burst}"
    );
    // The command starts after a tenth of a second.
    assert!((0.2..0.22).contains(&number(&burst["time"])), "{burst}");
}

pub fn short_bursts_are_traced_beside_a_master_that_moves_more() {
    sh(&format!(
        "{DISPLAY}; traffic ddr --id 0x73 --read 8000000000 --for 0.003 --every 0.035"
    ));
    let all = bursts("--above 50% -- sleep 1.8")("burst");
    assert!((56..=58).contains(&all.len()), "{}", all.len());
    let named = count(&all, "npu");
    println!("{named} of {}", all.len());
    assert!(
        named >= 40
            && all
                .iter()
                .filter(|burst| !burst["master"].is_null())
                .count()
                == named
    );
}

pub fn two_bursting_masters_each_get_their_own() {
    // Their rates tell which burst is whose, and their phases keep them apart.
    sh(&format!(
        "{DISPLAY}; traffic ddr --id 0x73 --read 8000000000 --for 0.003 --every 0.04
        traffic ddr --id 0x70 --read 5000000000 --for 0.004 --every 0.04 --after 0.015"
    ));
    let all = bursts("-- sleep 1.8")("burst");
    let (high, low): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|burst| number(&burst["peak"]) > 8500.0);
    println!(
        "{} of {}, {} of {}",
        count(&high, "npu"),
        high.len(),
        count(&low, "3d"),
        low.len()
    );
    assert!(count(&high, "npu") >= 15 && count(&low, "3d") >= 15);
    assert_eq!((count(&high, "3d"), count(&low, "npu")), (0, 0));
}

pub fn steady_traffic_gives_no_burst() {
    sh(DISPLAY);
    let lines = bursts("-- sleep 0.6");
    assert_eq!(lines("burst").len(), 0);
    assert_near(&lines("run")[0]["peak"], 2000.0);
}

pub fn a_burst_is_not_attributed_where_there_is_no_filter() {
    let burst = "traffic ddr --id 1 --read 4000000000 --for 0.02; sleep 0.05";
    // At a higher threshold, the first or last millisecond may stay below it and be left out.
    let text = sh(&format!(
        "bwtop --identifier i.MX8QM bursts --above 10 -- sh -c '{burst}'"
    ));
    println!("{text}");
    assert!(
        text.matches("not attributed").count() == 2 && text.contains("cannot tell masters apart")
    );
    assert!(text.contains("no filter for masters; 80.0 MB were read and 0.0 MB written"));
    let said = sh("! bwtop --identifier i.MX8QM bursts --suspects npu true");
    assert!(said.contains("leave out --suspects"), "{said}");
}

pub fn a_long_burst_is_reported_with_its_master() {
    for (length, seen) in [(0.8, 0.8), (2.0, 2.0), (60.0, 2.2)] {
        sh(&format!("traffic stop; {DISPLAY}"));
        let burst = format!("traffic ddr --id 0x73 --read 8000000000 --for {length}");
        let all = bursts(&format!(
            "-- sh -c '{burst}; sleep {}'",
            f64::min(length + 0.1, 2.1)
        ))("burst");
        assert!(all.len() == 1 && all[0]["master"] == "npu", "{all:?}");
        assert_near(&all[0]["excess_bytes"], seen * 8e9);
        assert_eq!(all[0]["lasts"], length > seen);
    }
}

/// `nobody` may count, but gets no real-time priority.
pub fn twenty_bursts_are_found_under_load_or_the_loss_is_told() {
    let paranoid = "/proc/sys/kernel/perf_event_paranoid";
    let level = read(paranoid);
    write(paranoid, "0");
    let is_done = AtomicBool::new(false);
    let [root, nobody] = thread::scope(|scope| {
        // Not `spin_loop`, at which the emulator would let the other CPU run.
        let spin = || {
            while !is_done.load(Relaxed) {
                std::hint::black_box(());
            }
        };
        (0..4).for_each(|_| _ = scope.spawn(spin));
        let outputs = [0, 65534].map(|user| {
            sh("traffic stop; traffic ddr --id 0x73 --read 8000000000 --for 0.002 --every 0.015 --after 0.2");
            let job = "sleep 0.5";
            Command::new("bwtop").args(["bursts", "--json", "sh", "-c", job]).uid(user).output()
        });
        is_done.store(true, Relaxed);
        outputs.map(Result::unwrap)
    });
    write(paranoid, &level);
    for (output, must_see_all) in [(root, true), (nobody, false)] {
        let [lines, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let lines: Vec<Value> = lines
            .lines()
            .map(|it| serde_json::from_str(it).unwrap())
            .collect();
        let all = Vec::from_iter(lines.iter().filter(|line| line["kind"] == "burst"));
        let first = number(&all[0]["time"]);
        let found = all
            .iter()
            .filter(|it| number(&it["time"]) < first + 0.2925)
            .count();
        println!("{found} of 20; {said}");
        let is_told = said.contains("of the time was watched");
        assert!(found == 20 || !must_see_all && is_told);
        assert!(is_told || all.iter().all(|it| number(&it["peak"]) > 7800.0));
    }
}

pub fn a_time_in_which_bwtop_was_stopped_is_a_gap() {
    let job = "kill -STOP $PPID; traffic ddr --id 0x73 --read 8700000000 --for 2; sleep 30; kill -CONT $PPID";
    sh(&format!(
        "{DISPLAY}; bwtop bursts --json -o /tmp/run.json -- sh -c '{job}'"
    ));
    let lines = json_lines("cat /tmp/run.json");
    let [gap, run] = &lines[..] else {
        panic!("{lines:?}")
    };
    assert_eq!(gap["kind"], "gap");
    assert_near(&gap["duration"], 30.0);
    assert!(
        run["peak"].is_null() || number(&run["peak"]) < 2040.0,
        "{run}"
    );
    assert!(sh("bwtop report /tmp/run.json").contains("of the time was watched"));
}

/// perf's group takes every counter whenever it has its turn.
pub fn a_report_says_how_much_was_watched_beside_the_view() {
    sh("traffic ddr --id 0x7c --read 4000000000 --for 0.01 --every 0.04");
    let rival =
        "perf stat -a -o /dev/null -e '{imx8_ddr0/read/,imx8_ddr0/write/,imx8_ddr0/activate/}'";
    let live = sh(&format!(
        "{rival} bwtop -o /dev/null -- bwtop bursts --json -o /tmp/run.json -- sleep 1.8"
    ));
    let warning = live
        .lines()
        .find(|line| line.contains("of the time was watched"))
        .expect(&live);
    let report = sh("bwtop report /tmp/run.json");
    assert!(
        report.contains(warning) && report.contains("traffic: ~"),
        "{report}"
    );
}

pub fn no_one_master_is_named_for_a_burst_of_three() {
    // They move 20, 30 and 30 MB, each beginning before the last has ended. A command for each
    // would take long enough to part them.
    let ddr = Ddr::open(0).unwrap();
    let start = ddr.now() + Duration::from_millis(200);
    for (id, megabytes, lag) in [(0x71, 20, 0), (0x70, 30, 3), (0x73, 30, 9)] {
        let pace = Pace::Repeat {
            rate: 4_000_000_000,
            bytes: megabytes * 1_000_000,
            after: start + Duration::from_millis(lag) - ddr.now(),
            every: Duration::from_millis(50),
        };
        ddr.start(Source::read(id), pace).unwrap();
    }
    sh(DISPLAY);
    let mut all = bursts("-- sleep 3")("burst");
    // The end of the run may cut one off before the others have joined in.
    all.retain(|burst| burst["lasts"] == false);
    assert!(
        all.len() >= 58 && all.iter().all(|burst| burst["master"].is_null()),
        "{all:?}"
    );
}

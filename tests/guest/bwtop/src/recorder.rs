// SPDX-License-Identifier: GPL-2.0

//! `bwtop record`, and the report of its directory.

use std::path::Path;

use serde_json::Value;
use support::sh;

use crate::masters::SCENE;
use crate::{assert_near, json_lines, number};

const NIGHT: &str = include_str!("../../../../emulator/demo/night.sh");
/// Once the recorder in /tmp/night has watched for longer than an event's time before.
const READY: &str = "until [ -s /tmp/night/watched.json ]; do sleep 0.05; done; sleep 0.3";

/// The report's lines of the times watched, and of the events. It must have nothing to complain of.
fn report(dir: &str) -> (Vec<Value>, Vec<Value>) {
    assert_eq!(sh(&format!("bwtop report {dir} 2>&1 >/dev/null")), "");
    let lines = json_lines(&format!("bwtop report --json {dir}"));
    lines.into_iter().partition(|it| it["kind"] == "watched")
}

fn record(arguments: &str, commands: &str) -> Vec<Value> {
    sh(&format!(
        "rm -rf /tmp/night; bwtop record -o /tmp/night {arguments} & {READY}
        {commands}; sleep 0.1; kill $!; wait $!"
    ));
    report("/tmp/night").1
}

/// With both CPUs busy the emulator keeps bwtop waiting for milliseconds, so one may be missed.
pub fn the_report_names_who_starved_the_display() {
    let is_imx9 = Path::new("/sys/bus/event_source/devices/imx9_ddr0").exists();
    let is_named = |_| {
        let text = sh(&format!("{SCENE}\n{NIGHT}"));
        println!("{text}");
        let (head, event) = text.split_once("\nEvent 1, ").expect(&text);
        assert!(head.contains("\n1 event\n") && head.contains("minutes"));
        let heading = event.lines().next().unwrap();
        assert!(heading.ends_with("kernel: lcdif: underrun"));
        event.contains(if is_imx9 { "jpeg_dec" } else { "vpu2" })
    };
    assert!((0..2).any(is_named));
}

pub fn a_clock_that_has_dropped_is_the_verdict() {
    sh("traffic ddr --id 0x68 --read 500000000");
    let events = record(
        "--on-kmsg 'under(run|flow)'",
        "echo 'first underrun' >/dev/kmsg; echo 'no matter' >/dev/kmsg; sleep 0.1
        traffic set ddr --clock 100000000; sleep 0.02; echo 'an underflow' >/dev/kmsg",
    );
    let [roomy, slow] = &events[..] else {
        panic!("{} events", events.len())
    };
    let [first, second] = [roomy, slow].map(|it| it["verdict"].as_str().unwrap());
    assert!(first.contains("bandwidth was not the cause"), "{first}");
    assert!(!second.contains("not the cause"), "{second}");
    assert!(
        second.starts_with("The DDR clock had dropped from 1000 to "),
        "{second}"
    );
    let levels = slow["milliseconds"].as_array().unwrap();
    assert_near(&levels[levels.len() - 1]["clock"], 100.0);
    assert_near(&levels[levels.len() - 1]["read"], 500.0);
}

pub fn a_threshold_makes_an_event_where_there_is_no_filter() {
    let events = record(
        "--identifier i.MX8QM --bus-bits 32 --above 3000 --before 20 --after 30",
        "traffic ddr --id 0 --write 4000000000 --for 0.01",
    );
    let [event] = &events[..] else {
        panic!("{} events", events.len())
    };
    assert_eq!(event["text"], "above 3000 MB/s");
    let levels = event["milliseconds"].as_array().unwrap().iter();
    let bytes = levels.map(|it| number(&it["write"]) * number(&it["duration"]));
    assert_near(bytes.sum::<f64>(), 40.0);
}

pub fn a_directory_can_be_read_whenever_the_recorder_is_killed() {
    sh("rm -rf /tmp/night; mkdir /tmp/night");
    let mut earlier = Vec::new();
    // Each event is written at once, so that many of these moments lie in a write.
    for round in 0..12 {
        sh(&format!(
            "bwtop record -o /tmp/night --bus-bits 32 --on-kmsg storm --after 0 --before 20 & own=$!
            while :; do echo storm >/dev/kmsg; sleep 0.002; done &
            sleep 0.{:04}; kill -9 $own $!; wait",
            round * 137 + std::process::id() % 100
        ));
        let (_, events) = report("/tmp/night");
        assert!(events.starts_with(&earlier));
        earlier = events;
    }
    assert!(earlier.len() > 12, "{}", earlier.len());
}

pub fn a_burst_that_outlives_the_recorder_is_not_denied() {
    sh(&format!(
        "rm -rf /tmp/night; bwtop record -o /tmp/night --on-kmsg underrun & {READY}
        traffic ddr --id 0 --read 4000000000; sleep 0.1; echo underrun >/dev/kmsg; sleep 0.3
        kill -9 $!; wait"
    ));
    let verdict = report("/tmp/night").1[0]["verdict"].to_string();
    assert!(verdict.contains("A burst had begun 1"), "{verdict}");
}

pub fn a_full_disk_loses_neither_the_event_nor_the_hours() {
    let text = sh(&format!(
        "rm -rf /tmp/night; mkdir /tmp/night; mount -t tmpfs -o size=256k small /tmp/night
        bwtop record -o /tmp/night --on-kmsg underrun & {READY}
        cat /dev/zero >/tmp/night/filler 2>/dev/null; echo underrun >/dev/kmsg; sleep 1.2
        bwtop report /tmp/night; rm /tmp/night/filler; sleep 1.2; kill -9 $!; wait"
    ));
    let (watches, events) = report("/tmp/night");
    sh("umount /tmp/night");
    assert_eq!(text.matches("No space left").count(), 1, "{text}");
    assert!(text.contains("1 event, 1 not kept"), "{text}");
    assert!(events.len() == 1 && number(&watches[0]["duration"]) >= 1.0);
}

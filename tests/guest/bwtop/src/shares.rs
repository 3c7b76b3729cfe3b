// SPDX-License-Identifier: GPL-2.0

//! The masters of a burst, and the processes behind the CPU's.

use std::path::Path;
use std::process::{Child, Command};

use serde_json::Value;
use support::sh;

use crate::masters::SCENE;
use crate::{json_lines, number};

/// A process that keeps a CPU busy until it is dropped.
struct Hog(Child);

impl Hog {
    fn on(cpu: u32) -> Self {
        let mask = (1 << cpu).to_string();
        let arguments = [&mask, "awk", "BEGIN { for (;;); }"];
        Self(Command::new("taskset").args(arguments).spawn().unwrap())
    }
}

impl Drop for Hog {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn is_imx95() -> bool {
    Path::new("/sys/bus/event_source/devices/imx9_ddr0").exists()
}

fn bursts(job: &str) -> Vec<Value> {
    let mut lines = json_lines(&format!("bwtop bursts --json -- sh -c '{job}'"));
    lines.retain(|line| line["kind"] == "burst");
    lines
}

fn find<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    list.as_array()?.iter().find(|it| it["name"] == name)
}

/// With both CPUs busy the emulator keeps bwtop waiting for milliseconds, so one may be missed.
pub fn one_burst_over_the_scene_is_named_while_the_cpus_are_busy() {
    let strangers = match is_imx95() {
        true => [
            ("vpu_secndy", 0x190),
            ("usb1", 0x140),
            ("usdhc1", 0xb0),
            ("disp_blit", 0x350),
        ],
        false => [("vpu2", 0x7d), ("usb1", 0x78), ("isp1", 0x6d), ("2d", 0x71)],
    };
    let flows = [("read", 3e9), ("write", 4e9), ("read", 8e9), ("write", 6e9)];
    // The emulator keeps room for all of the scene at once, which would fill an i.MX8MP.
    let left_out = if is_imx95() { "nobody" } else { "npu" };
    sh(&format!(
        "{SCENE}\nSCENE=$(echo \"$SCENE\" | grep -v {left_out}); start_scene $$"
    ));
    let _hogs = [0, 1].map(Hog::on);
    let mut job = String::new();
    for (n, ((_, id), (side, rate))) in strangers.into_iter().zip(flows).enumerate() {
        let after = 0.5 + 0.2 * n as f64;
        job += &format!("traffic ddr --id {id} --{side} {rate} --for 0.01 --after {after}; ");
    }
    let all = bursts(&(job + "sleep 1.2"));
    let mut named = 0;
    for ((name, _), (_, rate)) in strangers.into_iter().zip(flows) {
        let own = all
            .iter()
            .filter_map(|it| Some((it, find(&it["masters"], name)?)));
        for (burst, share) in own {
            println!("{burst}");
            let truth = (0.01 * rate / number(&burst["excess_bytes"])).min(1.0);
            named += u32::from((number(&share["low"])..=number(&share["high"])).contains(&truth));
        }
    }
    assert!((3..=4).contains(&named), "{named} of 4");
}

/// One process has had its CPU since before the start, and the other is gone before the burst is.
/// The bursts are long, as beside a busy CPU the emulator makes each look wait for milliseconds.
pub fn a_burst_of_the_cpu_says_who_was_running() {
    let (cpu, other) = if is_imx95() {
        ("a55_0", 0x10)
    } else {
        ("a53", 0x73)
    };
    let hog = Hog::on(1);
    let job = format!(
        "traffic ddr --id {other} --read 4000000000 --for 0.3; sleep 0.4
        traffic ddr --id 0 --read 4000000000 --for 0.4 --after 0.02; sleep 0.12
        taskset 1 dd if=/dev/zero of=/dev/null 2>&- & sleep 0.2; kill $!; sleep 0.2"
    );
    let all = bursts(&job);
    let [first, second] = &all[..] else {
        panic!("not two bursts: {all:?}")
    };
    println!("{second}");
    assert!(
        first["master"] == "npu" && first["tasks"].is_null(),
        "{first}"
    );
    assert_eq!(second["master"], cpu);
    let [awk, dd] = ["awk", "dd"].map(|name| find(&second["tasks"], name).unwrap());
    assert_eq!(awk["pid"], hog.0.id());
    assert!((0.9..=1.0).contains(&number(&awk["share"])));
    // It lives for half of the burst, and shares its CPU with bwtop. That seems to run for as long
    // as the emulator keeps it waiting for the other CPU.
    let own = find(&second["tasks"], "bwtop").map_or(0.1, |it| number(&it["share"]));
    assert!((0.45 - own..0.55).contains(&number(&dd["share"])));
    let burst = "traffic ddr --id 0 --read 4000000000 --for 0.3; sleep 0.4";
    let text = sh(&format!("bwtop bursts -- sh -c '{burst}'"));
    println!("{text}");
    assert!(text.contains(&format!("awk (PID {}) was running for ", hog.0.id())));
}

pub fn a_suspect_that_is_no_master_is_refused() {
    for (name, cure) in [
        ("npo", "did you mean 'npu'?"),
        ("gpu", "the 3D GPU"),
        ("0x10000", "they are "),
    ] {
        let said = sh(&format!("! bwtop bursts --suspects 3d,{name} true"));
        assert!(said.contains(name) && said.contains(cure), "{said}");
    }
    sh("bwtop bursts --suspects 3d,NPU,0x1a3 true");
}

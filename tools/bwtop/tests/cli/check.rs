// SPDX-License-Identifier: GPL-2.0

use serde_json::{Value, json};

use crate::{Outcome, Sysfs};

const MISTAKES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mistakes");

fn machine() -> Sysfs {
    let imc = [
        ("events/cas_count_read", "event=4"),
        ("events/cas_count_read.scale", "6.103515625e-5"),
    ];
    Sysfs::empty()
        .imx8(Some("i.MX8MP"))
        .kunpeng()
        .pmu("devices/uncore_imc_0", &imc)
}

fn check(path: &str, options: &[&str]) -> Outcome {
    let machine = machine();
    let tree = machine.path("");
    Sysfs::empty().bwtop(&[&["check", path, "--sysfs", tree.to_str().unwrap()], options].concat())
}

/// The kinds of the errors in a report.
fn errors(outcome: &Outcome) -> Vec<&str> {
    outcome
        .stdout
        .lines()
        .filter_map(|line| line.split_once(" error[")?.1.split(']').next())
        .collect()
}

/// Checks a sound metric after `change`, as the file `path`.
fn check_changed(path: &str, change: &Value) -> Outcome {
    let sound = std::fs::read(format!(
        "{MISTAKES}/none/arch/arm64/nxp/soc/sys/metrics.json"
    ));
    let mut metrics: Value = serde_json::from_slice(&sound.unwrap()).unwrap();
    metrics[0]
        .as_object_mut()
        .unwrap()
        .extend(change.as_object().unwrap().clone());
    let dir = Sysfs::empty();
    dir.put(
        "",
        &[
            (path, &metrics.to_string()),
            ("arch/x86/mapfile.csv", "V-1-1,v1,known,core"),
        ],
    );
    check(dir.path("").to_str().unwrap(), &[])
}

#[test]
fn each_mistake_is_reported_with_file_metric_and_cause() {
    for (kind, cause) in [
        ("syntax", "expected ')'"),
        ("duplicate", "defines this name already"),
        (
            "unknown-event",
            "no event 'raed-cycles'; did you mean 'read-cycles'?",
        ),
        ("unknown-term", "no term 'axid'; did you mean 'axi_id'?"),
        ("hyphen", "column 15"),
        ("rate-unit", "ScaleUnit"),
        ("sysfs-scale", "6.103515625e-5"),
        ("compat", "'i.MX8MP'"),
        ("directory", "VENDOR/NAME/sys/"),
        ("pair", "rx_mwr_cnt@port=0x2@"),
    ] {
        let outcome = check(&format!("{MISTAKES}/{kind}"), &[]);
        assert_eq!(
            (outcome.status, errors(&outcome)),
            (1, vec![kind]),
            "{}",
            outcome.stdout
        );
        let line = outcome
            .stdout
            .lines()
            .find(|line| line.contains("error["))
            .unwrap();
        assert!(
            line.contains("/metrics.json: reads: ") && line.contains(cause),
            "{line}"
        );
    }
}

#[test]
fn a_sound_file_passes_every_check() {
    let outcome = check(&format!("{MISTAKES}/none"), &["--strict"]);
    assert_eq!(
        (outcome.status, &*outcome.stdout),
        (0, "1 metric, 0 errors, 0 warnings\n")
    );
}

#[test]
fn a_doubt_about_style_fails_only_a_strict_check() {
    let lenient = check(&format!("{MISTAKES}/style"), &[]);
    assert!(
        lenient
            .stdout
            .contains("reads: warning[style]: no MetricGroup"),
        "{}",
        lenient.stdout
    );
    assert_eq!(
        (
            lenient.status,
            check(&format!("{MISTAKES}/style"), &["--strict"]).status
        ),
        (0, 1)
    );
}

#[test]
fn events_are_checked_against_live_pmus_and_otherwise_reported_as_not_run() {
    let arguments = ["check", &format!("{MISTAKES}/unknown-event")];
    assert_eq!(errors(&machine().bwtop(&arguments)), ["unknown-event"]);
    let without = Sysfs::empty().bwtop(&arguments);
    assert_eq!(without.status, 0);
    assert!(
        without
            .stdout
            .starts_with("not run for 1 metric: checks of events"),
        "{}",
        without.stdout
    );
}

#[test]
fn other_forms_of_each_mistake_are_found_and_their_look_alikes_are_not() {
    let hisi = |expr| json!({"MetricExpr": expr, "Compat": "0x30", "Unit": "hisi_pcie,core"});
    for (change, kind) in [
        (json!({"MetricExpr": "d_ratio(cycles,cycles)"}), "syntax"),
        (json!({"MetricExpr": "cycles / 1E6"}), "syntax"),
        (json!({"MetricExpr": "2 * -cycles"}), "syntax"),
        (json!({"MetricExpr": "imx8_ddr0/cycles/"}), "syntax"),
        (json!({"ScaleUnit": "MB/s"}), "syntax"),
        (json!({"MetricExpr": "read-cycles"}), "hyphen"),
        (
            json!({"MetricExpr": "imx8_ddr0@cycles@-imx8_ddr0@cycles@ * -1"}),
            "",
        ),
        (json!({"MetricExpr": "imx8_dr0@cycles@"}), "unknown-event"),
        (json!({"MetricExpr": "x@y@ if has_event(x@y@) else 0"}), ""),
        (
            json!({"MetricExpr": r"cycles@axi_id\=0x10000@"}),
            "unknown-term",
        ),
        (json!({"ScaleUnit": "1e-6"}), "rate-unit"),
        (
            json!({"ScaleUnit": "1", "MetricExpr": "user_time / duration_time"}),
            "",
        ),
        (json!({"Compat": "i.MX8(MP"}), "compat"),
        (json!({"Compat": "i.mx8mp"}), "compat"),
        (json!({"Compat": "i.MX8PM"}), "compat"),
        (json!({"Compat": "i.MX8MM;i.MX8MP"}), "compat"),
        (json!({"Compat": ""}), "compat"),
        (
            hisi(
                r"hisi_pcie0_core1@event\=0x10\,port\=1@ / hisi_pcie0_core1@event\=0x10010\,port\=2@",
            ),
            "pair",
        ),
        (
            hisi(r"rx_mwr_latency@port\=1\,len_mode\=0@ / rx_mwr_cnt@port\=0x1@"),
            "",
        ),
    ] {
        let outcome = check_changed("arch/arm64/nxp/soc/sys/m.json", &change);
        assert_eq!(
            errors(&outcome).first().unwrap_or(&""),
            &kind,
            "{change}\n{}",
            outcome.stdout
        );
    }
}

#[test]
fn a_file_is_blamed_only_where_perf_would_not_load_it() {
    for (path, compat, loaded) in [
        ("arch/aarch64/nxp/soc/sys/m.json", "i.MX8MP", false),
        ("arch/arm64/m.json", "i.MX8MP", false),
        ("arch/arm64/a/b/c/sys/m.json", "i.MX8MP", false),
        ("arch/x86/unknown/m.json", "", false),
        ("arch/x86/known/m.json", "", true),
        ("for-bwtop-only/m.json", "i.MX8MP", true),
    ] {
        let outcome = check_changed(path, &json!({"Compat": compat}));
        assert_eq!(
            errors(&outcome),
            &["directory"][usize::from(loaded)..],
            "{path}"
        );
    }
}

#[test]
fn a_path_with_nothing_to_check_fails() {
    assert_eq!(check("/no/such/directory", &[]).status, 1);
    assert_eq!(
        check(Sysfs::empty().path("").to_str().unwrap(), &[]).status,
        1
    );
}

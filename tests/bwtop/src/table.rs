// SPDX-License-Identifier: GPL-2.0

//! The table of masters, as plain text.

use support::sh;

use crate::{assert_near, words};

/// A GPU, a display, a camera, and an ID that no master has.
pub fn start_masters() {
    sh("traffic ddr --id 0x70 --read 800000000 --write 300000000
        traffic ddr --id 0x68 --read 497664000
        traffic ddr --id 0x6a --write 400000000
        traffic ddr --id 0x55 --read 350000000");
}

/// The first words of the rows of the first table.
pub fn row_names(text: &str) -> Vec<&str> {
    let names = text.lines().filter_map(|line| line.split(' ').next());
    names
        .skip_while(|&name| name != "MASTER")
        .skip(1)
        .take_while(|&name| name != "idle")
        .collect()
}

pub fn masters_are_sorted_by_use_with_the_rest_as_other() {
    start_masters();
    let text = sh("bwtop -- sleep 2");
    println!("{text}");
    assert_eq!(row_names(&text), ["3d", "lcdif1", "isi1", "other"]);
    let totals = words(&text, "imx8_ddr0");
    assert!(
        !totals.concat().contains('~'),
        "the totals have counters of their own"
    );
    for (word, injected) in [(1, 1647.664), (4, 700.0), (7, 2347.664 / 160.0)] {
        assert_near(totals[word], injected);
    }
    for (master, column, injected) in [
        ("3d", 0, 800.0),
        ("3d", 1, 300.0),
        ("isi1", 1, 400.0),
        ("other", 0, 350.0),
    ] {
        let shown = words(&text, master)[column];
        assert!(shown.starts_with('~'));
        assert_near(shown, injected);
    }
    // 28 masters, each with a turn for reads and one for writes.
    let measured: f64 = words(&text, "3d")[3].trim_end_matches('%').parse().unwrap();
    assert!((1.4..=100.0 / 56.0).contains(&measured), "{measured}");
}

pub fn masters_are_in_bursts_where_bytes_are_not_counted() {
    sh("traffic ddr --id 0x02 --read 640000000; traffic ddr --id 0x77 --read 320000000");
    let text = sh("bwtop -n 1");
    println!("{text}");
    assert_near(words(&text, "imx8_ddr0")[1], 960.0);
    assert_eq!(words(&text, "MASTER")[0], "(kbursts/s)");
    assert_near(words(&text, "dispmix")[0], 10_000.0);
    assert_near(words(&text, "other")[0], 5_000.0);
}

pub fn each_pmu_has_its_own_table_of_masters() {
    sh(
        "traffic ddr --id 0x1812 --read 300000000; traffic db --id 0x302 --port 2 --write 100000000",
    );
    let text = sh("bwtop -n 1");
    println!("{text}");
    let (ddr, db) = text.split_once("imx8_db0").unwrap();
    assert_near(words(ddr, "edma2")[0], 300.0);
    assert_near(words(db, "edma2")[1], 100.0);
}

pub fn controllers_are_shown_once_the_soc_is_named() {
    sh("traffic ddr --pmu 0 --id 0 --read 1000000000; traffic ddr --pmu 1 --id 0 --read 500000000");
    assert!(sh("! bwtop -n 1").contains("--identifier"));
    let text = sh("bwtop -n 1 --identifier i.MX8QM");
    println!("{text}");
    assert_near(words(&text, "imx8_ddr0 + imx8_ddr1")[1], 1500.0);
    assert_near(words(&text, "ddr0")[0], 1000.0);
    assert_near(words(&text, "ddr1")[0], 500.0);
    assert_eq!(text.matches("CONTROLLER").count(), 1);
}

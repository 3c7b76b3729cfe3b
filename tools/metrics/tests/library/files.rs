// SPDX-License-Identifier: GPL-2.0

use std::fs;

use perf_metrics::{Catalog, MAX_FILE_SIZE, Metric};

const CLEAN: &str = r#"[
  { "MetricName": "reads", "MetricExpr": "a / 2", "MetricGroup": "ddr; Mine",
    "BriefDescription": "Größe\n  in µs", "ScaleUnit": "9.765625e-4KB" }
]
"#;

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Metric>, String> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("m.json"), bytes).unwrap();
    fs::write(dir.path().join("._m.json"), b"\0\x05\x16\x07").unwrap();
    let (catalog, errors) = Catalog::read(dir.path());
    match errors.into_iter().next() {
        Some(error) => Err(error.cause),
        None => Ok(catalog.metrics().cloned().collect()),
    }
}

#[test]
fn a_file_with_crlf_or_a_byte_order_mark_reads_like_a_clean_one() {
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [CLEAN.into(), windows.into_bytes(), utf16] {
        let metric = &read(bytes).unwrap()[0];
        assert_eq!((&*metric.name, &*metric.expr), ("reads", "a / 2"));
        assert_eq!(metric.description, "Größe in µs");
        assert_eq!(metric.groups, ["ddr", "Mine"]);
        assert_eq!(metric.scale(), Some((1.0 / 1024.0, "KB")));
    }
}

#[test]
fn a_unit_that_starts_with_e_is_not_taken_for_an_exponent() {
    let metrics = read(CLEAN.replace("9.765625e-4KB", "1e3events")).unwrap();
    assert_eq!(metrics[0].scale(), Some((1000.0, "events")));
}

#[test]
fn a_file_is_read_up_to_the_size_limit_and_refused_past_it() {
    let padded = |size: u64| format!("{CLEAN}{}", " ".repeat(size as usize - CLEAN.len()));
    assert_eq!(read(padded(MAX_FILE_SIZE)).unwrap().len(), 1);
    assert_eq!(
        read(padded(MAX_FILE_SIZE + 1)).unwrap_err(),
        "larger than the limit of 4 MiB"
    );
}

#[test]
fn a_bad_file_is_refused_with_the_place_and_the_cause() {
    for (text, cause) in [
        (CLEAN.replace("\" }", "\", }"), "trailing comma at line 3"),
        (
            CLEAN.replace("MetricExpr", "MetricExp"),
            "entry 1 (\"reads\"): MetricExpr is missing",
        ),
        (
            CLEAN.replace("\"a / 2\"", "2"),
            "MetricExpr must be a string",
        ),
        (
            CLEAN.replace("reads", r"\u001b[2J"),
            "MetricName has a control character",
        ),
        ("[".repeat(100_000), "not a JSON array of objects"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

// SPDX-License-Identifier: GPL-2.0

//! A file for node_exporter's textfile collector.

use std::fmt::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::AtomicFile;
use crate::figure::Figure;
use crate::measure::{Sample, Sink, Summary};
use crate::series::Series;

pub struct Textfile {
    file: AtomicFile,
    labels: Vec<String>,
}

/// Names go in labels, where any text is allowed.
fn labels(series: &Series) -> String {
    let pairs = [
        ("metric", Some(series.name())),
        ("unit", Some(series.formula.unit)),
        ("pmu", series.pmu()),
        ("device", series.device.as_deref()),
    ];
    let escape = |text: &str| {
        text.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n")
    };
    let pairs = pairs
        .iter()
        .filter_map(|&(key, text)| Some(format!("{key}=\"{}\"", escape(text?))));
    pairs.collect::<Vec<_>>().join(",")
}

impl Textfile {
    pub(super) fn new(file: AtomicFile, series: &[Series]) -> Self {
        Self {
            file,
            labels: series.iter().map(labels).collect(),
        }
    }
}

fn gauge(text: &mut String, name: &str, help: &str) -> std::fmt::Result {
    writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge")
}

impl Sink for Textfile {
    fn interval(&mut self, sample: &Sample) -> Result<()> {
        let mut text = String::new();
        let mut family = |name, help, value: fn(&Figure) -> f64| {
            gauge(&mut text, name, help)?;
            let figures = self.labels.iter().zip(&sample.figures);
            figures
                .filter_map(|(labels, figure)| Some((labels, value(figure.as_ref()?))))
                .try_for_each(|(labels, value)| writeln!(text, "{name}{{{labels}}} {value}"))
        };
        family(
            "bwtop_value",
            "A metric over the last interval, in its unit.",
            |f| f.value,
        )?;
        let help = "The part of the interval that was counted. Below 1, the value is an estimate.";
        family("bwtop_measured_ratio", help, |f| f.measured)?;
        let name = "bwtop_last_update_timestamp_seconds";
        gauge(&mut text, name, "When the last interval ended.")?;
        writeln!(
            text,
            "{name} {:.3}",
            SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64()
        )?;
        self.file.replace(&text)
    }

    fn finish(&mut self, _summary: &Summary) -> Result<()> {
        Ok(())
    }
}

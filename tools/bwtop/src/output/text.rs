// SPDX-License-Identifier: GPL-2.0

//! `stat`'s figures for people.

use std::io::{self, Write};

use crate::figure::Figure;
use crate::measure::{Sample, Summary};
use crate::series::Series;

const DECIMALS: usize = 3;
const WIDTH: usize = 12;

pub struct Table {
    /// Each series' name, padded, and its unit.
    rows: Vec<(String, String)>,
    heading: String,
}

impl Table {
    pub fn new(series: &[Series]) -> Self {
        let labels: Vec<_> = series.iter().map(|one| one.label(series)).collect();
        let width = labels
            .iter()
            .map(|label| label.chars().count())
            .fold("METRIC".len(), usize::max);
        let row = |(label, series): (&String, &Series)| {
            (format!("{label:width$}"), series.formula.unit.into())
        };
        Self {
            rows: labels.iter().zip(series).map(row).collect(),
            heading: format!("{:width$}", "METRIC"),
        }
    }

    pub fn interval(&self, out: &mut impl Write, sample: &Sample, header: bool) -> io::Result<()> {
        if header {
            writeln!(out, "{:>9}  {} {:>WIDTH$}", "TIME", self.heading, "VALUE")?;
        }
        let time = format!("{:9.3}  ", sample.time);
        for ((label, unit), figure) in self.rows.iter().zip(&sample.figures) {
            out.write_all(time.as_bytes())?;
            row(out, label, *figure, &[], unit)?;
        }
        Ok(())
    }

    pub fn summary(
        &self,
        out: &mut impl Write,
        summary: &Summary,
        after_intervals: bool,
    ) -> io::Result<()> {
        let intervals = summary
            .peaks
            .iter()
            .flatten()
            .map(|peaks| peaks.intervals)
            .max();
        let columns = if intervals.is_some() {
            &["WHOLE RUN", "MEAN", "P99", "MAX"][..]
        } else {
            &["VALUE"]
        };
        write!(
            out,
            "{}{}",
            if after_intervals { "\n" } else { "" },
            self.heading
        )?;
        columns
            .iter()
            .try_for_each(|column| write!(out, " {column:>WIDTH$}"))?;
        writeln!(out)?;
        for (index, (label, unit)) in self.rows.iter().enumerate() {
            let peaks = summary.peaks[index].map_or(vec![], |p| vec![p.mean, p.p99, p.max]);
            row(out, label, summary.total.figures[index], &peaks, unit)?;
        }
        write!(out, "\n{:.3} s elapsed", summary.total.time)?;
        if let Some(intervals) = intervals {
            let longest = summary.longest_interval * 1e3;
            write!(out, "; intervals: {intervals}, the longest {longest:.1} ms")?;
        }
        writeln!(out)
    }
}

fn row(
    out: &mut impl Write,
    label: &str,
    figure: Option<Figure>,
    more: &[f64],
    unit: &str,
) -> io::Result<()> {
    let Some(figure) = figure else {
        return writeln!(out, "{label} {:>WIDTH$}", "no value");
    };
    out.write_all(label.as_bytes())?;
    for &value in [figure.value].iter().chain(more) {
        write!(out, " {:>WIDTH$}", figure.show(value, DECIMALS))?;
    }
    if figure.estimate {
        writeln!(out, " {unit}  (measured {})", figure.show_measured())
    } else {
        writeln!(out, " {unit}")
    }
}

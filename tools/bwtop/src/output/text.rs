// SPDX-License-Identifier: GPL-2.0

//! `stat`'s figures for people.

use std::io::{self, Write};

use crate::figure::Figure;
use crate::measure::{Peaks, Sample, Summary};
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
            row(out, label, *figure, None, unit)?;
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
            row(
                out,
                label,
                summary.total.figures[index],
                summary.peaks[index],
                unit,
            )?;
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
    peaks: Option<Peaks>,
    unit: &str,
) -> io::Result<()> {
    let Some(figure) = figure else {
        return writeln!(out, "{label} {:>WIDTH$}", "no value");
    };
    write!(
        out,
        "{label} {:>WIDTH$}",
        figure.show(figure.value, DECIMALS)
    )?;
    if let Some(peaks) = peaks {
        // The percentile comes from a histogram, and so is always an estimate.
        let p99 = Figure {
            estimate: true,
            ..figure
        }
        .show(peaks.p99, DECIMALS);
        let [mean, max] = [peaks.mean, peaks.max].map(|value| figure.show(value, DECIMALS));
        write!(out, " {mean:>WIDTH$} {p99:>WIDTH$} {max:>WIDTH$}")?;
    }
    if figure.estimate {
        writeln!(out, " {unit}  (measured {})", figure.show_measured())
    } else {
        writeln!(out, " {unit}")
    }
}

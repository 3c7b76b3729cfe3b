// SPDX-License-Identifier: GPL-2.0

//! What `stat` prints, and the files that a run can keep.

mod prometheus;
mod record;
mod svg;
mod text;

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use self::record::Record;
use crate::cli::Run;
use crate::measure::{Sample, Sink, Sinks, Summary};
use crate::note;
use crate::series::Series;

/// The sinks for `--svg` and `--prometheus`.
pub fn files<'a>(args: &Run, series: &'a [Series<'a>]) -> Result<Sinks<'a>> {
    let mut sinks: Sinks = Vec::new();
    if let Some(path) = &args.svg {
        sinks.push(Box::new(svg::Plot::new(AtomicFile::new(path)?, series)));
    }
    if let Some(path) = &args.prometheus {
        sinks.push(Box::new(prometheus::Textfile::new(
            AtomicFile::new(path)?,
            series,
        )));
    }
    Ok(sinks)
}

/// A file that readers see whole or not at all.
struct AtomicFile(PathBuf);

impl AtomicFile {
    /// Fails now if the file could not be written, rather than after an hour's run.
    fn new(path: &Path) -> Result<Self> {
        let file = Self(path.canonicalize().unwrap_or(path.into()));
        ensure!(
            file.0.is_file() || !file.0.exists(),
            "{} is not a regular file",
            path.display()
        );
        file.temporary().with_context(|| file.failure())?;
        Ok(file)
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.0.display())
    }

    fn temporary(&self) -> std::io::Result<NamedTempFile> {
        // Less the umask, as for any new file: the reader is seldom root.
        let mode = Permissions::from_mode(0o666);
        tempfile::Builder::new()
            .permissions(mode)
            .tempfile_in(self.0.parent().unwrap_or(&self.0))
    }

    fn replace(&self, contents: &str) -> Result<()> {
        let write = || {
            let mut file = self.temporary()?;
            file.write_all(contents.as_bytes())?;
            file.persist(&self.0)
                .map(drop)
                .map_err(|failure| failure.error)
        };
        write().with_context(|| self.failure())
    }
}

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
    Csv,
}

pub struct Printer<'a> {
    series: &'a [Series<'a>],
    format: Format,
    each_interval: bool,
    out: BufWriter<Box<dyn Write>>,
    table: text::Table,
    has_header: bool,
}

impl<'a> Printer<'a> {
    pub fn new(
        series: &'a [Series<'a>],
        format: Format,
        each_interval: bool,
        out: BufWriter<Box<dyn Write>>,
    ) -> Self {
        Self {
            series,
            format,
            each_interval,
            out,
            table: text::Table::new(series),
            has_header: false,
        }
    }

    fn print(&mut self, sample: &Sample, summary: Option<&Summary>) -> Result<()> {
        let records = Record::all(self.series, sample, summary);
        let header = !std::mem::replace(&mut self.has_header, true);
        let out = &mut self.out;
        match (self.format, summary) {
            (Format::Json, _) => record::json(out, records),
            (Format::Csv, _) => record::csv(out, records, header),
            (Format::Text, None) => self.table.interval(out, sample, header),
            (Format::Text, Some(summary)) => self.table.summary(out, summary, !header),
        }
        .and_then(|()| out.flush())
        .context("cannot print")
    }
}

impl Sink for Printer<'_> {
    fn interval(&mut self, sample: &Sample) -> Result<()> {
        if self.each_interval {
            self.print(sample, None)
        } else {
            Ok(())
        }
    }

    fn finish(&mut self, summary: &Summary) -> Result<()> {
        self.print(&summary.total, Some(summary))?;
        let missing = self
            .series
            .iter()
            .zip(&summary.total.figures)
            .filter(|(_, f)| f.is_none());
        let missing: Vec<_> = missing
            .map(|(series, _)| series.label(self.series))
            .collect();
        if !missing.is_empty() {
            note(format_args!(
                "no value for {}: no counter was free in time, or the formula divides by zero",
                missing.join(", ")
            ));
        }
        Ok(())
    }
}

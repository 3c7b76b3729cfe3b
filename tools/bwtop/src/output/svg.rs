// SPDX-License-Identifier: GPL-2.0

//! A plot of the run, with a panel for each unit.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::AtomicFile;
use crate::measure::{Sample, Sink, Summary};
use crate::series::Series;

/// The most points that a line keeps. Past that, neighbours are merged.
const POINTS: usize = 512;
const WIDTH: u32 = 1100;
const LEGEND_WIDTH: u32 = 350;
const PANEL_HEIGHT: u32 = 300;
const FONT: &str = "sans-serif";
/// Colours that people with the common kinds of colour blindness can tell apart, on white.
const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(51, 34, 136),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(90, 90, 90),
];

/// One or more intervals. Their maximum is kept, so that merging hides no burst.
#[derive(Clone, Copy)]
struct Point {
    end: f32,
    seconds: f32,
    mean: f32,
    max: f32,
}

impl Point {
    fn merge(self, next: Self) -> Self {
        let seconds = self.seconds + next.seconds;
        let mean = (self.mean * self.seconds + next.mean * next.seconds) / seconds;
        Self {
            end: next.end,
            seconds,
            mean,
            max: self.max.max(next.max),
        }
    }
}

struct Trace {
    points: Vec<Point>,
    /// How often the points have been halved in number.
    halvings: u32,
    /// How many more intervals belong in the last point.
    room: u64,
}

impl Trace {
    /// Takes all its memory now, so that a long run needs no more than a short one.
    fn new() -> Self {
        // Not zeros, whose pages the kernel would supply only when they are first used.
        let unused = Point {
            end: f32::NAN,
            seconds: f32::NAN,
            mean: f32::NAN,
            max: f32::NAN,
        };
        let mut points = vec![unused; POINTS];
        points.clear();
        Self {
            points,
            halvings: 0,
            room: 0,
        }
    }

    fn add(&mut self, point: Point) {
        if let (Some(last), 1..) = (self.points.last_mut(), self.room) {
            *last = last.merge(point);
            self.room -= 1;
            return;
        }
        if self.points.len() == POINTS {
            for pair in 0..POINTS / 2 {
                self.points[pair] = self.points[2 * pair].merge(self.points[2 * pair + 1]);
            }
            self.points.truncate(POINTS / 2);
            self.halvings += 1;
        }
        self.points.push(point);
        self.room = (1 << self.halvings) - 1;
    }

    fn max(&self) -> f32 {
        self.points
            .iter()
            .map(|point| point.max)
            .fold(0.0, f32::max)
    }

    /// Steps rather than slopes: a figure holds for its whole interval.
    fn steps(&self, value: fn(&Point) -> f32) -> impl Iterator<Item = (f32, f32)> {
        let mut start = self
            .points
            .first()
            .map_or(0.0, |first| (first.end - first.seconds).max(0.0));
        self.points.iter().flat_map(move |point| {
            [
                (std::mem::replace(&mut start, point.end), value(point)),
                (point.end, value(point)),
            ]
        })
    }
}

pub struct Plot<'a> {
    file: AtomicFile,
    series: &'a [Series<'a>],
    traces: Vec<Trace>,
}

impl<'a> Plot<'a> {
    pub(super) fn new(file: AtomicFile, series: &'a [Series<'a>]) -> Self {
        Self {
            file,
            series,
            traces: series.iter().map(|_| Trace::new()).collect(),
        }
    }

    fn panel(
        &self,
        area: &DrawingArea<SVGBackend, Shift>,
        unit: &str,
        total: &Sample,
    ) -> Result<()> {
        let mut lines: Vec<_> = (0..self.series.len())
            .filter(|&i| self.series[i].formula.unit == unit)
            .collect();
        lines.sort_by(|&a, &b| self.traces[b].max().total_cmp(&self.traces[a].max()));
        let busy = lines
            .iter()
            .filter(|&&index| self.traces[index].max() > 0.0)
            .count();
        let drawn = if lines.len() > COLOURS.len() {
            busy.clamp(1, COLOURS.len())
        } else {
            lines.len()
        };
        let top = Some(self.traces[lines[0]].max() * 1.05)
            .filter(|&top| top > 0.0)
            .unwrap_or(1.0);
        let bottom = lines
            .iter()
            .flat_map(|&i| &self.traces[i].points)
            .fold(0.0, |low, p| p.mean.min(low));

        let (left, legend) = area.split_horizontally(WIDTH - LEGEND_WIDTH);
        let mut chart = ChartBuilder::on(&left)
            .margin(14)
            .x_label_area_size(38)
            .y_label_area_size(72)
            .build_cartesian_2d(0.0..total.time as f32, bottom..top)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style((FONT, 15))
            .y_labels(7)
            .y_label_formatter(&|&value| tick(value))
            .x_desc("seconds")
            .y_desc(unit)
            .draw()?;

        let mut y = 22;
        let mut caption = |text: String, colour: Option<RGBColor>| {
            if let Some(colour) = colour {
                legend.draw(&PathElement::new(
                    [(0, y + 5), (18, y + 5)],
                    colour.stroke_width(3),
                ))?;
            }
            y += 20;
            legend.draw(&Text::new(text, (26, y - 20), (FONT, 15)))
        };
        let mut any_estimate = false;
        for (&index, colour) in lines[..drawn].iter().zip(COLOURS) {
            let trace = &self.traces[index];
            if trace.halvings > 0 {
                chart.draw_series(LineSeries::new(trace.steps(|p| p.max), colour.mix(0.4)))?;
            }
            let mut label = self.series[index].label(self.series);
            if let Some(figure) = total.figures[index].filter(|figure| figure.estimate) {
                label = format!("~ {label}, {}", figure.show_measured());
                any_estimate = true;
            }
            chart.draw_series(LineSeries::new(
                trace.steps(|p| p.mean),
                colour.stroke_width(2),
            ))?;
            caption(label, Some(colour))?;
        }
        if drawn < lines.len() {
            let kind = if busy > drawn { "smaller" } else { "idle" };
            caption(
                format!("{} {kind} metrics are not drawn", lines.len() - drawn),
                None,
            )?;
        }
        if any_estimate {
            caption("~ an estimate, from that part of the time".into(), None)?;
        }
        if self.traces[lines[0]].halvings > 0 {
            caption("faint: the highest interval within each step".into(), None)?;
        }
        Ok(())
    }
}

fn tick(value: f32) -> String {
    // Six digits drop the noise that steps of 0.1 gather.
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(0.0);
    if rounded.abs() >= 1e6 {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}

impl Sink for Plot<'_> {
    fn interval(&mut self, sample: &Sample) -> Result<()> {
        for (trace, figure) in self.traces.iter_mut().zip(&sample.figures) {
            if let Some(figure) = figure {
                let (value, seconds) = (figure.value as f32, figure.seconds as f32);
                trace.add(Point {
                    end: sample.time as f32,
                    seconds,
                    mean: value,
                    max: value,
                });
            }
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> Result<()> {
        let mut units = Vec::new();
        for series in self.series {
            if !units.contains(&series.formula.unit) {
                units.push(series.formula.unit);
            }
        }
        let mut svg = String::new();
        {
            let size = (WIDTH, PANEL_HEIGHT * units.len() as u32);
            let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            page.fill(&WHITE)?;
            for (area, unit) in page.split_evenly((units.len(), 1)).iter().zip(units) {
                self.panel(area, unit, &summary.total)?;
            }
            page.present()?;
        }
        self.file.replace(&svg)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_few_points_but_its_burst_and_its_mean() {
        let mut trace = Trace::new();
        for n in 1..=100_000 {
            let value = if n == 31_337 { 100_001.0 } else { 1.0 };
            trace.add(Point {
                end: n as f32,
                seconds: 1.0,
                mean: value,
                max: value,
            });
        }
        assert!((POINTS / 2..=POINTS).contains(&trace.points.len()));
        assert_eq!(trace.max(), 100_001.0);
        let area: f32 = trace
            .points
            .iter()
            .map(|point| point.mean * point.seconds)
            .sum();
        assert!((area / 200_000.0 - 1.0).abs() < 1e-3, "{area}");
    }
}

// SPDX-License-Identifier: GPL-2.0

//! A run: counting from its start to its end, and handing the records to the outputs.

use std::hash::{BuildHasher, RandomState};
use std::process::{self, ExitCode};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rustix::process::Pid;

use crate::driver::{has, has_c_driver};
use crate::estimate::Estimator;
use crate::gate::Gate;
use crate::library::{Library, Width};
use crate::measure::{FileLimit, Meter, Stop, Wakeup, Wakeups, Workload, run_promptly, survey};
use crate::output::{self, Sinks};
use crate::plan::Plan;
use crate::record::{Gap, Origin, Sample, Summary};
use crate::settings::{Schedule, Settings, Subject};
use crate::{is_closed_pipe, note, report_error};

/// A wake-up that is later than this may have been held by a suspend.
const LATE: Duration = Duration::from_millis(500);

pub fn run(mut library: Library, settings: &Settings) -> Result<ExitCode> {
    let file_limit = FileLimit::raise();
    survey(&mut library, &settings.subject)?;
    let plan = Plan::new(&library, &settings.subject)?;
    let notes: Vec<_> = plan.withheld.notes().collect();
    notes.iter().for_each(note);
    let (meter, wiring) = Meter::open(&plan, &library.machine.sysfs)?;
    let on_c_driver = plan.pmus().into_iter().find(|pmu| has_c_driver(pmu));
    if let Some(pmu) = on_c_driver {
        note(format_args!(
            "{} has the kernel's C driver: if perf or another bwtop counts at the same time, \
             the figures of both may be wrong",
            pmu.name
        ));
    }
    let seed = RandomState::new().hash_one(());
    let mut estimator = Estimator::new(&plan, wiring, seed);
    if let Subject::Bursts(threshold) = settings.subject {
        estimator.find_bursts(threshold, !seed);
    }
    if let Some(status) = settings.gate.refuse_unless_among(estimator.labels()) {
        return Ok(status);
    }
    let command = Arc::new(OnceLock::new());
    let wakeups = Wakeups::with_signals({
        let command = command.clone();
        move |stop| leave_if_stalled(stop, &command)
    })?;
    let context = output::Context {
        sections: &plan.sections,
        origin: Origin {
            host: Some(rustix::system::uname().nodename().to_string_lossy().into()),
            machine: library.model(),
        },
        notes,
        on_c_driver: on_c_driver.is_some(),
        has_filter: !plan.shared.is_empty(),
        wake: {
            let wakeups = wakeups.clone();
            Arc::new(move || wakeups.send(Wakeup::Output))
        },
    };
    let run = Run {
        schedule: &settings.schedule,
        gate: &settings.gate,
        sinks: output::open(settings, context)?,
        meter,
        estimator,
        wakeups,
        file_limit,
        workload: None,
        command,
        report_at: None,
        width_note: width_note(&library, &plan),
    };
    run.run()
}

/// What to say of the bus's width where it was to be measured. The view says it itself.
fn width_note(library: &Library, plan: &Plan) -> Option<&'static str> {
    let depends = plan.pmus().into_iter().any(|pmu| {
        let counts_cycles = plan.counts(pmu, "read-cycles") || plan.counts(pmu, "write-cycles");
        counts_cycles && has(pmu, "enhanced_filter") == Some(true)
    });
    match library
        .width
        .filter(|_| depends && plan.sections.is_empty())?
    {
        Width::Measured(16) => {
            Some("a cycle moved 8 bytes, so the bus is taken to be 16 bits wide; see --bus-bits")
        }
        Width::Assumed => Some(
            "the traffic at the start did not tell the bus's width, so 32 bits are assumed; see --bus-bits",
        ),
        _ => None,
    }
}

/// A reader that has stopped reading must not keep us from obeying a signal.
fn leave_if_stalled(stop: Stop, command: &OnceLock<Pid>) {
    output::wait_for_stall();
    if let Some(&pid) = command.get() {
        Workload::pass_on(pid, stop);
    }
    process::exit(128 + stop.signal);
}

/// Fails a run in which no counter was ever free.
fn counted(summary: &Summary) -> Result<()> {
    let total = &summary.total;
    let is_missed = |(index, _, figure): (_, _, Option<_>)| {
        figure.is_none() && total.gap(index) == Gap::NotCounted
    };
    match total.entries().all(is_missed) {
        true => Err(anyhow!(
            "nothing was counted: other users hold every counter, as pinned events do. Stop them"
        )),
        false => Ok(()),
    }
}

/// Why counting stopped.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Time,
    Count,
    Command,
    Signal(Stop),
}

struct Run<'a> {
    schedule: &'a Schedule,
    gate: &'a Gate,
    meter: Meter<'a>,
    estimator: Estimator<'a>,
    sinks: Sinks<'a>,
    wakeups: Wakeups,
    file_limit: FileLimit,
    workload: Option<Workload>,
    command: Arc<OnceLock<Pid>>,
    /// When the interval ends.
    report_at: Option<Instant>,
    width_note: Option<&'static str>,
}

impl Run<'_> {
    /// However the run ends, the sinks get what was measured until then.
    fn run(mut self) -> Result<ExitCode> {
        self.meter.start(&mut self.estimator)?;
        self.report_at = self
            .schedule
            .interval
            .map(|interval| Instant::now() + interval);
        let mut ending = self.margin();
        if let (Ok(Ending::Time), [name, rest @ ..]) = (&ending, &self.schedule.command[..]) {
            match self.file_limit.as_inherited(|| Workload::spawn(name, rest)) {
                Ok(workload) => {
                    self.command.get_or_init(|| workload.pid());
                    self.workload = Some(workload);
                }
                Err(status) => return Ok(status),
            }
        }
        // Only now, or the command would inherit the affinity and the priority.
        self.meter.move_to_owner();
        // A burst is dated by the turn that it begins in, which any other task could stretch.
        if self.estimator.finds_bursts() {
            run_promptly();
        }
        if let Ok(Ending::Time) = ending {
            ending = self.count(None);
        }
        if let Ok(Ending::Command) = ending {
            ending = self.margin();
        }
        let ending = ending.and_then(|ending| self.read_last(ending).map(|()| ending));

        let (summary, burst) = (self.estimator.summary(), self.estimator.unfinished_burst());
        let mut errors = Vec::new();
        let has_figures = ending.is_ok() || summary.intervals > 0;
        for sink in self.sinks.iter_mut().filter(|_| has_figures) {
            let last = burst.iter().try_for_each(|burst| sink.burst(burst));
            errors.extend(last.and_then(|()| sink.finish(&summary)).err());
        }
        // This gives the terminal back, before any error is printed.
        drop(self.sinks);
        let has_traffic = summary
            .total
            .figures
            .iter()
            .flatten()
            .any(|f| f.value > 0.0);
        self.width_note
            .filter(|_| has_traffic)
            .into_iter()
            .for_each(note);
        let is_count_reached = matches!(ending, Ok(Ending::Count));
        let signal = match ending {
            Ok(Ending::Signal(signal)) => Some(signal),
            Ok(_) => Some(Stop::TERMINATE),
            Err(error) => {
                // Our failure is no reason to kill the user's command, but a closed pipe is.
                let signal = is_closed_pipe(&error).then_some(Stop::TERMINATE);
                errors.insert(0, error);
                signal
            }
        };
        let cut_short = is_count_reached || !errors.is_empty();
        if errors.is_empty() {
            errors.extend(counted(&summary).err());
        }
        let failure = errors
            .iter()
            .find(|error| !is_closed_pipe(error))
            .map(report_error);
        let verdict = self.gate.judge(&summary, None);
        let status = match self.workload {
            Some(mut workload) => {
                let stopped_by_us = cut_short && !workload.has_ended()?;
                Some(workload.wait(signal, &self.wakeups)?).filter(|_| !stopped_by_us)
            }
            None => None,
        };
        let status = status.filter(|status| *status != ExitCode::SUCCESS);
        Ok(failure.or(status).or(verdict).unwrap_or(ExitCode::SUCCESS))
    }

    fn margin(&mut self) -> Result<Ending> {
        if self.schedule.command.is_empty() || self.schedule.margin.is_zero() {
            return Ok(Ending::Time);
        }
        self.count(Some(Instant::now() + self.schedule.margin))
    }

    /// When all counters should be read, even if no interval ends.
    fn next_readings(&self) -> Option<f64> {
        let times = [self.estimator.next_readings(), self.meter.next_readings()];
        times.into_iter().flatten().reduce(f64::min)
    }

    /// When to read next, and whether that ends the interval.
    fn next_step(&mut self) -> Option<(Instant, bool)> {
        let now = Instant::now();
        let pause = self.estimator.next_turn().or_else(|| {
            let due = self.next_readings()?;
            Some((due - self.meter.elapsed().as_secs_f64()).max(0.0))
        });
        // A sliver of a turn before the interval's end would tell nothing.
        let is_in_time = |pause: &Duration| {
            self.report_at
                .is_none_or(|end| now + *pause + *pause / 2 < end)
        };
        let pause = pause.map(Duration::from_secs_f64).filter(is_in_time);
        pause
            .map(|pause| (now + pause, false))
            .or(self.report_at.map(|end| (end, true)))
    }

    fn count(&mut self, until: Option<Instant>) -> Result<Ending> {
        let mut step = self.next_step();
        loop {
            match self.wakeups.next(step.map(|(deadline, _)| deadline)) {
                Wakeup::Deadline => {
                    step.map_or(Ok(()), |(due, ends_interval)| self.step(due, ends_interval))?;
                    if self.schedule.count == Some(self.estimator.intervals) {
                        return Ok(Ending::Count);
                    }
                    if until.is_some_and(|until| Instant::now() >= until) {
                        return Ok(Ending::Time);
                    }
                    step = self.next_step();
                }
                Wakeup::Child => {
                    if self
                        .workload
                        .as_mut()
                        .map(Workload::has_ended)
                        .transpose()?
                        == Some(true)
                    {
                        return Ok(Ending::Command);
                    }
                }
                Wakeup::Stop(signal) => return Ok(Ending::Signal(signal)),
                Wakeup::Output => {
                    for sink in &mut self.sinks {
                        if sink.attend()?.is_break() {
                            return Ok(Ending::Signal(Stop::TERMINATE));
                        }
                    }
                }
            }
        }
    }

    fn step(&mut self, due: Instant, ends_interval: bool) -> Result<()> {
        let now = self.meter.elapsed();
        let all = ends_interval
            || self
                .next_readings()
                .is_some_and(|at| now.as_secs_f64() >= at);
        let is_late = self.meter.started() + now > due + LATE;
        self.meter.read(&mut self.estimator, all, is_late)?;
        if !ends_interval {
            return self.meter.aim(&mut self.estimator);
        }
        // Keep to the grid, but do not make up for a delay with tiny intervals.
        let next = self.report_at.zip(self.schedule.interval);
        self.report_at =
            next.map(|(at, interval)| (at + interval).max(Instant::now() + interval / 2));
        // The next turn begins as soon as it can be chosen.
        let is_chosen_first = !self.estimator.finds_bursts();
        if is_chosen_first {
            self.meter.aim(&mut self.estimator)?;
        }
        let sample = self.estimator.interval();
        let burst = self.estimator.burst(&sample);
        if !is_chosen_first {
            self.meter.aim(&mut self.estimator)?;
        }
        for sink in &mut self.sinks {
            burst.iter().try_for_each(|burst| sink.burst(burst))?;
        }
        self.record(&sample)
    }

    fn read_last(&mut self, ending: Ending) -> Result<()> {
        self.meter.probe()?;
        if ending == Ending::Count {
            return Ok(());
        }
        self.meter.read(&mut self.estimator, true, false)?;
        let Some(interval) = self.schedule.interval else {
            return Ok(());
        };
        let last = self.estimator.interval();
        // A sliver of an interval counts in the total, but its rate would be a false peak.
        if self.estimator.intervals > 0 && last.seconds < interval.as_secs_f64() / 2.0 {
            return Ok(());
        }
        self.record(&last)
    }

    fn record(&mut self, sample: &Sample) -> Result<()> {
        self.estimator.tally(sample);
        self.sinks
            .iter_mut()
            .try_for_each(|sink| sink.interval(sample))
    }
}

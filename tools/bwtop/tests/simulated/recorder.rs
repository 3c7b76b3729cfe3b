// SPDX-License-Identifier: GPL-2.0

//! The flight recorder: what it keeps, what its directory survives, and the verdicts.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::sleep;
use std::time::Duration;

use bwtop::estimate::Threshold;
use bwtop::output::night::verdict;
use bwtop::output::{Recorder, Settings, Trigger};
use bwtop::record::night::{Cause, Event, Night, WATCH_FILE, Watch, event_file};
use bwtop::record::{Sample, Sink, Stamp, Summary};
use tempfile::TempDir;

use crate::board::*;

const MAX_SIZE: u64 = 250_000;

fn settings(dir: &Path) -> Settings {
    Settings {
        dir: dir.into(),
        max_size: MAX_SIZE,
        before: 0.2,
        after: 0.05,
        above: None,
    }
}

fn display() -> Flow {
    Flow::steady(LCDIF, [500.0, 100.0])
}

fn stamp(time: f64) -> Stamp {
    let (boottime, realtime) = (100.0, 1.8e9);
    Stamp { boottime, realtime }.later_by(time)
}

fn start(settings: Settings) -> (Recorder, SyncSender<Trigger>) {
    let (sender, triggers) = sync_channel(16);
    (Recorder::new(settings, triggers).unwrap(), sender)
}

fn log(sender: &SyncSender<Trigger>, time: f64) {
    let (stamp, cause, text) = (stamp(time), Cause::Kmsg, format!("underrun at {time}"));
    sender.send(Trigger { stamp, cause, text }).unwrap();
}

fn events(dir: &Path) -> Vec<Event> {
    let night = Night::open(dir).unwrap();
    Vec::from_iter(night.sizes.keys().map(|it| night.event(*it).unwrap()))
}

fn watches(dir: &Path) -> Vec<Watch> {
    Vec::from_iter(Night::open(dir).unwrap().watches.into_iter().flatten())
}

/// The events of a run in which the kernel logs a line at each of `lines`.
fn record(world: &World, above: Option<(&'static str, f64)>, lines: &[f64]) -> Vec<Event> {
    let (dir, records) = (TempDir::new().unwrap(), world.bursts(Threshold::Unusual));
    let (mut recorder, sender) = start(Settings {
        above,
        ..settings(dir.path())
    });
    let (mut bursts, mut lines) = (records.bursts.iter().peekable(), lines.iter().peekable());
    for sample in &records.intervals {
        while let Some(time) = lines.next_if(|time| **time <= sample.when.end) {
            log(&sender, *time);
        }
        while let Some(burst) = bursts.next_if(|it| it.when.end < sample.when.end - 1e-4) {
            recorder.burst(burst).unwrap();
        }
        let middle = sample.when.end - sample.when.seconds / 2.0;
        if bursts.peek().is_some_and(|it| it.when.start() < middle) {
            recorder.bursting(&sample.when).unwrap();
        }
        recorder.interval(sample).unwrap();
    }
    recorder.finish(&records.summary).unwrap();
    events(dir.path())
}

fn verdict_on(world: World) -> String {
    let [event] = &record(&world, None, &[0.5])[..] else {
        panic!("not one event")
    };
    verdict(event)
}

/// A recorder that is given the same millisecond over and over.
struct Quiet {
    recorder: Recorder,
    sender: SyncSender<Trigger>,
    sample: Sample,
}

impl Quiet {
    fn new(dir: &Path, time: f64) -> Self {
        Self::with(settings(dir), time)
    }

    fn with(settings: Settings, time: f64) -> Self {
        let mut run = World::new([display()], 0.01).bursts(Threshold::Unusual);
        let ((recorder, sender), mut sample) = (start(settings), run.intervals.remove(5));
        sample.when.end = time;
        Self {
            recorder,
            sender,
            sample,
        }
    }

    fn watch(&mut self, seconds: f64) {
        for _ in 0..(seconds * 1e3) as u32 {
            self.sample.when.end += 0.001;
            self.sample.when.stamp = Some(stamp(self.sample.when.end));
            self.recorder.interval(&self.sample).unwrap();
        }
    }

    fn end(mut self) {
        self.recorder.finish(&Summary::default()).unwrap();
    }
}

/// The writer is on a real clock, and the traffic is not.
fn wait_for(is_done: impl Fn() -> bool) {
    let has_come = (0..30_000).any(|_| {
        is_done() || {
            sleep(Duration::from_millis(1));
            false
        }
    });
    assert!(has_come);
}

fn report(dir: &Path, arguments: &[&str]) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bwtop"));
    let output = command
        .arg("report")
        .arg(dir)
        .args(arguments)
        .output()
        .unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code(), out.replace("\n  ", " "), error)
}

#[test]
fn an_event_has_each_millisecond_around_it_and_only_the_bursts_of_that_time() {
    let bursts = [(GPU, 0.2), (NPU, 0.46), (VPU, 0.52), (GPU, 0.6)];
    let flows = bursts.map(|(id, start)| once(id, 12_000.0, start, 0.02));
    let world = World::new([&flows[..], &[display()]].concat(), 0.8);
    let [event] = &record(&world, None, &[0.5, 0.51])[..] else {
        panic!("not one event")
    };
    assert_eq!((&*event.text, event.more), ("underrun at 0.5", 1));
    assert_eq!(event.when().stamp, Some(stamp(0.5)));
    assert!((250..=252).contains(&event.milliseconds.len()));
    for level in &event.milliseconds {
        let (from, to) = (0.5 + level.time - level.duration, 0.5 + level.time);
        let read = |it: &Flow| it.rates[0] * it.on(from, to) / level.duration;
        let truth: f64 = world.flows.iter().map(read).sum();
        let [read, write, busy, clock] = level.values().map(|it| it.unwrap().figure(1.0).value);
        assert!((read - truth).abs() < 15.0 && write == 100.0 && clock == 1000.0);
        assert!((busy - (truth + 100.0) / 160.0).abs() < 0.2);
    }
    let masters = Vec::from_iter(event.bursts.iter().map(|it| it.size.name()));
    assert_eq!(masters, ["npu", "vpu1"]);
    let text = verdict(event);
    let parts = ["79 % busy", "ended 20 ms before", "240.0 MB", "npu"];
    assert!(parts.iter().all(|it| text.contains(it)), "{text}");
}

#[test]
fn a_burst_that_outlasts_its_event_is_added_when_it_ends() {
    let text = verdict_on(World::new([display(), once(NPU, 12_000.0, 0.4, 0.5)], 1.0));
    assert!(
        text.contains("was under way") && text.contains("npu"),
        "{text}"
    );
}

#[test]
fn no_event_of_a_storm_within_one_burst_denies_the_burst() {
    let world = World::new([display(), once(NPU, 12_000.0, 0.3, 0.7)], 1.1);
    let (dir, records) = (TempDir::new().unwrap(), world.bursts(Threshold::Unusual));
    let burst = &records.bursts[0];
    let mut quiet = Quiet::with(
        Settings {
            before: 0.02,
            ..settings(dir.path())
        },
        0.3,
    );
    quiet.recorder.bursting(&burst.when).unwrap();
    quiet.watch(0.1);
    for number in 1..=10 {
        if number == 10 {
            quiet.recorder.burst(burst).unwrap();
            quiet.watch(0.2);
        }
        log(&quiet.sender, quiet.sample.when.end);
        quiet.watch(0.06);
        wait_for(|| dir.path().join(event_file(number)).exists());
    }
    quiet.end();
    let verdicts = Vec::from_iter(events(dir.path()).iter().map(verdict));
    for text in &verdicts[..8] {
        assert!(text.contains("under way") && text.contains("npu"), "{text}");
    }
    assert!(
        verdicts[8].contains("A burst had begun 580 ms before."),
        "{verdicts:?}"
    );
    assert!(
        verdicts[9].contains("No burst came before it."),
        "{verdicts:?}"
    );
}

#[test]
fn a_burst_that_has_not_ended_hides_no_earlier_one() {
    let world = World::new([display(), once(NPU, 12_000.0, 0.4, 0.05)], 0.6);
    let mut event = record(&world, None, &[0.5]).remove(0);
    event.open_burst = Some(-0.01);
    let text = verdict(&event);
    for part in ["had begun 10 ms before", "largest other burst", "npu"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn only_a_bus_that_was_seen_to_have_room_throughout_is_cleared() {
    let quiet = World::new([display()], 0.6);
    let is_cleared = |world: World| verdict_on(world).contains("bandwidth was not the cause");
    assert!(is_cleared(quiet.clone()));
    let [mut stalled, mut shared, mut slow, mut full] = [(); 4].map(|()| quiet.clone());
    stalled.stalls = vec![(0.4, 0.45)];
    shared.has_rival = true;
    slow.slow_until = 0.35;
    full.flows.push(steady(A53, 12_000.0));
    for (index, world) in [stalled, shared, full].into_iter().enumerate() {
        assert!(!is_cleared(world), "case {index}");
    }
    let mut late = quiet.clone();
    late.stalls = vec![(0.4, 0.403)];
    let text = verdict_on(late);
    assert!(
        text.contains("at most 1") && text.contains("not the cause"),
        "{text}"
    );
    let text = verdict_on(slow);
    assert!(
        text.starts_with("The DDR clock had dropped from 1000 to 100 MHz."),
        "{text}"
    );
    assert!(!text.contains("not the cause"), "{text}");
    let early = verdict(&record(&quiet, None, &[0.05])[0]);
    assert!(
        early.contains("of the 50 ms") && !early.contains("not the cause"),
        "{early}"
    );
}

#[test]
fn each_rise_above_the_threshold_is_an_event_and_hides_no_line_of_the_log() {
    let flows = [(0.3, 9000.0, 0.1), (0.45, 7000.0, 0.2), (0.7, 9000.0, 0.1)];
    let flows = flows.map(|(start, rate, length)| once(NPU, rate, start, length));
    for above in [("ddr_bandwidth", 8000.0), ("ddr_utilization", 50.0)] {
        let events = record(&World::new(flows, 1.0), Some(above), &[0.72]);
        // The burst before the second has moved more.
        let text = verdict(&events[1]);
        assert!(
            text.contains("A burst set it off: it moved 900.0 MB"),
            "{text}"
        );
        let moment = |it: &Event| ((it.when().stamp.unwrap().boottime - 100.0) * 100.0).round();
        let events = Vec::from_iter(events.iter().map(|it| (it.cause, moment(it))));
        let (threshold, line) = (Cause::Threshold, Cause::Kmsg);
        assert_eq!(events, [(threshold, 30.0), (threshold, 70.0), (line, 72.0)]);
    }
}

#[test]
fn a_storm_stays_within_the_size_and_leaves_the_first_events_and_room_for_later_ones() {
    let dir = TempDir::new().unwrap();
    let size = || {
        let files = fs::read_dir(dir.path()).unwrap().flatten();
        let files = files.filter_map(|it| it.metadata().ok());
        files
            .chain(dir.path().metadata())
            .map(|it| it.blocks() * 512)
            .sum::<u64>()
    };
    let mut first = Vec::new();
    for run in 0..3 {
        let mut quiet = Quiet::new(dir.path(), f64::from(run) * 1000.0);
        for line in 1..=40 {
            quiet.watch(if line == 40 { 60.0 } else { 1.0 });
            log(&quiet.sender, quiet.sample.when.end);
            quiet.watch(1.1);
            let number = (40 * run + line) as u64;
            wait_for(|| watches(dir.path()).iter().any(|it| it.events == number));
            assert!(size() <= MAX_SIZE, "{}", size());
        }
        quiet.end();
        let numbers = Vec::from_iter(events(dir.path()).iter().map(|it| it.number));
        assert!(size() > MAX_SIZE * 3 / 4);
        assert_eq!(numbers[..3], [1, 2, 3]);
        assert_eq!(numbers.last(), Some(&(40 * run as u64 + 40)));
        first.push(fs::read(dir.path().join(event_file(1))).unwrap());
    }
    assert_eq!(first[0], first[2]);
    let lost = 120 - events(dir.path()).len();
    let text = report(dir.path(), &[]).1;
    assert!(
        text.contains(&format!("120 events, {lost} not kept")),
        "{text}"
    );
}

#[test]
fn the_times_watched_are_told_through_restarts_and_sleep_however_many() {
    let dir = TempDir::new().unwrap();
    let mut quiet = Quiet::new(dir.path(), 0.5);
    quiet.watch(70.0);
    quiet.sample.when.end += 3600.0;
    quiet.watch(5.0);
    quiet.end();
    let text = report(dir.path(), &[]).1;
    let wanted = "Watched from 2027-01-15T08:00:00Z until 2027-01-15T08:01:10Z";
    assert!(
        text.contains("(1m 10s) on board, i.MX8MP, 32-bit bus.\n"),
        "{text}"
    );
    assert!(
        text.contains("(5.0s)") && text.ends_with("\n0 events\n"),
        "{text}"
    );
    assert!(text.starts_with(wanted), "{text}");
    for run in 0..30 {
        let mut quiet = Quiet::new(dir.path(), 4000.0 + 10.0 * f64::from(run));
        quiet.watch(2.0);
        quiet.end();
    }
    let all = watches(dir.path());
    let last = all.last().unwrap();
    assert_near(all.iter().map(|it| it.watched).sum(), 135.0, 1e-3);
    assert_near(last.when().stamp.unwrap().boottime, 4392.0, 1e-6);
    // The runs that had no room for a line of their own share the last one.
    assert_eq!(all.len(), 16);
    assert_near(last.duration, 162.0, 1e-3);
}

#[test]
fn an_hour_without_an_event_writes_under_20_kb() {
    let dir = TempDir::new().unwrap();
    let mut quiet = Quiet::new(dir.path(), 0.0);
    // A thread has the name of the one that started it.
    let name = |task: &Path| fs::read(task.join("comm")).ok();
    let is_ours = |task: &fs::DirEntry| name(&task.path()) == name("/proc/thread-self".as_ref());
    let mut writes_after = |seconds: f64, watched: f64| {
        quiet.watch(seconds);
        wait_for(|| {
            watches(dir.path())
                .first()
                .is_some_and(|it| it.watched > watched)
        });
        let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
        let own = fs::canonicalize("/proc/thread-self").unwrap();
        let writer = tasks.filter(|it| is_ours(it) && Some(&*it.file_name()) != own.file_name());
        let io =
            String::from_iter(writer.map(|it| fs::read_to_string(it.path().join("io")).unwrap()));
        let calls = io.lines().find_map(|line| line.strip_prefix("syscw: "));
        calls.unwrap().parse::<u64>().unwrap()
    };
    let (before, after) = (writes_after(10.0, 0.9), writes_after(3600.0, 3600.0));
    // Each write costs the disk a page.
    let written = (after - before) * 4096;
    println!("written in an hour with no event: {written} bytes");
    assert!((1..20_000).contains(&written));
    let text = report(dir.path(), &[]).1;
    assert!(
        text.contains("(1h 1s)") && text.contains("up to 15 minutes later"),
        "{text}"
    );
}

#[test]
fn what_a_power_cut_has_damaged_costs_nothing_else_and_recording_goes_on() {
    let dir = TempDir::new().unwrap();
    assert!(report(dir.path(), &[]).1.starts_with("No time is known"));
    let run = |time: f64| {
        let mut quiet = Quiet::new(dir.path(), time);
        quiet.watch(1.0);
        log(&quiet.sender, time + 1.0);
        quiet.watch(1.0);
        quiet.end();
    };
    [0.0, 10.0].into_iter().for_each(run);
    let mut lines = fs::read(dir.path().join(WATCH_FILE)).unwrap();
    lines[512..].fill(0);
    fs::write(dir.path().join(WATCH_FILE), &lines[..700]).unwrap();
    fs::write(dir.path().join(event_file(2)), "{\"kind\":\"ev").unwrap();
    fs::write(dir.path().join("event.tmp"), "{").unwrap();
    run(20.0);
    let (status, text, said) = report(dir.path(), &[]);
    assert_eq!((status, text.matches("Watched from").count()), (Some(0), 2));
    assert!(
        text.contains("underrun at 1 ") && text.contains("underrun at 21 "),
        "{text}"
    );
    assert!(said.contains("cannot read event-000002.json"), "{said}");

    let plot = dir.path().join("plot.svg");
    let (status, text, _) = report(
        dir.path(),
        &["--event", "3", "--svg", plot.to_str().unwrap()],
    );
    assert!(status == Some(0) && text.contains("Event 3") && !text.contains("Event 1"));
    assert!(
        fs::read_to_string(plot)
            .unwrap()
            .contains("ddr_write_bandwidth")
    );
    assert!(
        report(dir.path(), &["--event", "9"])
            .2
            .contains("has no event 9")
    );
}

#[test]
fn a_directory_that_is_in_use_is_too_full_or_is_anothers_is_refused_untouched() {
    let dir = TempDir::new().unwrap();
    let refusal = || {
        let error = Recorder::new(settings(dir.path()), sync_channel(0).1).err();
        format!("{:#}", error.unwrap())
    };
    fs::write(dir.path().join("notes"), [0; 300_000]).unwrap();
    assert!(refusal().contains("has other files"));
    assert!(
        report(dir.path(), &[])
            .2
            .contains("no directory of 'bwtop record'")
    );
    fs::write(dir.path().join(WATCH_FILE), "").unwrap();
    assert!(refusal().contains("more than --max-size"));
    fs::remove_file(dir.path().join("notes")).unwrap();
    let _first = start(settings(dir.path()));
    assert!(refusal().contains("another bwtop"));
}

// SPDX-License-Identifier: GPL-2.0

//! What the moments before an event say of its cause.

use crate::output::Outputs;
use crate::output::bursts::whose;
use crate::record::names::{CLOCK, DDR_READ, UTILIZATION};
use crate::record::night::{Cause, Event, Level};
use crate::record::{Burst, Summary, show_share};

/// A bus that is busy for less of each millisecond, in percent, has room. Real DRAM is full not far
/// above that.
const ROOMY: f64 = 50.0;
/// A clock below this part of its fastest has dropped.
const SLOW: f64 = 0.75;

fn clock(event: &Event) -> Option<String> {
    let before = event.milliseconds.iter().filter(|it| it.time <= 0.0);
    // The run's last moments are too short to tell a rate by.
    let whole = before.filter(|it| it.duration >= Level::NOMINAL / 2.0);
    let clocks = whole.filter_map(|it| Some(it.clock?.figure(it.duration)));
    let (slowest, top) = (
        clocks.min_by(|a, b| a.high().total_cmp(&b.high()))?,
        event.top_clock?,
    );
    (slowest.high() < SLOW * top).then(|| {
        let slowest = slowest.shown(0);
        format!("The DDR clock had dropped from {top:.0} to {slowest} MHz.")
    })
}

/// How full the bus was, and whether that clears it.
fn bus(event: &Event, summary: &Summary) -> Option<(String, bool)> {
    let (_, peaks) = summary.find(|label| label.metric == UTILIZATION);
    let (peaks, start) = (peaks?, event.when().end);
    let [low, high] = peaks.max.bounds;
    let is_exact = high <= 1.01 * low;
    if high >= ROOMY && !is_exact {
        let unseen = (peaks.watched < 1.0).then(|| {
            let part = show_share(peaks.watched);
            format!(", and only {part} of the time was watched")
        });
        let unseen = unseen.unwrap_or_default();
        let text = format!(
            "The bus was at least {:.0} % busy in the worst millisecond{unseen}",
            low.floor()
        );
        return Some((text, false));
    }
    let is_whole = start + Level::NOMINAL >= event.before;
    let time = (!is_whole).then(|| format!(" of the {:.0} ms that were watched", start * 1e3));
    let time = time.unwrap_or_default();
    let busy = match is_exact {
        true => format!("{high:.0}"),
        false => format!("at most {:.0}", high.ceil()),
    };
    let text = format!("The bus was {busy} % busy in the worst millisecond{time}");
    Some((text, high < ROOMY && is_whole))
}

fn has_set_off(event: &Event, burst: &Burst) -> bool {
    event.cause == Cause::Threshold && burst.when.end > event.when().end - Level::NOMINAL / 2.0
}

fn burst(event: &Event, burst: &Burst, name: &str) -> String {
    let ago = (event.when().end - burst.when.end) * 1e3;
    let which = match ago {
        _ if has_set_off(event, burst) => "A burst set it off".into(),
        ..0.5 => format!("The largest {name} was under way"),
        _ => format!("The largest {name} had ended {ago:.0} ms before"),
    };
    let (length, size) = (
        burst.when.seconds * 1e3,
        burst.size.excess_bytes as f64 / 1e6,
    );
    format!(
        "{which}: it moved {size:.1} MB above the usual level in {length:.0} ms, {}.",
        whose(burst)
    )
}

/// The bursts that had begun by the event: any that set it off, and then the largest first.
pub fn earlier_bursts(event: &Event) -> Vec<Burst> {
    let moment = event.when().end;
    let mut bursts = Vec::from_iter(event.bursts().filter(|it| it.when.start() < moment));
    bursts.sort_by_key(|it| (!has_set_off(event, it), u64::MAX - it.size.excess_bytes));
    bursts
}

/// A sentence each on the clock, the bus and the largest burst, as far as there is something to say.
pub fn verdict(event: &Event) -> String {
    let summary = event
        .replay(0.0, &mut Outputs::default())
        .unwrap_or_default();
    let is_counted = |metric| summary.find(|label| label.metric == metric).0.is_some();
    if ![DDR_READ, UTILIZATION, CLOCK].into_iter().any(is_counted) {
        return "Nothing was counted before it, so its cause is not known.".into();
    }
    let (clock, bursts) = (clock(event), earlier_bursts(event));
    let bus = bus(event, &summary).map(|(text, has_room)| {
        match has_room && clock.is_none() && event.cause != Cause::Threshold {
            true => text + ". It was not full, so bandwidth was not the cause.",
            false => text + ".",
        }
    });
    let bus = bus.unwrap_or("How full the bus was is not known; give --memory-peak.".into());
    let open = event.open_burst.filter(|start| *start < 0.0).map(|start| {
        format!(
            "A burst had begun {:.0} ms before. It had not ended when this event was written, so \
             its size and its masters are not known here.",
            -start * 1e3
        )
    });
    let largest = |name| bursts.first().map(|it| burst(event, it, name));
    let ended = match open {
        Some(_) => largest("other burst"),
        None => largest("burst").or(Some("No burst came before it.".into())),
    };
    Vec::from_iter([clock, Some(bus), open, ended].into_iter().flatten()).join(" ")
}

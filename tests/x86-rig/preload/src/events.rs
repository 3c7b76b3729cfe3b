// SPDX-License-Identifier: GPL-2.0

//! The open events. One that has been enabled reads the count that `X86_RIG_COUNTS` gives its
//! encoding, in lines of `TYPE CPU CONFIG COUNT`. Any other encoding of a known PMU reads 0.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use perf_event_open_sys::bindings as perf;

/// Both vendors' memory controllers have this many. More events than that take turns.
const COUNTERS: u64 = 4;

struct Event {
    fd: c_int,
    leader: c_int,
    /// The PMU's type and the CPU, which together name one memory channel.
    channel: [u64; 2],
    count: u64,
    read_format: u64,
    enabled_for: Duration,
    enabled_at: Option<Instant>,
}

pub struct Events(Vec<Event>);

pub fn id(fd: c_int) -> u64 {
    fd as u64
}

fn chosen_count(channel: [u64; 2], config: u64) -> Option<u64> {
    let table = std::env::var("X86_RIG_COUNTS").expect("the rig sets X86_RIG_COUNTS");
    let numbers = |line: &str| line.split(' ').map(|word| word.parse().unwrap()).collect();
    let rows = table.lines().map::<Vec<u64>, _>(numbers);
    (rows.filter(|row| row[..2] == channel))
        .map(|row| if row[2] == config { row[3] } else { 0 })
        .max()
}

impl Events {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Returns the descriptor that `reserve` made, or an errno.
    pub fn open(
        &mut self,
        attr: &perf::perf_event_attr,
        cpu: c_int,
        leader: c_int,
        reserve: impl FnOnce() -> c_int,
    ) -> Result<c_int, c_int> {
        let channel = [attr.type_.into(), cpu as u64];
        let count = chosen_count(channel, attr.config).ok_or(libc::ENOENT)?;
        if self.group(leader).count() as u64 == COUNTERS
            || self.group(leader).any(|member| member.channel != channel)
        {
            return Err(libc::EINVAL);
        }
        let fd = reserve();
        if fd < 0 {
            return Err(libc::EMFILE);
        }
        self.0.push(Event {
            fd,
            leader: if leader < 0 { fd } else { leader },
            channel,
            count,
            read_format: attr.read_format,
            enabled_for: Duration::ZERO,
            enabled_at: (attr.disabled() == 0).then(Instant::now),
        });
        Ok(fd)
    }

    fn get(&self, fd: c_int) -> Option<&Event> {
        self.0.iter().find(|event| event.fd == fd)
    }

    fn group(&self, leader: c_int) -> impl Iterator<Item = &Event> {
        self.0.iter().filter(move |event| event.leader == leader)
    }

    pub fn has(&self, fd: c_int) -> bool {
        self.get(fd).is_some()
    }

    pub fn enable(&mut self, fd: c_int) {
        for event in self.0.iter_mut().filter(|event| event.fd == fd) {
            event.enabled_at.get_or_insert_with(Instant::now);
        }
    }

    pub fn disable(&mut self, fd: c_int) {
        for event in self.0.iter_mut().filter(|event| event.fd == fd) {
            event.enabled_for += event
                .enabled_at
                .take()
                .map_or(Duration::ZERO, |at| at.elapsed());
        }
    }

    pub fn close(&mut self, fd: c_int) {
        self.0.retain(|event| event.fd != fd);
    }

    /// What `read` returns, as `perf_event_open(2)` lays it out.
    pub fn read(&self, fd: c_int) -> Option<Vec<u64>> {
        let event = self.get(fd)?;
        let leader = self.get(event.leader).unwrap_or(event);
        let so_far = leader.enabled_at.map_or(Duration::ZERO, |at| at.elapsed());
        let enabled = (leader.enabled_for + so_far).as_nanos() as u64;
        let users = self.0.iter().filter(|e| e.channel == event.channel).count() as u64;
        let share = |whole: u64| whole * COUNTERS / users.max(COUNTERS);

        let field = |flag: u32, value| (event.read_format & u64::from(flag) != 0).then_some(value);
        let value = |of: &Event| Some(if enabled > 0 { share(of.count) } else { 0 });
        let tail = |of: &Event| {
            [
                field(perf::PERF_FORMAT_ID, id(of.fd)),
                field(perf::PERF_FORMAT_LOST, 0),
            ]
        };
        let size = field(
            perf::PERF_FORMAT_GROUP,
            self.group(event.leader).count() as u64,
        );
        let mut words = vec![
            size.or(value(event)),
            field(perf::PERF_FORMAT_TOTAL_TIME_ENABLED, enabled),
            field(perf::PERF_FORMAT_TOTAL_TIME_RUNNING, share(enabled)),
        ];
        if size.is_none() {
            words.extend(tail(event));
        } else {
            for member in self.group(event.leader) {
                words.push(value(member));
                words.extend(tail(member));
            }
        }
        Some(words.into_iter().flatten().collect())
    }
}

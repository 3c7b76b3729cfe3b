// SPDX-License-Identifier: GPL-2.0

//! Assertions and waits that many tests use.

use std::fmt::Debug;
use std::io;
use std::time::Duration;

use support::klog::Log;

/// Sleeping is free: the guest's clock jumps when its CPUs are idle.
pub fn sleep_ms(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

/// Returns half way from one tick to the next, which come 4 ms apart.
pub fn await_gap_between_ticks() {
    let last_tick = || {
        let mut time = libc::timespec::default();
        // SAFETY: The kernel writes only to `time`.
        let result = unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut time) };
        assert_eq!(result, 0);
        time.tv_nsec
    };
    let before = last_tick();
    while last_tick() == before {}
    sleep_ms(2);
}

#[track_caller]
pub fn assert_errno<T: Debug>(result: io::Result<T>, errno: i32, what: &str) {
    let expected = io::Error::from_raw_os_error(errno);
    match result {
        Err(error) if error.raw_os_error() == Some(errno) => {}
        other => panic!("{what}: expected {expected}, got {other:?}"),
    }
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, percent: f64) {
    let error = (actual / expected - 1.0).abs() * 100.0;
    assert!(
        error <= percent,
        "{actual} is not within {percent} % of {expected}"
    );
}

/// Waits for the poll, which is what logs a fault.
pub fn await_report() {
    sleep_ms(1100);
}

/// The log from now on, once earlier messages are out and no longer count against a rate limit.
pub fn rested_log() -> Log {
    sleep_ms(5100);
    Log::from_now()
}

/// A setting in /proc or /sys that is put back when this is dropped.
pub struct Setting(String, String);

impl Setting {
    pub fn new(path: &str, value: impl ToString) -> Self {
        let old = support::read(path);
        // A file of choices marks the present one with brackets.
        let old = old.split(['[', ']']).nth(1).unwrap_or(&old);
        support::write(path, value);
        Self(path.into(), old.into())
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        support::write(&self.0, &self.1);
    }
}

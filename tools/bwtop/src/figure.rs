// SPDX-License-Identifier: GPL-2.0

//! A measured value, and how it is written for people.

/// The value of one series over some time.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub value: f64,
    /// How long a time it stands for.
    pub seconds: f64,
    /// The part of that time in which its counters ran, from 0 to 1.
    pub measured: f64,
    pub estimate: bool,
}

impl Figure {
    /// Writes `value`, which is this figure or one derived from it. An estimate gets a `~` and
    /// three significant digits, so that it never looks like a count.
    pub fn show(&self, value: f64, decimals: usize) -> String {
        if !self.estimate {
            let decimals = if value.abs() >= 1e6 { 0 } else { decimals };
            return format!("{value:.decimals$}");
        }
        if value.abs() < 0.5 / 10f64.powi(decimals as i32) {
            return "~0".into();
        }
        let last_digit = value.abs().log10().floor() as i32 - 2;
        let (step, decimals) = (
            10f64.powi(last_digit),
            decimals.min((-last_digit).max(0) as usize),
        );
        format!("~{:.decimals$}", (value / step).round() * step)
    }

    /// `measured` in percent, rounded down so that a part never reads as the whole.
    pub fn show_measured(&self) -> String {
        format!("{:.1}%", (self.measured * 1000.0).floor() / 10.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_is_marked_and_has_three_digits() {
        let exact = Figure {
            value: 0.0,
            seconds: 1.0,
            measured: 1.0,
            estimate: false,
        };
        let estimate = Figure {
            measured: 0.99999,
            estimate: true,
            ..exact
        };
        let shown = |figure: Figure| [497.664, 12345.6, 1.2345, 1e-9].map(|v| figure.show(v, 3));
        assert_eq!(shown(exact), ["497.664", "12345.600", "1.234", "0.000"]);
        assert_eq!(shown(estimate), ["~498", "~12300", "~1.23", "~0"]);
        assert_eq!(estimate.show_measured(), "99.9%");
    }
}

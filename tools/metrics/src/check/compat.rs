// SPDX-License-Identifier: GPL-2.0

//! Whether a `Compat` can match.
//!
//! That it matches no PMU at hand proves little, since it may be for another SoC. It is blamed
//! when it nearly matches, when its neighbours do match, or when its PMU is left with no metric.

use std::collections::HashMap;

use regex_lite::{Regex, RegexBuilder};

use super::{Directory, Findings, Kind};
use crate::names::whole;
use crate::{Machine, Metric, Pmu};

pub(super) struct Identifiers<'a> {
    pmus: Vec<(&'a Pmu, &'a str)>,
    compats: HashMap<&'a str, Result<Regex, regex_lite::Error>>,
}

impl<'a> Identifiers<'a> {
    pub fn new(machines: &'a [Machine], metrics: &[&'a Metric]) -> Self {
        let pmus = machines.iter().flat_map(|machine| &machine.pmus);
        let pmus = pmus
            .filter_map(|pmu| Some((pmu, pmu.identifier.as_deref()?)))
            .collect();
        let mut compats = HashMap::new();
        for compat in metrics.iter().filter_map(|metric| metric.compat.as_deref()) {
            compats.entry(compat).or_insert_with(|| whole(compat));
        }
        Self { pmus, compats }
    }

    pub fn check(&self, metric: &Metric, directory: &Directory) -> Findings {
        let cause = match &metric.compat {
            Some(compat) => self
                .fault(compat, metric, directory)
                .map(|why| format!("Compat '{compat}' {why}")),
            None => (metric.file.parent().is_some_and(|dir| dir.ends_with("sys")))
                .then(|| "perf offers a metric in sys/ only if it has a Compat".into()),
        };
        cause
            .map(|cause| (Kind::Compat, cause))
            .into_iter()
            .collect()
    }

    fn matches(&self, compat: &str, identifier: &str) -> bool {
        self.compats[compat]
            .as_ref()
            .is_ok_and(|regex| regex.is_match(identifier))
    }

    fn fault(&self, compat: &str, metric: &Metric, directory: &Directory) -> Option<String> {
        if let Err(error) = &self.compats[compat] {
            return Some(format!("is not a regular expression: {error}"));
        }
        if compat.contains('\\') {
            return Some("has a backslash, which perf's build drops; write [.] or [0-9]".into());
        }
        if compat.contains([' ', ';']) {
            return Some("has a character that no identifier has; write choices as (a|b)".into());
        }
        if self.pmus.iter().any(|(_, id)| self.matches(compat, id)) {
            return None;
        }
        let loose = RegexBuilder::new(compat)
            .case_insensitive(true)
            .build()
            .ok()?;
        let its_pmu = |pmu: &Pmu| match &metric.pmu {
            Some(unit) => pmu.is_named(unit),
            None => metric
                .expr
                .contains(pmu.name.trim_end_matches(|c: char| c.is_ascii_digit())),
        };
        let (pmu, id) = self
            .pmus
            .iter()
            .filter(|(pmu, _)| its_pmu(pmu))
            .find(|(_, id)| {
                let mut neighbours = directory
                    .metrics()
                    .filter_map(|other| other.compat.as_ref());
                loose.is_match(id)
                    || neighbours.any(|other| self.matches(other, id))
                    || !self.compats.keys().any(|other| self.matches(other, id))
            })?;
        Some(format!(
            "does not match the whole of '{id}', the identifier of {}",
            pmu.name
        ))
    }
}

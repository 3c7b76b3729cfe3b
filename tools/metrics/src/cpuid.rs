// SPDX-License-Identifier: GPL-2.0

//! CPU identifiers, and the mapfiles that choose a directory by them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::names::{parse_number, whole};

/// The variant and revision fields of an Arm MIDR.
const MIDR_VERSION: u64 = 0x00f0_000f;

/// This machine's identifier as perf writes it. `PERF_CPUID` overrides it, as in perf.
pub(crate) fn detect(sysfs: &Path) -> Option<String> {
    let midr = sysfs.join("devices/system/cpu/cpu0/regs/identification/midr_el1");
    let known = env::var("PERF_CPUID")
        .ok()
        .or_else(|| fs::read_to_string(midr).ok());
    known
        .map(|id| id.trim().into())
        .or_else(|| x86(&fs::read_to_string("/proc/cpuinfo").ok()?))
}

fn x86(cpuinfo: &str) -> Option<String> {
    let field = |key| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields
            .find(|(name, _)| name.trim() == key)
            .map(|(_, value)| value.trim())
    };
    let (vendor, family) = (field("vendor_id")?, field("cpu family")?);
    let (model, stepping) = (
        parse_number(field("model")?)?,
        parse_number(field("stepping")?)?,
    );
    Some(format!("{vendor}-{family}-{model:X}-{stepping:X}"))
}

pub(crate) fn matches(pattern: &str, cpuid: &str) -> bool {
    if let (Some(wanted), Some(midr)) = (parse_number(pattern), parse_number(cpuid)) {
        let same_core = wanted & !MIDR_VERSION == midr & !MIDR_VERSION;
        return same_core && midr & MIDR_VERSION >= wanted & MIDR_VERSION;
    }
    // A pattern may leave out the stepping.
    let model = cpuid.rsplit_once('-').map_or(cpuid, |(model, _)| model);
    whole(pattern).is_ok_and(|regex| regex.is_match(cpuid) || regex.is_match(model))
}

#[derive(Debug)]
pub(crate) struct Mapfile {
    /// The architecture's directory.
    pub root: PathBuf,
    /// A CPUID pattern and a directory below `root`.
    rows: Vec<(String, PathBuf)>,
}

impl Mapfile {
    pub fn parse(path: &Path, text: &str) -> Self {
        let rows = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| {
                let mut fields = line.split(',').map(str::trim);
                Some((
                    fields.next()?.into(),
                    fields.nth(1).filter(|dir| !dir.is_empty())?.into(),
                ))
            });
        Self {
            root: path.parent().unwrap_or(path).into(),
            rows: rows.collect(),
        }
    }

    pub fn lists(&self, dir: &Path) -> bool {
        self.rows.iter().any(|(_, model)| dir.ends_with(model))
    }

    /// The directory for a CPU. The first row that matches wins.
    pub fn choose(&self, cpuid: &str) -> Option<&Path> {
        let row = self
            .rows
            .iter()
            .find(|(pattern, _)| matches(pattern, cpuid));
        row.map(|(_, model)| model.as_path())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_x86_cpuid_has_a_decimal_family_and_a_hexadecimal_model() {
        let cpuinfo = "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel name\t: EPYC\n\
                       model\t\t: 17\nstepping\t: 1\n";
        assert_eq!(x86(cpuinfo).unwrap(), "AuthenticAMD-25-11-1");
    }

    #[test]
    fn a_midr_matches_its_core_from_that_revision_on() {
        assert!(matches("0x410fd490", "0x00000000410fd493"));
        assert!(!matches("0x410fd493", "0x00000000410fd490"));
        assert!(!matches("0x410fd490", "0x00000000410fd4f0"));
    }
}

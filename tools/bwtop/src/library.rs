// SPDX-License-Identifier: GPL-2.0

//! This machine, and the metrics that there are for it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use perf_metrics::{Catalog, Machine, Metric, Pmu, Scope};

use crate::cli::Sources;

const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

pub struct Library {
    pub machine: Machine,
    /// The user's, last first, and then the built-in one.
    catalogs: Vec<Catalog>,
}

impl Library {
    pub fn load(sources: &Sources) -> Result<Self> {
        let mut catalogs = Vec::new();
        for dir in sources.dirs.iter().rev() {
            let (catalog, errors) = Catalog::read(dir);
            if let Some(error) = errors.into_iter().next() {
                return Err(error.into());
            }
            catalogs.push(catalog);
        }
        let mut built_in = Catalog::default();
        built_in.add(
            Path::new("arch/x86/mapfile.csv"),
            include_bytes!("../x86-mapfile.csv"),
        )?;
        for (path, bytes) in BUILT_IN {
            built_in.add(Path::new(path), bytes)?;
        }
        catalogs.push(built_in);
        let mut library = Self {
            machine: Machine::live(),
            catalogs,
        };
        if let Some(identifier) = &sources.identifier {
            library.identify(identifier)?;
        }
        Ok(library)
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope::new(&self.machine, &self.catalogs)
    }

    /// Every metric, whichever machine it is for.
    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        self.catalogs.iter().flat_map(Catalog::metrics)
    }

    /// The `Compat` of each SoC that has metrics for this kind of PMU.
    fn compats(&self, pmu: &Pmu) -> BTreeSet<String> {
        let for_pmu = |metric: &&Metric| metric.pmu.as_ref().is_some_and(|unit| pmu.is_named(unit));
        let compats = self
            .metrics()
            .filter(for_pmu)
            .filter_map(|metric| metric.compat.as_ref());
        compats.map(|compat| compat.replace("[.]", ".")).collect()
    }

    fn identify(&mut self, identifier: &str) -> Result<()> {
        let pmus = &self.machine.pmus;
        let (named, nameless): (Vec<_>, Vec<_>) = (0..pmus.len())
            .filter(|&index| !self.compats(&pmus[index]).is_empty())
            .partition(|&index| pmus[index].identifier.is_some());
        let differs = |pmu: &&Pmu| pmu.identifier.as_deref() != Some(identifier);
        if let (Some(pmu), []) = (named.iter().map(|&i| &pmus[i]).find(differs), &nameless[..]) {
            let own = pmu.identifier.as_deref().unwrap_or_default();
            bail!(
                "{} says itself that it is {own}; leave out --identifier",
                pmu.name
            );
        }
        for index in nameless {
            self.machine.pmus[index].identifier = Some(identifier.into());
        }
        Ok(())
    }

    /// Why there is nothing to measure, and what to do about it.
    pub fn why_nothing(&self) -> Error {
        let mut pmus = self.machine.pmus.iter().map(|pmu| (pmu, self.compats(pmu)));
        let Some((pmu, compats)) = pmus.find(|(_, compats)| !compats.is_empty()) else {
            return anyhow!(
                "no PMU that has metrics was found in {}/bus/event_source/devices. Load its \
                 driver: imx8_ddr_rust or fsl_imx8_ddr_perf on an i.MX8, hisi_pcie_rust or \
                 hisi_pcie_pmu on a Kunpeng, amd_uncore on Zen 4, intel_uncore on Skylake-X or \
                 Cascade Lake. For other hardware, add metrics with --metrics. Virtual machines \
                 seldom have such a PMU.",
                self.machine.sysfs.display()
            );
        };
        let (name, known) = (&pmu.name, Vec::from_iter(compats).join(", "));
        match &pmu.identifier {
            None => anyhow!(
                "{name} has no identifier, so no metric can be chosen for it; the C driver gives \
                 none on an i.MX8QM or i.MX8QXP. Name the SoC with --identifier, one of: {known}"
            ),
            Some(id) => anyhow!(
                "no metric is for {name} with the identifier '{id}'. There are metrics for \
                 {known}; add others with --metrics"
            ),
        }
    }
}

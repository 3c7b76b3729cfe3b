// SPDX-License-Identifier: GPL-2.0

//! Why there is nothing to measure, and what to do about it.

use std::fs;
use std::path::Path;

use anyhow::{Error, anyhow};
use perf_metrics::{Metric, Pmu};

use super::{Library, soc_ids};
use crate::driver::kernel_release;
use crate::pci;
use crate::plan::{bind, is_default};

/// A part of a PMU's name, the modules that give it, and the first Linux that has one of them.
type Driver = (&'static str, &'static str, [u32; 2]);

const IMX8: Driver = ("imx8_d", "imx8_ddr_rust or fsl_imx8_ddr_perf", [5, 3]);
const IMX9: Driver = ("imx9_ddr", "fsl_imx9_ddr_perf", [6, 5]);
const HISI_PCIE: Driver = ("hisi_pcie", "hisi_pcie_rust or hisi_pcie_pmu", [5, 17]);
const OF_CPUS: [Driver; 3] = [
    ("_ddrc", "hisi_uncore_ddrc_pmu", [4, 15]),
    ("amd_umc", "amd_uncore", [6, 7]),
    ("uncore_imc", "intel_uncore", [0, 0]),
];

fn cure((_, modules, since): Driver) -> String {
    let release = kernel_release();
    let mut numbers = release.split(['.', '-']).map(|n| n.parse().unwrap_or(0));
    match [numbers.next(), numbers.next()].map(Option::unwrap_or_default) < since {
        true => format!(
            "Its driver came with Linux {}.{}, and this is {release}",
            since[0], since[1]
        ),
        false => format!(
            "Load {modules}. If that is loaded, it has not taken the device: Linux {release} may \
             not know this model, and a virtual machine has no such PMU. See dmesg"
        ),
    }
}

/// Advice, if the device tree gives none of the platform's devices a DDR PMU.
fn missing_node(sysfs: &Path, soc: &str) -> Option<String> {
    let is_pmu = |device: fs::DirEntry| {
        let compatible = fs::read_to_string(device.path().join("of_node/compatible"));
        compatible.is_ok_and(|names| names.contains("-ddr-pmu"))
    };
    let devices = fs::read_dir(sysfs.join("bus/platform/devices")).ok()?;
    let overlay = |name| format!("Apply the overlay {name}, from rust-pmu's dts-bindings");
    let advice = match soc {
        _ if !soc.starts_with("i.MX") || devices.flatten().any(is_pmu) => return None,
        "i.MX8QM" => overlay("imx8qm-ddr-pmu.dtso"),
        _ if soc.starts_with("i.MX8M") => overlay("imx8mp-ddr-pmu.dtso"),
        _ => "Add the node that a newer kernel's tree has".into(),
    };
    Some(format!(
        "Its device tree has no node for one, or disables it, so no driver can help. {advice}"
    ))
}

impl Library {
    fn has_pmu(&self, (part, ..): Driver) -> bool {
        let mut pmus = self.machine.pmus.iter();
        pmus.any(|pmu| pmu.name.contains(part))
    }

    /// For a CPU's metric, that its PMU is not there.
    pub fn why_no_pmu(&self, metric: &Metric) -> Option<Error> {
        let is_missing = |driver: &Driver| metric.expr.contains(driver.0) && !self.has_pmu(*driver);
        let driver = OF_CPUS.into_iter().find(is_missing)?;
        Some(anyhow!(
            "this CPU has metrics, but no PMU {} is there. {}",
            driver.0.trim_start_matches('_'),
            cure(driver)
        ))
    }

    /// Hardware that is here without its PMU.
    pub fn why_no_driver(&self) -> Option<Error> {
        let socs = soc_ids(&self.machine.sysfs);
        let soc = |family| socs.iter().find(|soc| soc.starts_with(family)).cloned();
        let function = pci::has_pmu_function(&self.machine).then(|| "Kunpeng".into());
        let hardware = [
            (soc("i.MX8"), IMX8),
            (soc("i.MX9"), IMX9),
            (function, HISI_PCIE),
        ];
        hardware.into_iter().find_map(|(name, driver)| {
            let name = name.filter(|_| !self.has_pmu(driver))?;
            let cure = missing_node(&self.machine.sysfs, &name).unwrap_or_else(|| cure(driver));
            Some(anyhow!("this {name} has no PMU {}*. {cure}", driver.0))
        })
    }

    /// For a PMU of a kind that has metrics, why none was chosen.
    pub fn why_unidentified(&self, pmu: &Pmu) -> Option<Error> {
        let known = Vec::from_iter(self.compats(pmu)).join(", ");
        let name = &pmu.name;
        (!known.is_empty()).then(|| match &pmu.identifier {
            None => anyhow!(
                "{name} has no identifier, and the kernel names no SoC that has metrics, so none \
                 can be chosen. Name the SoC with --identifier, one of: {known}"
            ),
            Some(id) => anyhow!(
                "no metric is for {name} with the identifier '{id}'. There are metrics for \
                 {known}; add others with --metrics"
            ),
        })
    }

    pub fn why_nothing(&self) -> Error {
        let (scope, pmus) = (self.scope(), &self.machine.pmus);
        let mut defaults = scope.metrics().iter().filter(|metric| is_default(metric));
        let refusal = defaults.find_map(|metric| {
            let cause = bind(self, &scope, metric, None).err()?;
            Some(cause.context(metric.name.clone()))
        });
        let cause = refusal
            .or_else(|| pmus.iter().find_map(|pmu| self.why_unidentified(pmu)))
            .or_else(|| self.why_no_driver());
        if let Some(cause) = cause {
            return cause;
        }
        let stem = |pmu: &Pmu| {
            let is_number = |c: char| c.is_ascii_digit() || c == '_';
            pmu.name.trim_end_matches(is_number).to_string()
        };
        let mut kinds: Vec<_> = pmus.iter().map(stem).collect();
        kinds.dedup();
        if kinds.is_empty() {
            return anyhow!(
                "no PMU outside the CPU cores was found in {}/bus/event_source/devices. Virtual \
                 machines seldom have one. Elsewhere, load its driver: {} on an i.MX8, {} on an \
                 i.MX9, {} on a Kunpeng, amd_uncore or intel_uncore on x86",
                self.machine.sysfs.display(),
                IMX8.1,
                IMX9.1,
                HISI_PCIE.1
            );
        }
        anyhow!(
            "this machine's PMUs ({}) have no metrics of memory or PCIe traffic for {}. Add some \
             with --metrics, or name others with 'bwtop stat -M'",
            kinds.join(", "),
            self.model().unwrap_or("its CPU".into())
        )
    }
}

# SPDX-License-Identifier: GPL-2.0

# Without jevents, perf has no metrics at all.
PACKAGECONFIG:append = " jevents"

# perf fetches nothing: do_configure copies its source from the kernel's into S.
rust_pmu_add_metrics() {
    sh "${RUST_PMU_TOP}/scripts/add-metrics" "${S}"
}
do_configure[postfuncs] += "rust_pmu_add_metrics"
do_configure[file-checksums] += "${RUST_PMU_TOP}/pmu-events/arch:True ${RUST_PMU_TOP}/scripts/add-metrics:True"

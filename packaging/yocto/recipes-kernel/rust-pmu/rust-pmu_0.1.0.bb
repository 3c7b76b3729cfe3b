# SPDX-License-Identifier: GPL-2.0

SUMMARY = "Rust drivers for the i.MX8 DDR and HiSilicon PCIe PMUs"
DESCRIPTION = "The perf drivers imx8_ddr_rust and hisi_pcie_rust, and their library rust_pmu."
SECTION = "kernel"
LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://LICENSE;md5=b234ee4d69f5fce4486a80fdaf4a4263"

FILESEXTRAPATHS:prepend := "${RUST_PMU_TOP}:"
SRC_URI = "\
    file://Kbuild \
    file://LICENSE \
    file://drivers \
    file://packaging/modprobe.d/rust-pmu.conf \
"
S = "${UNPACKDIR}"

inherit module-rust

COMPATIBLE_HOST = "aarch64.*-linux"

# The class adds the compilers and O=, so Kbuild needs none of the project's own Makefile.
EXTRA_OEMAKE += "-C ${STAGING_KERNEL_DIR} M=${S}"
MAKE_TARGETS = "modules"

do_install:append() {
    install -D -m 0644 "${S}/packaging/modprobe.d/rust-pmu.conf" "${D}${modprobedir}/rust-pmu.conf"
}

FILES:${PN} += "${modprobedir}/rust-pmu.conf"

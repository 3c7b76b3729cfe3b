#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: axi-id.sh ID [MASK [SECONDS]]
#
# How much does an AXI ID move that has no metric? Needs an i.MX8MP, whose filtered
# events count bytes, and any perf. A bit set in MASK is not compared.

set -eu
filter=axi_id=${1:?usage: axi-id.sh ID [MASK [SECONDS]]},axi_mask=${2:-0}

if ! grep -qsx 'i.MX8MP' /sys/bus/event_source/devices/imx8_ddr0/identifier; then
	echo "axi-id.sh needs an i.MX8MP with its DDR PMU's driver loaded" >&2
	exit 1
fi

counts=$(mktemp)
trap 'rm -f "$counts"' EXIT
# perf does not quote the commas in an event's name, so the fields are split at ';'.
LC_ALL=C perf stat -a -x';' -o "$counts" -e duration_time \
	-e "{imx8_ddr0/axid-read,$filter/,imx8_ddr0/axid-write,$filter/}" sleep "${3:-2}"
awk -F';' '
	$3 == "duration_time" { nanoseconds = $1 }
	$3 ~ /axid-read/ { read = $1 }
	$3 ~ /axid-write/ { written = $1 }
	END { printf "Read %.1f MB/s, wrote %.1f MB/s\n", read * 1e3 / nanoseconds, written * 1e3 / nanoseconds }
' "$counts"

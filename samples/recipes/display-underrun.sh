#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: display-underrun.sh [SECONDS]
#
# Why does the display underrun? A display starves when another master fills the
# memory bus for a few milliseconds, which a mean over a second does not show.
# Run this while the fault is happening. Each step takes SECONDS (default 2).

set -eu
seconds=${1:-2}
# Refresh and page misses keep DRAM well short of 100 %. This is a rule of thumb.
busy=${BUSY_PERCENT:-70}

# The columns of bwtop's CSV: 3 metric, 4 value, 5 unit, 11 mean, 13 max.
bus=$(bwtop stat --csv --peaks -M ddr_utilization -- sleep "$seconds")
echo "$bus" | awk -F, -v busy="$busy" 'NR == 2 {
	printf "The bus is %.1f %% busy on average, and %.1f %% in its worst millisecond.\n", $11, $13
	if ($11 >= busy)
		print "It is saturated all the time: lower the load or raise the DDR clock."
	else if ($13 >= busy)
		print "Bursts saturate it: pace the master below, or raise the QoS of the display."
	else
		print "It has room: look at the DDR clock changing, QoS and the display driver."
}'

# Only some SoCs can tell masters apart.
bwtop list ddr_masters >/dev/null 2>&1 || exit 0

# One filter serves all masters, and a short burst would slip between their
# turns. So each has the filter to itself for the whole time.
masters=$(bwtop list --json ddr_masters | cut -d'"' -f4 | grep -E '^ddr_(bandwidth|burst_rate)[.]')
echo "Watching $(echo "$masters" | wc -l) masters for $seconds s each."
for master in $masters; do
	bwtop stat --csv --peaks -M "$master" -- sleep "$seconds" 2>/dev/null | tail -n 1
done | sort -t, -k13,13gr | awk -F, '
	BEGIN { printf "%-20s %10s %10s\n", "MASTER", "MEAN", "PEAK" }
	$13 > 0 { sub(/^[^.]*[.]/, "", $3); printf "%-20s %10.1f %10.1f %s\n", $3, $11, $13, $5 }'

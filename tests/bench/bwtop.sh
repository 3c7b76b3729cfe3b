#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an interval costs bwtop and perf, in instructions, and bwtop's memory.
# Fails if bwtop misses a target.

. "$(dirname "$0")/../../scripts/lib/common.sh"
use_toolchain "$@"

SHORT=100 LONG=1000 INTERVAL_MS=10
MAX_RESIDENT_KB=10000
# A few pages may be touched for the first time late in any run.
MAX_GROWTH_KB=64

# Runs in the guest. Two lengths of run are measured, so that start-up cancels out.
measure() {
	metrics=$1
	for count in $SHORT $LONG; do
		for tool in bwtop perf; do
			perf stat -x, -o /tmp/cost -e instructions -- \
				"$tool" stat -a -M "$metrics" -I "$INTERVAL_MS" --interval-count "$count" -o /dev/null
			echo "$metrics $tool $count $(grep instructions /tmp/cost | cut -d, -f1)"
		done
		# shellcheck disable=SC2016 # For the inner shell, whose parent is bwtop.
		bwtop stat -M "$metrics" -I "$INTERVAL_MS" -o /dev/null --svg /tmp/plot.svg -- sh -c \
			'sleep "$2"; echo "$0 resident $1 $(grep VmHWM /proc/$PPID/status | tr -dc 0-9)"' \
			"$metrics" "$count" $((count * INTERVAL_MS * 6 / 1000))
	done
}

# on BOARD TRAFFIC METRICS...
on() {
	local command="set -e; SHORT=$SHORT LONG=$LONG INTERVAL_MS=$INTERVAL_MS; traffic $2" metrics
	command+=$'\n'$(declare -f measure)
	for metrics in "${@:3}"; do
		command+=$'\n'"measure $metrics"
	done
	"$TOP/scripts/vm" --board "$1" --cpus 1 --perf built -- "$command"
}

{
	on imx8mp "ddr --id 0x68 --read 497664000" ddr_read_bandwidth ddr ddr_masters
	on kunpeng "pcie --port 0x1 --write 1000000000" pcie
} | awk -v short=$SHORT -v long=$LONG -v limit=$MAX_RESIDENT_KB -v growth=$MAX_GROWTH_KB '
	!($1 in seen) { seen[$1]; order[++rows] = $1 }
	{ figure[$1, $2, $3] = $4 }
	function cost(metrics, tool) {
		return (figure[metrics, tool, long] - figure[metrics, tool, short]) / (long - short)
	}
	END {
		printf "%-20s %32s %22s\n", "", "instructions for each interval", "bwtop resident, kB"
		printf "%-20s %12s %12s %6s %11s %10s\n", "-M", "bwtop", "perf", "ratio", "6 s", "60 s"
		for (row = 1; row <= rows; row++) {
			m = order[row]
			ours = cost(m, "bwtop"); theirs = cost(m, "perf")
			before = figure[m, "resident", short]; after = figure[m, "resident", long]
			met = ours > 0 && ours <= theirs && after > 0 && after < limit && after - before <= growth
			printf "%-20s %12d %12d %6.2f %11d %10d%s\n", m, ours, theirs, ours / theirs, before, after,
				met ? "" : "  MISSED"
			missed += !met
		}
		exit (missed > 0)
	}'

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: memory-cost.sh COMMAND...
#
# How much memory traffic does a job cause, its GPU's and VPU's included? The PMU
# sees the whole system, so this first measures the background for a second, and
# takes that off.

set -eu
: "${1:?usage: memory-cost.sh COMMAND...}"

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
bwtop stat --csv --output "$dir/before" -M ddr_read_bytes,ddr_write_bytes -- sleep 1
bwtop stat --csv --output "$dir/during" -M ddr_read_bytes,ddr_write_bytes -- "$@"

# The columns of bwtop's CSV: 3 metric, 4 value, 8 duration.
awk -F, '
	FNR == 1 { next }
	NR == FNR { background[$3] = $4 / $8; next }
	{
		printf "%s %.1f MB in %.2f s, above a background of %.1f MB/s\n",
			($3 == "ddr_read_bytes" ? "Read" : "Wrote"), ($4 - background[$3] * $8) / 1e6, $8,
			background[$3] / 1e6
	}' "$dir/before" "$dir/during"

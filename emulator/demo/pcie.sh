#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs in the guest: an NVMe drive on a Kunpeng server, as perf sees it.
set -e

PMU=hisi_pcie0_core0
BYTES=1073741824
LATENCY=420

# count EVENTS: prints their counts while the drive writes.
count() {
	echo "  \$ perf stat -a -e '$1'" >&3
	perf stat -a -x ';' -e "$1" traffic pcie --exact --port 0x1 --write $BYTES --latency $LATENCY 2>&1 | cut -d';' -f1 | xargs
}
exec 3>&1

echo "== An emulated Kunpeng server: Debian's Linux $(uname -r) and $(perf version), with hisi_pcie_rust"
echo
echo "An NVMe drive writes $BYTES bytes to memory, and each packet takes $LATENCY cycles"
words=$(count "$PMU/rx_mwr_flux,port=0x1,len_mode=1/")
echo "  perf: $words words x 4 = $((words * 4)) bytes    injected: $BYTES"
pair=$(count "{$PMU/rx_mwr_latency,port=0x1/,$PMU/rx_mwr_cnt,port=0x1/}")
cycles=${pair% *} packets=${pair#* }
echo "  perf: $cycles cycles / $packets packets = $((cycles / packets))    injected: $LATENCY"
echo
[ $((words * 4)) = $BYTES ] && [ "$cycles" = $((packets * LATENCY)) ]

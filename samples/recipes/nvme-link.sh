#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: nvme-link.sh CONTROLLER [COMMAND...]
#
# Does an NVMe drive fill its PCIe link? Measures while COMMAND runs, or for 5 s:
#
#   nvme-link.sh nvme0 dd if=/dev/nvme0n1 of=/dev/null bs=4M count=2000 iflag=direct

set -eu
drive=${1:?usage: nvme-link.sh CONTROLLER [COMMAND...]}
shift
[ $# -gt 0 ] || set -- sleep 5
# Headers, flow control and acknowledgements take the rest. This is a rule of thumb.
full=${FULL_PERCENT:-80}

pci=/sys/class/nvme/$drive/device
if [ ! -e "$pci/current_link_speed" ]; then
	echo "$drive is no NVMe controller on PCIe; see /sys/class/nvme" >&2
	exit 1
fi

figures=$(mktemp)
trap 'rm -f "$figures"' EXIT
bwtop stat --csv --output "$figures" --device "$drive" \
	-M pcie_device_write_bandwidth,pcie_device_read_bandwidth -- "$@"

# The columns of bwtop's CSV: 3 metric, 4 value.
awk -F, -v drive="$drive" -v full="$full" \
	-v speed="$(cut -d' ' -f1 "$pci/current_link_speed")" -v width="$(cat "$pci/current_link_width")" \
	-v max_speed="$(cut -d' ' -f1 "$pci/max_link_speed")" -v max_width="$(cat "$pci/max_link_width")" '
	function report(what, rate) {
		printf "%s: %.1f MB/s, %.0f %% of the link\n", what, rate, 100 * rate / link
		if (rate > most)
			most = rate
	}
	BEGIN {
		# Up to 5 GT/s a lane carries 8 bits in 10, and above that 128 in 130.
		link = speed * 1000 / 8 * width * (speed <= 5 ? 8 / 10 : 128 / 130)
		if (link == 0) {
			print drive " does not report its link speed"
			exit 1
		}
		printf "%s: %s GT/s x%d, %.0f MB/s each way\n", drive, speed, width, link
		if (speed < max_speed || width < max_width)
			printf "The drive could do %s GT/s x%d: check the slot.\n", max_speed, max_width
	}
	# To be read from, a drive writes to memory.
	$3 == "pcie_device_write_bandwidth" { report("Reads from the drive", $4) }
	$3 == "pcie_device_read_bandwidth" { report("Writes to the drive", $4) }
	END {
		if (link)
			print (100 * most / link >= full ? "The link is the limit." : "The link has room.")
	}' "$figures"

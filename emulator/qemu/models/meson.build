# SPDX-License-Identifier: GPL-2.0-or-later
system_ss.add(files(
  'hisi-pcie-pmu.c',
  'hisi-pcie-traffic.c',
  'imx8-ddr-pmu.c',
  'imx8-ddr-traffic.c',
  'pmu-board.c',
  'pmu-control.c',
  'pmu-flow.c',
  'pmu-model.c',
))

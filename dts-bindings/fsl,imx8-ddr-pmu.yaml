# SPDX-License-Identifier: GPL-2.0
%YAML 1.2
---
$id: http://devicetree.org/schemas/fsl,imx8-ddr-pmu.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Traffic counters of the i.MX8 family's memory system

maintainers:
  - The rust-pmu developers

description:
  A block of four 32-bit counters that watches one DDR controller, or on the
  i.MX8DXL the DB interconnect in front of it. The first counter counts the
  block's clock and interrupts when it overflows. An SoC with two controllers
  has a node for each.

properties:
  compatible:
    description:
      The SoC's own string selects its filters and gives the PMU an identifier,
      which perf needs to offer metrics. A family's string alone counts, but has
      no identifier.
    oneOf:
      - description: An i.MX8M, whose counters share one AXI ID filter
        minItems: 1
        items:
          - enum:
              - fsl,imx8mm-ddr-pmu
              - fsl,imx8mn-ddr-pmu
              - fsl,imx8mp-ddr-pmu
              - fsl,imx8mq-ddr-pmu
          - const: fsl,imx8m-ddr-pmu
      - description: The DXL has a filter for each counter; the QM and QXP none
        minItems: 1
        items:
          - enum:
              - fsl,imx8dxl-ddr-pmu
              - fsl,imx8qm-ddr-pmu
              - fsl,imx8qxp-ddr-pmu
          - const: fsl,imx8-ddr-pmu
      - description: Some member of a family
        enum:
          - fsl,imx8-ddr-pmu
          - fsl,imx8m-ddr-pmu
      - description: The DXL's interconnect
        const: fsl,imx8dxl-db-pmu

  reg:
    items:
      - description: The counters' registers

  interrupts:
    items:
      - description: High from an overflow of the first counter until it is served

  clocks:
    items:
      - description: Clocks the registers
      - description: Clocks the counters

  clock-names:
    items:
      - const: ipg
      - const: cnt

required:
  - compatible
  - reg
  - interrupts

# A DDR controller's counters run on the controller's clock.
if:
  properties:
    compatible:
      const: fsl,imx8dxl-db-pmu
then:
  required:
    - clocks
    - clock-names
else:
  properties:
    clocks: false
    clock-names: false

additionalProperties: false

examples:
  - |
    // The i.MX8MP
    #include <dt-bindings/interrupt-controller/arm-gic.h>

    ddr-pmu@3d800000 {
        compatible = "fsl,imx8mp-ddr-pmu", "fsl,imx8m-ddr-pmu";
        reg = <0x3d800000 0x400000>;
        interrupts = <GIC_SPI 98 IRQ_TYPE_LEVEL_HIGH>;
    };

  - |
    // The i.MX8DXL's interconnect
    #include <dt-bindings/clock/imx8-lpcg.h>
    #include <dt-bindings/interrupt-controller/arm-gic.h>

    db-pmu@5ca40000 {
        compatible = "fsl,imx8dxl-db-pmu";
        reg = <0x5ca40000 0x10000>;
        interrupts = <GIC_SPI 338 IRQ_TYPE_LEVEL_HIGH>;
        clocks = <&db_pmu0_lpcg IMX_LPCG_CLK_4>, <&db_pmu0_lpcg IMX_LPCG_CLK_0>;
        clock-names = "ipg", "cnt";
    };

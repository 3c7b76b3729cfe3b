// SPDX-License-Identifier: GPL-2.0

//! How the members of the family differ.

use kernel::of;
use rust_pmu::Numbering;

/// What a monitor watches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Block {
    /// A DDR controller, through its only port.
    Ddr,
    /// The DRAM block, where the ports of the bus masters meet. It has only the AXI events.
    Db,
}

impl Block {
    pub(crate) fn numbering(self) -> &'static Numbering {
        static DDR: Numbering = Numbering::new("imx8_ddr");
        static DB: Numbering = Numbering::new("imx8_db");
        match self {
            Self::Ddr => &DDR,
            Self::Db => &DB,
        }
    }
}

/// How the `axid-*` events can be narrowed down.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Filter {
    None,
    /// By AXI ID, with one register for all counters.
    Shared,
    /// By AXI ID, port and channel, for each counter.
    PerCounter,
}

#[derive(Clone, Copy)]
pub(crate) struct Soc {
    /// What perf chooses metrics by.
    pub(crate) identifier: Option<&'static str>,
    pub(crate) block: Block,
    pub(crate) filter: Filter,
    /// A byte counter runs beside each event counter, and stops them both if it overflows.
    pub(crate) byte_counters: bool,
}

impl Soc {
    const fn new(identifier: Option<&'static str>, filter: Filter) -> Self {
        Self {
            identifier,
            block: Block::Ddr,
            filter,
            byte_counters: false,
        }
    }

    const fn named(identifier: &'static str, filter: Filter) -> Self {
        Self::new(Some(identifier), filter)
    }
}

const MP: Soc = Soc {
    byte_counters: true,
    ..Soc::named("i.MX8MP", Filter::Shared)
};
const DXL: Soc = Soc::named("i.MX8DXL", Filter::PerCounter);
const DXL_DB: Soc = Soc {
    block: Block::Db,
    ..DXL
};

kernel::of_device_table!(
    OF_TABLE,
    Soc,
    [
        (
            of::DeviceId::new(c"fsl,imx8-ddr-pmu"),
            Soc::new(None, Filter::None)
        ),
        (
            of::DeviceId::new(c"fsl,imx8qm-ddr-pmu"),
            Soc::named("i.MX8QM", Filter::None)
        ),
        (
            of::DeviceId::new(c"fsl,imx8qxp-ddr-pmu"),
            Soc::named("i.MX8QXP", Filter::None)
        ),
        (
            of::DeviceId::new(c"fsl,imx8m-ddr-pmu"),
            Soc::new(None, Filter::Shared)
        ),
        (
            of::DeviceId::new(c"fsl,imx8mq-ddr-pmu"),
            Soc::named("i.MX8MQ", Filter::Shared)
        ),
        (
            of::DeviceId::new(c"fsl,imx8mm-ddr-pmu"),
            Soc::named("i.MX8MM", Filter::Shared)
        ),
        (
            of::DeviceId::new(c"fsl,imx8mn-ddr-pmu"),
            Soc::named("i.MX8MN", Filter::Shared)
        ),
        (of::DeviceId::new(c"fsl,imx8mp-ddr-pmu"), MP),
        (of::DeviceId::new(c"fsl,imx8dxl-ddr-pmu"), DXL),
        (of::DeviceId::new(c"fsl,imx8dxl-db-pmu"), DXL_DB),
    ]
);

pub(crate) const TABLE: of::IdTable<Soc> = &OF_TABLE;

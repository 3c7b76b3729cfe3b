// SPDX-License-Identifier: GPL-2.0

//! The events and their filters, and how users spell them.

use core::ops::RangeInclusive;

use kernel::{
    bitfield,
    pci,
    prelude::*, //
};
use rust_pmu::{
    Config,
    Files,
    Lane,
    Refusal,
    Word, //
};

use crate::regs::EVENT_CTRL;

/// An event code, with the names of its counter and of its ext_counter.
type Pair = (u16, &'static CStr, &'static CStr);

const LATENCY: [Pair; 3] = [
    (0x0010, c"rx_mwr_latency", c"rx_mwr_cnt"),
    (0x0210, c"rx_mrd_latency", c"rx_mrd_cnt"),
    (0x0011, c"tx_mrd_latency", c"tx_mrd_cnt"),
];

const BANDWIDTH: [Pair; 6] = [
    (0x0104, c"rx_mwr_flux", c"rx_mwr_time"),
    (0x0804, c"rx_mrd_flux", c"rx_mrd_time"),
    (0x2004, c"rx_cpl_flux", c"rx_cpl_time"),
    (0x0105, c"tx_mwr_flux", c"tx_mwr_time"),
    (0x0405, c"tx_mrd_flux", c"tx_mrd_time"),
    (0x1005, c"tx_cpl_flux", c"tx_cpl_time"),
];

/// A TLP carries at most 2^10 words.
const MAX_LEN: u64 = 10;

bitfield! {
    struct Config0(u64) {
        /// Everything, as the C driver's users write it. The other fields are parts of this.
        16:0 event;
        16:16 ext_counter => bool;
        15:8 subevent;
        15:0 code;
    }
}

bitfield! {
    struct Config1(u64) {
        11:10 len_mode;
        9:9 trig_mode;
        8:5 trig_len;
        4:4 thr_mode;
        3:0 thr_len;
    }
}

bitfield! {
    struct Config2(u64) {
        31:16 bdf;
        15:0 port;
    }
}

/// The root ports that a monitor watches.
pub(crate) struct Ports<'bound> {
    monitor: &'bound pci::Device,
    bdfs: RangeInclusive<u16>,
}

impl<'bound> Ports<'bound> {
    pub(crate) fn new(monitor: &'bound pci::Device, bdfs: RangeInclusive<u16>) -> Self {
        Self { monitor, bdfs }
    }

    fn check_requester(&self, bdf: u16) -> Result<(), Refusal> {
        match rust_pmu::pci::root_port_of(self.monitor, bdf) {
            Some(port) if self.bdfs.contains(&port) => Ok(()),
            _ if bdf == 0 => Err(Refusal("a port or a bdf is needed")),
            Some(_) => Err(Refusal("that bdf is under another PMU's root port")),
            None => Err(Refusal("no function under a root port has that bdf")),
        }
    }
}

/// Returns the slot's control, which is the same for both halves of a pair.
///
/// Any code is accepted: the hardware has events that are not published.
pub(crate) fn decode(ports: &Ports<'_>, config: Config) -> Result<(EVENT_CTRL, Lane), Refusal> {
    let event = Config0::from(config.config);
    let lengths = Config1::from(config.config1);
    let target = Config2::from(config.config2);

    if *lengths.thr_len() > MAX_LEN || *lengths.trig_len() > MAX_LEN {
        return Err(Refusal("thr_len and trig_len go up to 10"));
    }
    let mut control = EVENT_CTRL::zeroed().with_event(event.code());
    control = if target.port() != 0 {
        control.with_target(target.port())
    } else {
        ports.check_requester(target.bdf().into())?;
        control.with_target(target.bdf()).with_target_is_bdf(true)
    };

    let code = u16::from(event.code());
    let bandwidth_only = target.port() == 0 || lengths.thr_len() != 0 || lengths.trig_len() != 0;
    if bandwidth_only && LATENCY.iter().any(|pair| pair.0 == code) {
        return Err(Refusal(
            "a latency event needs a port, and takes no thr_len or trig_len",
        ));
    }

    if lengths.thr_len() != 0 {
        control = control
            .with_thr_enable(true)
            .with_thr_len(lengths.thr_len())
            .with_thr_mode(lengths.thr_mode());
    }
    if lengths.trig_len() != 0 {
        control = control
            .with_trig_enable(true)
            .with_trig_len(lengths.trig_len())
            .with_trig_mode(lengths.trig_mode());
    }
    control = if lengths.len_mode() != 0 {
        control.with_len_mode(lengths.len_mode())
    } else {
        control.with_const_len_mode::<0b11>()
    };

    let lane = if event.ext_counter() {
        Lane::Ext
    } else {
        Lane::Main
    };
    Ok((control, lane))
}

/// The files in `events/` and `format/`.
pub(crate) fn files() -> Result<Files> {
    let mut files = Files::default();
    for &(code, name, ext_name) in Iterator::chain(LATENCY.iter(), &BANDWIDTH) {
        let event = Config0::zeroed().with_code(code);
        for (name, event) in [(name, event), (ext_name, event.with_ext_counter(true))] {
            files.event(name, fmt!("config={:#x}", event.into_raw()))?;
        }
    }
    for (name, word, bits) in [
        (c"event", Word::Config, Config0::EVENT_RANGE),
        (c"subevent", Word::Config, Config0::SUBEVENT_RANGE),
        (c"thr_len", Word::Config1, Config1::THR_LEN_RANGE),
        (c"trig_len", Word::Config1, Config1::TRIG_LEN_RANGE),
        (c"len_mode", Word::Config1, Config1::LEN_MODE_RANGE),
        (c"port", Word::Config2, Config2::PORT_RANGE),
        (c"bdf", Word::Config2, Config2::BDF_RANGE),
    ] {
        files.field(name, word, bits)?;
    }
    files.flag(c"ext_counter", Word::Config, Config0::EXT_COUNTER_SHIFT)?;
    files.flag(c"thr_mode", Word::Config1, Config1::THR_MODE_SHIFT)?;
    files.flag(c"trig_mode", Word::Config1, Config1::TRIG_MODE_SHIFT)?;
    Ok(files)
}

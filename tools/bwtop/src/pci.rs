// SPDX-License-Identifier: GPL-2.0

//! The root ports that a PCIe PMU watches and the devices behind them, from sysfs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use perf_metrics::{Aim, Machine, Pmu, nearest};

use crate::note;

/// The classes whose members people know a PCI device by.
const NAMED_CLASSES: [&str; 5] = ["nvme", "net", "infiniband", "drm", "scsi_host"];
const BRIDGE_CLASS: &str = "0x0604";

#[derive(Clone)]
pub struct Port<'a> {
    pub pmu: &'a Pmu,
    /// Its bit in the PMU's `port` term.
    pub bit: u64,
    pub address: String,
    /// The names of the devices behind it, or their addresses if they have none.
    pub devices: Vec<String>,
    dir: PathBuf,
}

/// The names in a directory of links, each with where it leads.
fn links(dir: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let link = |e: fs::DirEntry| {
        Some((
            e.file_name().into_string().ok()?,
            e.path().canonicalize().ok()?,
        ))
    };
    let mut links: Vec<_> = entries.filter_map(link).collect();
    links.sort();
    links
}

fn attribute(dir: &Path, name: &str) -> Option<String> {
    Some(fs::read_to_string(dir.join(name)).ok()?.trim().into())
}

fn is_bridge(dir: &Path) -> bool {
    attribute(dir, "class").is_some_and(|class| class.starts_with(BRIDGE_CLASS))
}

/// The domain and the requester ID in `0000:16:04.0`.
fn parse_address(address: &str) -> Option<(u64, u64)> {
    let fields = address
        .split([':', '.'])
        .map(|field| u64::from_str_radix(field, 16).ok());
    let [domain, bus, device, function] = fields.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some((domain, (bus << 8) | (device << 3) | function))
}

/// The bit that `pmu` has for a root port: two for each device number above its first.
fn port_bit(pmu: &Pmu, address: &str) -> Option<u64> {
    let (first, last) = (pmu.number("bdf_min")?, pmu.number("bdf_max")?);
    let (domain, id) = parse_address(address)?;
    // Older kernels do not say which device a PMU belongs to.
    let own = pmu
        .device()
        .and_then(|dir| parse_address(dir.file_name()?.to_str()?));
    let watched = (first..=last).contains(&id) && own.is_none_or(|(own, _)| own == domain);
    watched.then(|| 2 * ((id >> 3) - (first >> 3)))
}

/// Every root port that a PMU watches.
pub fn ports(machine: &Machine) -> Vec<Port<'_>> {
    let pmus: Vec<_> = machine
        .pmus
        .iter()
        .filter(|pmu| pmu.number("bdf_min").is_some())
        .collect();
    if pmus.is_empty() {
        return Vec::new();
    }
    let functions = links(&machine.sysfs.join("bus/pci/devices"));
    let (bridges, endpoints): (Vec<_>, Vec<_>) =
        functions.iter().partition(|(_, dir)| is_bridge(dir));
    let class = |class| links(&machine.sysfs.join("class").join(class));
    let named: Vec<_> = NAMED_CLASSES.into_iter().flat_map(class).collect();
    let name = |(address, dir): &(String, PathBuf)| {
        named
            .iter()
            .find(|(_, path)| path.starts_with(dir))
            .map_or(address, |(name, _)| name)
            .clone()
    };
    let mut ports = Vec::new();
    for pmu in pmus {
        for (address, dir) in &bridges {
            let Some(bit) = port_bit(pmu, address) else {
                continue;
            };
            let behind = endpoints
                .iter()
                .copied()
                .filter(|(_, path)| path.starts_with(dir));
            let devices = behind.map(name).collect();
            ports.push(Port {
                pmu,
                bit,
                address: address.clone(),
                devices,
                dir: dir.clone(),
            });
        }
    }
    ports
}

/// Where in sysfs a name may lead: it is a PCI address, or a member of any class.
fn locate(sysfs: &Path, name: &str) -> Vec<PathBuf> {
    let name = name.strip_prefix("/dev/").unwrap_or(name);
    let addresses = [name.to_lowercase(), format!("0000:{}", name.to_lowercase())];
    let functions = addresses.map(|address| sysfs.join("bus/pci/devices").join(address));
    let members = links(&sysfs.join("class"))
        .into_iter()
        .map(|(_, class)| class.join(name));
    let mut found: Vec<_> = members
        .chain(functions)
        .filter_map(|p| p.canonicalize().ok())
        .collect();
    // A multipath NVMe namespace is a virtual device, with links to the real ones.
    let paths: Vec<_> = found
        .iter()
        .flat_map(|dir| links(&dir.join("multipath")))
        .collect();
    found.extend(paths.into_iter().map(|(_, path)| path));
    found
}

/// The port of each `--device`.
pub fn ports_of<'a>(machine: &'a Machine, devices: &[String]) -> Result<Vec<(String, Port<'a>)>> {
    let mut chosen: Vec<(String, Port)> = Vec::new();
    let ports = if devices.is_empty() {
        Vec::new()
    } else {
        ports(machine)
    };
    for device in devices {
        if ports.is_empty() {
            bail!(
                "--device needs a PCIe PMU and none was found; load hisi_pcie_rust or hisi_pcie_pmu"
            );
        }
        let dirs = locate(&machine.sysfs, device);
        let leads_there = |port: &&Port| dirs.iter().any(|dir| dir.starts_with(&port.dir));
        let Some(port) = ports.iter().find(leads_there) else {
            let known = ports
                .iter()
                .flat_map(|port| &port.devices)
                .map(String::as_str);
            let cure = "'bwtop list' shows the devices that can be measured";
            match nearest(device, known) {
                _ if !dirs.is_empty() => {
                    bail!("{device} is behind no port that a PMU watches; {cure}")
                }
                Some(near) => bail!("no device is called '{device}'; did you mean '{near}'?"),
                None => bail!("no device is called '{device}'; {cure}"),
            }
        };
        if chosen.iter().any(|(known, _)| known == device) {
            continue;
        }
        if port.devices.len() > 1 {
            note(format_args!(
                "the figures for {device} are those of its whole port: {}",
                port.devices.join(", ")
            ));
        }
        chosen.push((device.clone(), port.clone()));
    }
    Ok(chosen)
}

impl<'a> Port<'a> {
    pub fn aim(&self) -> Aim<'a> {
        Aim {
            pmu: self.pmu,
            term: "port",
            value: format!("{:#x}", 1u64 << self.bit),
        }
    }

    /// The trained speed and width, such as `8.0 GT/s x4`.
    pub fn link(&self) -> Option<String> {
        let speed = attribute(&self.dir, "current_link_speed")?;
        let width = attribute(&self.dir, "current_link_width")?;
        Some(format!("{} x{width}", speed.trim_end_matches(" PCIe")))
            .filter(|_| !self.devices.is_empty())
    }
}

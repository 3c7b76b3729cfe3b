// SPDX-License-Identifier: GPL-2.0

//! Made-up two-socket x86 servers. A dynamically linked program finds their sysfs through
//! `SYSFS_PATH` and their CPU through `PERF_CPUID`, and a preloaded library answers its
//! `perf_event_open`. This proves encodings and arithmetic, and nothing about silicon.

use std::ffi::OsStr;
use std::fmt::Write;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

/// Each has one CPU, of the same number.
const SOCKETS: u64 = 2;
const PMUS: &str = "bus/event_source/devices";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Cpu {
    Zen4,
    Skylake,
    CascadeLake,
}

impl Cpu {
    pub const ALL: [Self; 3] = [Self::Zen4, Self::Skylake, Self::CascadeLake];

    fn cpuid(self) -> &'static str {
        match self {
            Self::Zen4 => "AuthenticAMD-25-11-1",
            Self::Skylake => "GenuineIntel-6-55-4",
            Self::CascadeLake => "GenuineIntel-6-55-7",
        }
    }
}

/// What one memory channel did during a run.
#[derive(Clone, Copy, Debug)]
pub struct Channel {
    pub clocks: u64,
    /// CAS commands, each of which moves 64 bytes.
    pub reads: u64,
    pub writes: u64,
    pub activates: u64,
    pub precharges: u64,
    /// Clocks in which the data bus was in use.
    pub busy_clocks: u64,
}

impl Channel {
    /// No two channels are alike, so one that is missed or counted twice shows.
    fn number(n: u64) -> Self {
        let (reads, writes) = (9_000_000 + n * 700_000, 2_000_000 + n * n * 30_000);
        Self {
            clocks: 480_000_000,
            reads,
            writes,
            activates: 3_000_000 + n * 110_000,
            precharges: 1_000_000 + n * 50_000,
            busy_clocks: 8 * (reads + writes),
        }
    }
}

pub struct Rig {
    pub channels: Vec<Channel>,
    cpu: Cpu,
    sysfs: TempDir,
    counts: String,
}

impl Rig {
    pub fn new(cpu: Cpu) -> Self {
        let mut rig = Self {
            channels: Vec::new(),
            cpu,
            sysfs: TempDir::new().unwrap(),
            counts: String::new(),
        };
        rig.add_cpus();
        match cpu {
            Cpu::Zen4 => rig.add_amd_controllers(),
            Cpu::Skylake | Cpu::CascadeLake => rig.add_intel_controllers(),
        }
        rig
    }

    /// `program`, to be run on this server. `X86_RIG_PRELOAD` names the built `x86-rig-preload`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let preload = env::var_os("X86_RIG_PRELOAD").expect("X86_RIG_PRELOAD names the library");
        let mut command = Command::new(program);
        command
            .env("LD_PRELOAD", preload)
            .env("SYSFS_PATH", self.sysfs.path())
            .env("PERF_CPUID", self.cpu.cpuid())
            .env("X86_RIG_COUNTS", &self.counts);
        command
    }

    fn put(&self, dir: &str, files: &[(&str, &str)]) {
        for (name, text) in files {
            let path = self.sysfs.path().join(dir).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
    }

    fn add_cpus(&self) {
        let lists = ["online", "possible", "present"].map(|name| (name, "0-1"));
        self.put("devices/system/cpu", &lists);
        for n in (0..SOCKETS).map(|n| n.to_string()) {
            let dir = format!("devices/system/cpu/cpu{n}/topology");
            let own = ["physical_package_id", "core_cpus_list", "package_cpus_list"];
            self.put(&dir, &own.map(|name| (name, n.as_str())));
            self.put(&dir, &[("die_id", "0"), ("core_id", "0")]);
        }
        let core = [
            ("type", "4"),
            ("format/event", "config:0-7"),
            ("format/umask", "config:8-15"),
        ];
        self.put(&format!("{PMUS}/cpu"), &core);
    }

    /// Returns the PMU's type.
    fn add_pmu(&self, name: &str, n: u64, cpumask: &str, files: &[(&str, &str)]) -> u64 {
        let (dir, kind) = (format!("{PMUS}/{name}_{n}"), 20 + n);
        self.put(&dir, &[("type", &kind.to_string()), ("cpumask", cpumask)]);
        self.put(&dir, &[("format/event", "config:0-7")]);
        self.put(&dir, files);
        kind
    }

    fn add_channel<const N: usize>(
        &mut self,
        kind: u64,
        cpu: u64,
        counts: fn(Channel) -> [(u64, u64); N],
    ) {
        let channel = Channel::number(self.channels.len() as u64);
        self.channels.push(channel);
        for (config, count) in counts(channel) {
            writeln!(self.counts, "{kind} {cpu} {config} {count}").unwrap();
        }
    }

    /// Each of a socket's twelve channels is a PMU of its own.
    fn add_amd_controllers(&mut self) {
        for n in 0..12 * SOCKETS {
            let cpu = n / 12;
            let kind = self.add_pmu(
                "amd_umc",
                n,
                &cpu.to_string(),
                &[("format/rdwrmask", "config:8-9")],
            );
            self.add_channel(kind, cpu, |c| {
                [
                    (0x000, c.clocks),
                    (0x005, c.activates),
                    (0x006, c.precharges),
                    (0x00a, c.reads + c.writes),
                    (0x10a, c.reads),
                    (0x20a, c.writes),
                    (0x014, 2 * c.busy_clocks),
                ]
            });
        }
    }

    /// Each of the six PMUs has a channel in every socket.
    fn add_intel_controllers(&mut self) {
        let files = [
            ("format/umask", "config:8-15"),
            ("events/cas_count_read", "event=0x04,umask=0x03"),
            ("events/cas_count_read.scale", "6.103515625e-5"),
            ("events/cas_count_read.unit", "MiB"),
            ("events/cas_count_write", "event=0x04,umask=0x0c"),
            ("events/cas_count_write.scale", "6.103515625e-5"),
            ("events/cas_count_write.unit", "MiB"),
        ];
        for n in 0..6 {
            let kind = self.add_pmu("uncore_imc", n, "0-1", &files);
            for cpu in 0..SOCKETS {
                self.add_channel(kind, cpu, |c| [(0x304, c.reads), (0xc04, c.writes)]);
            }
        }
    }
}

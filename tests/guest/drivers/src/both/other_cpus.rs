// SPDX-License-Identifier: GPL-2.0

//! A user on another CPU leaves the owner in peace, and is left in peace.

use std::fs;

use support::{Board, bpf, cpu, module, sh, write};

use crate::cases::Cases;
use crate::check::sleep_ms;
use crate::kprobe::Kprobe;
use crate::rig::Rig;

const READS: u64 = 500;
const BATCH: u64 = 20;
const SCOPES: &str = "PMUs with a scope";

pub fn add(cases: &mut Cases) {
    // The EVK's CPUs are one package. The Kunpeng's are several, on two nodes.
    if cases.on(&[Board::Imx8mp, Board::Kunpeng]) {
        add!(cases, Default: reads_from_any_cpu_do_not_interrupt_the_owner);
    }
    // Only Debian's kernels have BPF and cpusets.
    let kernel = cases.machine.kernel;
    if cases.on(&[Board::Imx8mq, Board::Kunpeng]) && cases.rust() && !kernel.has_lockdep() {
        add!(cases, Default:
            bpf_reads_from_another_cpu,
            the_poll_does_not_run_on_the_isolated_cpu_that_opened_the_event,
        );
        if kernel.revokes() {
            add!(cases, Default: bpf_reads_of_a_revoked_event_are_refused);
        }
    }
}

fn package_of(cpu: u32) -> String {
    support::read(format!(
        "/sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"
    ))
}

fn reads_from_any_cpu_do_not_interrupt_the_owner(rig: &Rig) {
    let owner = rig.pmu.cpu();
    let leader = rig.attr(1).reading_group().open().unwrap();
    let member = rig.attr(0).open_in(&leader).unwrap();
    let mut expected = 0;
    for reader in cpu::online().into_iter().filter(|&cpu| cpu != owner) {
        cpu::pin_to(reader);
        expected += rig.inject();
        let calls = |reads: u64| {
            let before = cpu::function_calls(owner);
            for _ in 0..reads / 2 {
                assert_eq!(member.count(), expected);
                assert_eq!(leader.read_group()[1], expected);
            }
            cpu::function_calls(owner) - before
        };
        if rig.c_fails("each read interrupts the owner") {
            assert!(calls(READS) >= READS);
            return;
        }
        if package_of(reader) != package_of(owner) && rig.lacks(SCOPES, (6, 12)) {
            assert!(calls(READS) >= READS);
            continue;
        }
        // While the kernel has work of its own, it may send such an interrupt at every tick, and
        // under lockdep a batch spans two. So another try waits for that work to end.
        for _ in 0..READS / BATCH {
            let quiet = calls(BATCH) == 0
                || (0..4).any(|_| {
                    sleep_ms(250);
                    calls(BATCH) == 0
                });
            assert!(quiet, "reads on CPU {reader} interrupt the owner");
        }
    }
}

fn bpf_reads_from_another_cpu(rig: &Rig) {
    cpu::pin_to(rig.other_cpu());
    let event = rig.open(0);
    let reader = bpf::Reader::of(&event);
    let expected = rig.inject();
    if rig.lacks(SCOPES, (6, 12)) {
        assert_eq!(reader.read(), -libc::EINVAL);
        cpu::pin_to(rig.pmu.cpu());
    }
    assert_eq!(i64::from(reader.read()), expected as i64);
    drop((reader, event));
    // The map lets go of the event a grace period later.
    let closed = (0..150).any(|_| {
        sleep_ms(100);
        rig.model().is_idle()
    });
    assert!(closed);
}

fn bpf_reads_of_a_revoked_event_are_refused(rig: &Rig) {
    cpu::pin_to(rig.other_cpu());
    let leader = rig.open(0);
    let member = rig.attr(1).open_in(&leader).unwrap();
    let stranger = rig.open(2);
    let readers = [&leader, &member, &stranger].map(bpf::Reader::of);
    module::unbind(&rig.pmu.device()).unwrap();
    assert_eq!(readers.map(|reader| reader.read()), [-libc::EINVAL; 3]);
}

/// An isolated partition of one CPU, with this process in it.
struct Isolation;

impl Isolation {
    fn enter(cpu: u32) -> Self {
        sh("mkdir -p /tmp/cgroup && mount -t cgroup2 none /tmp/cgroup");
        write("/tmp/cgroup/cgroup.subtree_control", "+cpuset");
        fs::create_dir("/tmp/cgroup/isolated").unwrap();
        let isolation = Self;
        write("/tmp/cgroup/isolated/cpuset.cpus", cpu);
        let partition = "/tmp/cgroup/isolated/cpuset.cpus.partition";
        write(partition, "isolated");
        assert_eq!(support::read(partition), "isolated");
        write("/tmp/cgroup/isolated/cgroup.procs", 0);
        isolation
    }
}

impl Drop for Isolation {
    fn drop(&mut self) {
        write("/tmp/cgroup/cgroup.procs", 0);
        write("/tmp/cgroup/isolated/cpuset.cpus.partition", "member");
        fs::remove_dir("/tmp/cgroup/isolated").unwrap();
        sh("umount /tmp/cgroup");
    }
}

fn the_poll_does_not_run_on_the_isolated_cpu_that_opened_the_event(rig: &Rig) {
    // This ends any poll that an earlier test started, and gives the PMU its first owner back.
    rig.unload();
    rig.load();
    let opener = rig.other_cpu();
    let kprobe = Kprobe::at("rust_pmu_unlock");
    let locks = kprobe.attr(opener).open().unwrap();
    let can_isolate = !rig.lacks("isolated cpusets", (6, 1));
    let _isolation = can_isolate.then(|| Isolation::enter(opener));
    cpu::pin_to(opener);
    let _event = rig.open(0);
    let (taken, before) = (locks.count(), rig.model().stats());
    assert!(taken > 0, "the probe does not see the open");
    sleep_ms(3500);
    assert!((rig.model().stats() - before).reads >= 3, "nothing polled");
    assert_eq!(locks.count(), taken, "the PMU's lock was taken there");
}

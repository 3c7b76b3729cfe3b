// SPDX-License-Identifier: GPL-2.0

//! The way out of the guest: Arm semihosting, because the EVK boards have no virtio.

use std::ffi::CString;
use std::io::{self, Write};

const SYS_OPEN: usize = 0x01;
const SYS_WRITE: usize = 0x05;
const SYS_EXIT: usize = 0x18;
const MODE_WRITE_BINARY: usize = 5;
const APPLICATION_EXIT: usize = 0x20026;

/// QEMU takes no page faults for us, so whatever `arguments` point to must have just been written.
#[cfg(target_arch = "aarch64")]
fn call(operation: usize, arguments: &[usize]) -> isize {
    let result;
    // SAFETY: QEMU handles this trap. For the three operations above it only reads guest memory
    // and sets x0. Without QEMU the process gets SIGILL.
    unsafe {
        std::arch::asm!(
            "hlt #0xf000",
            inout("x0") operation => result,
            in("x1") arguments.as_ptr(),
            options(nostack, readonly),
        );
    }
    result
}

#[cfg(not(target_arch = "aarch64"))]
fn call(_: usize, _: &[usize]) -> isize {
    panic!("vm-agent runs only in the guest");
}

/// A file in QEMU's directory on the host.
pub struct File(usize);

impl File {
    pub fn create(name: &str) -> io::Result<Self> {
        let path = CString::new(name)?;
        let arguments = vec![path.as_ptr() as usize, MODE_WRITE_BINARY, name.len()];
        usize::try_from(call(SYS_OPEN, &arguments))
            .map(Self)
            .map_err(|_| io::Error::other(format!("the host cannot open {name}")))
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let resident = bytes.to_vec();
        let arguments = vec![self.0, resident.as_ptr() as usize, resident.len()];
        let left = call(SYS_WRITE, &arguments);
        Ok(bytes.len().saturating_sub(left as usize))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Ends QEMU.
pub fn power_off() {
    call(SYS_EXIT, &Vec::from([APPLICATION_EXIT, 0]));
}

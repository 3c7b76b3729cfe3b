// SPDX-License-Identifier: GPL-2.0

//! Kernel modules, and the devices that their drivers are bound to.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use crate::{base_name, check};

/// Loads `/modules/NAME.ko`.
pub fn load(name: &str) -> io::Result<()> {
    let file = File::open(format!("/modules/{name}.ko"))?;
    // SAFETY: The only pointer is to a C string, which the kernel reads.
    check(unsafe { libc::syscall(libc::SYS_finit_module, file.as_raw_fd(), c"".as_ptr(), 0) })?;
    Ok(())
}

pub fn unload(name: &str) -> io::Result<()> {
    let name = CString::new(name)?;
    // SAFETY: The only pointer is to a C string, which the kernel reads.
    check(unsafe { libc::syscall(libc::SYS_delete_module, name.as_ptr(), libc::O_NONBLOCK) })?;
    Ok(())
}

pub fn is_loaded(name: &str) -> bool {
    Path::new("/sys/module").join(name).exists()
}

/// The sysfs directory of `driver`, on the bus of the device whose directory is `device`.
pub fn driver_path(driver: &str, device: &Path) -> PathBuf {
    device.join("subsystem/drivers").join(driver)
}

/// Probes the device. The error is the probe's.
pub fn bind(driver: &str, device: &Path) -> io::Result<()> {
    fs::write(driver_path(driver, device).join("bind"), base_name(device))
}

pub fn unbind(device: &Path) -> io::Result<()> {
    fs::write(device.join("driver/unbind"), base_name(device))
}

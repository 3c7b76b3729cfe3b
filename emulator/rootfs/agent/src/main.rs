// SPDX-License-Identifier: GPL-2.0

//! Runs the command of `scripts/vm`, or a shell, and leaves these files with the host: `stdout`
//! and `stderr` as they come, then `share.tar`, `kernel.log` and, last of all, `status`.

mod host;

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;

const COMMAND: &str = "/etc/vm/command";
const SHARE: &str = "/share";

fn forward(mut pipe: impl Read + Send + 'static, name: &str) -> io::Result<thread::JoinHandle<()>> {
    let mut file = host::File::create(name)?;
    // If the host's reader has gone, dropping the pipe gives the command its SIGPIPE.
    Ok(thread::spawn(move || drop(io::copy(&mut pipe, &mut file))))
}

/// What is left in the background would hold the pipes open, or go on writing to the share.
fn end_other_processes() {
    // SAFETY: kill(2) touches no memory of ours, and -1 spares init and the caller.
    unsafe { libc::kill(-1, libc::SIGKILL) };
}

fn run_command() -> io::Result<ExitStatus> {
    let mut child = Command::new("sh")
        .arg(COMMAND)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let copiers = [
        forward(child.stdout.take().expect("it is piped"), "stdout")?,
        forward(child.stderr.take().expect("it is piped"), "stderr")?,
    ];
    let status = child.wait();
    end_other_processes();
    for copier in copiers {
        copier.join().expect("copying does not panic");
    }
    status
}

fn run_shell() -> io::Result<ExitStatus> {
    let status = Command::new("setsid").args(["cttyhack", "sh"]).status();
    end_other_processes();
    status
}

/// The share's paths, each with its time of change, which no program can set back.
fn list_share() -> io::Result<BTreeSet<(PathBuf, i64, i64)>> {
    let mut listing = BTreeSet::new();
    for entry in walkdir::WalkDir::new(SHARE).min_depth(1) {
        let entry = entry?;
        let status = entry.metadata()?;
        if status.is_file() || status.is_dir() || status.is_symlink() {
            listing.insert((entry.into_path(), status.ctime(), status.ctime_nsec()));
        }
    }
    Ok(listing)
}

fn main() -> io::Result<()> {
    let before = list_share()?;
    let status = if Path::new(COMMAND).exists() {
        run_command()?
    } else {
        run_shell()?
    };

    // Only what changed goes back, since the host may have changed the rest meanwhile.
    let mut archive = tar::Builder::new(host::File::create("share.tar")?);
    archive.follow_symlinks(false);
    for (path, ..) in list_share()?.difference(&before) {
        archive
            .append_path_with_name(path, path.strip_prefix(SHARE).expect("it was found there"))?;
    }
    archive.finish()?;

    host::File::create("kernel.log")?.write_all(&Command::new("dmesg").output()?.stdout)?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    writeln!(
        host::File::create("status")?,
        "{}",
        code.expect("it has ended")
    )?;
    host::power_off();
    Ok(())
}

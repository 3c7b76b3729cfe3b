// SPDX-License-Identifier: GPL-2.0

//! Whether perf's build would take a file from where it lies.

use std::fs;
use std::path::Path;

use crate::Catalog;
use crate::file::{File, read_bytes};

const ARCHITECTURES: [&str; 6] = ["arm64", "nds32", "powerpc", "riscv", "s390", "x86"];
/// Directories beside the architectures, which perf loads on all of them.
const SHARED: [&str; 2] = ["common", "test"];
/// How many directories below an architecture's perf looks.
const MAX_LEVELS: usize = 3;

pub(super) enum Verdict {
    Loaded,
    Never(String),
    Unknown,
}

fn is_one_of(dir: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| dir.ends_with(name))
}

pub(super) fn judge(file: &File) -> Verdict {
    let Ok(path) = fs::canonicalize(&file.path) else {
        return Verdict::Unknown;
    };
    let dirs = || path.ancestors().skip(1);
    let under_arch = |dir: &&Path| dir.parent().is_some_and(|parent| parent.ends_with("arch"));
    let Some(arch) = dirs().find(|dir| is_one_of(dir, &ARCHITECTURES) || under_arch(dir)) else {
        return Verdict::Unknown;
    };
    let (dir, levels) = (
        dirs().next().unwrap_or(arch),
        dirs().take_while(|&d| d != arch).count(),
    );
    let never = |why: &str| Verdict::Never(why.into());
    let by_identifier = file.metrics.iter().any(|metric| metric.compat.is_some());
    if is_one_of(arch, &SHARED) {
        Verdict::Loaded
    } else if !is_one_of(arch, &ARCHITECTURES) {
        never(&format!(
            "its architectures are {}",
            ARCHITECTURES.join(", ")
        ))
    } else if path.extension().is_none_or(|extension| extension != "json") {
        never("its name does not end in .json")
    } else if levels > MAX_LEVELS {
        never(&format!(
            "it is more than {MAX_LEVELS} directories below the architecture's"
        ))
    } else if dir.ends_with("sys") {
        let mut entries = fs::read_dir(dir).into_iter().flatten().flatten();
        let is_leaf = !entries.any(|entry| entry.path().is_dir());
        if is_leaf {
            Verdict::Loaded
        } else {
            never("sys/ must have no directory in it")
        }
    } else if levels == 0 && !by_identifier {
        // The architecture's standard metrics, which others take by ArchStdEvent.
        Verdict::Loaded
    } else {
        match mapfile_lists(arch, dir) {
            Some(true) => Verdict::Loaded,
            _ if by_identifier => never("metrics with a Compat belong in VENDOR/NAME/sys/"),
            Some(false) => never("mapfile.csv has no row for its directory"),
            None => Verdict::Unknown,
        }
    }
}

fn mapfile_lists(arch: &Path, dir: &Path) -> Option<bool> {
    let (path, mut catalog) = (arch.join("mapfile.csv"), Catalog::default());
    catalog.add(&path, &read_bytes(&path).ok()?).ok()?;
    Some(catalog.mapfiles.iter().any(|mapfile| mapfile.lists(dir)))
}

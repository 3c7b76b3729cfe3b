// SPDX-License-Identifier: GPL-2.0

//! Lists the shipped metric files for `include!`, so that a new one needs no change here.

use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../pmu-events");
    println!("cargo::rerun-if-changed={}", root.display());
    let mut list = String::new();
    // Reversed, a directory's totals come before its masters.
    for entry in WalkDir::new(&root).sort_by(|a, b| b.file_name().cmp(a.file_name())) {
        let path = entry?.into_path();
        if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            list += &format!(
                "({:?}, include_bytes!({path:?})),",
                path.strip_prefix(&root)?
            );
        }
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("built_in.rs"),
        format!("&[{list}]"),
    )?)
}

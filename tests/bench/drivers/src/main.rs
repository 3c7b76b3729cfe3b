// SPDX-License-Identifier: GPL-2.0

//! Prints a table of the Rust driver's costs beside the C driver's, and fails if one misses its
//! target. It needs one CPU, the virtual clock and no driver loaded: see `drivers.sh`.

mod measure;
mod subject;

use std::process::ExitCode;

use support::module;
use support::perf::number;

use crate::measure::{Figures, STEPS, measure};
use crate::subject::Subject;

/// The most register accesses that are allowed.
struct Budget {
    read: u64,
    open_read_close: u64,
    full_interrupt: Option<u64>,
}

struct Table {
    /// C, then Rust.
    figures: [Figures; 2],
    missed: bool,
}

impl Table {
    fn row(&mut self, name: &str, figure: impl Fn(&Figures) -> u64, most: Option<u64>) {
        let [c, rust] = self.figures.each_ref().map(figure);
        let ratio = match c {
            0 => String::new(),
            _ => format!("{:.3}", rust as f64 / c as f64),
        };
        let target = match most {
            Some(most) if rust <= most => format!("<= {most}: met"),
            Some(most) => format!("<= {most}: MISSED"),
            None => String::new(),
        };
        self.missed |= most.is_some_and(|most| rust > most);
        println!("| {name:<44} | {c:>7} | {rust:>7} | {ratio:>6} | {target:<15} |");
    }

    fn costs(&mut self, budget: &Budget) {
        let loads = ["1 event", "full PMU"];
        for (load, load_name) in loads.iter().enumerate() {
            for (step, step_name) in STEPS.iter().enumerate() {
                let most = match *step_name {
                    "read" => Some(budget.read),
                    "interrupt" if load == 1 => budget.full_interrupt,
                    _ => None,
                };
                let name = format!("accesses, {load_name}: {step_name}");
                self.row(&name, |f| f.costs[load][step].accesses, most);
            }
        }
        let life = |f: &Figures| f.costs[0][..3].iter().map(|cost| cost.accesses).sum();
        let name = "accesses, 1 event: open + read + close";
        self.row(name, life, Some(budget.open_read_close));

        for (load, load_name) in loads.iter().enumerate() {
            for (step, step_name) in STEPS.iter().enumerate() {
                let instructions = |f: &Figures| f.costs[load][step].instructions;
                let most = instructions(&self.figures[0]) * 105 / 100;
                let name = format!("instructions, {load_name}: {step_name}");
                self.row(&name, instructions, (*step_name == "read").then_some(most));
            }
        }
    }
}

fn main() -> ExitCode {
    let subject = Subject::of_this_board();
    let mut sizes = Vec::new();
    let figures = subject.modules().map(|modules| {
        for name in modules {
            module::load(name).expect("the module loads");
            let size = number(&support::read(format!("/sys/module/{name}/coresize")));
            sizes.push(format!("{name} {} KiB", size / 1024));
        }
        let figures = measure(&subject);
        for name in modules.iter().rev() {
            module::unload(name).expect("the module unloads");
        }
        figures
    });
    let budget = match subject {
        Subject::Ddr(_) => Budget {
            read: 1,
            open_read_close: 10,
            full_interrupt: Some(13),
        },
        Subject::Pcie(_) => Budget {
            read: 1,
            open_read_close: 15,
            full_interrupt: None,
        },
    };

    let (name, ratio, target) = (subject.pmu().name, "Rust/C", "Target");
    println!("| {name:<44} |       C |    Rust | {ratio} | {target:<15} |");
    println!("|{:-<46}|--------:|--------:|-------:|{:-<17}|", "", "");
    let mut table = Table {
        figures,
        missed: false,
    };
    table.costs(&budget);
    table.row("counts lost in 10,000 reads", |f| f.lost, Some(0));
    for (path, name) in ["adds", "reads", "interrupts"].iter().enumerate() {
        let name = format!("allocations in 100 {name}");
        table.row(&name, |f| f.allocations[path], Some(0));
    }
    println!("\nLoaded, in whole pages: {}\n", sizes.join(", "));
    ExitCode::from(u8::from(table.missed))
}

// SPDX-License-Identifier: GPL-2.0

//! Seeded random expressions. A failure names the seed that replays it.

use std::convert::Infallible;

use fastrand::Rng;
use perf_metrics::expr::{Expr, Name, Op};

const SEEDS: std::ops::Range<u64> = 0..5000;
const IDS: [&str; 5] = [
    "a",
    "duration_time",
    "3d.x:k",
    "read-cycles",
    "p0@axid-read,id=0x68@",
];

/// The infix operators with their strengths, as perf's grammar declares them.
const INFIX: [(Op, u8); 10] = [
    (Op::Or, 1),
    (Op::Xor, 2),
    (Op::And, 3),
    (Op::Less, 4),
    (Op::Greater, 4),
    (Op::Add, 5),
    (Op::Subtract, 5),
    (Op::Multiply, 6),
    (Op::Divide, 6),
    (Op::Remainder, 6),
];

fn tree(rng: &mut Rng, depth: u32) -> Expr {
    let id = rng.choice(IDS).unwrap().to_string();
    let function = rng.choice([Op::Ratio, Op::Min, Op::Max]).unwrap();
    let (infix, _) = rng.choice(INFIX).unwrap();
    let (number, kind) = (
        f64::from(rng.u8(..12)) / 4.0,
        rng.u8(..if depth == 0 { 6 } else { 18 }),
    );
    let mut child = || tree(rng, depth - 1);
    match kind {
        0 | 1 => Expr::Number(number),
        2 | 3 => Expr::Leaf(Name::Id(id)),
        4 => Expr::Leaf(Name::HasEvent(id)),
        5 => Expr::Leaf(Name::Literal("num_packages".into())),
        6 => Expr::Negate(Box::new(child())),
        7 => Expr::If(Box::new([child(), child(), child()])),
        8 => Expr::Binary(function, Box::new([child(), child()])),
        _ => Expr::Binary(infix, Box::new([child(), child()])),
    }
}

/// Writes a tree with only the parentheses that it needs where `needed` is the least strength.
fn tersely(expr: &Expr, needed: u8) -> String {
    let (text, strength) = match expr {
        Expr::Negate(inner) => (format!("- {}", tersely(inner, 7)), 7),
        Expr::If(p) => (
            format!(
                "{} if {} else {}",
                tersely(&p[0], 1),
                tersely(&p[1], 1),
                tersely(&p[2], 0)
            ),
            0,
        ),
        Expr::Binary(op, s) => match INFIX.iter().find(|(infix, _)| infix == op) {
            Some(&(_, n)) => (
                format!(
                    "{} {} {}",
                    tersely(&s[0], n),
                    op.symbol(),
                    tersely(&s[1], n + 1)
                ),
                n,
            ),
            None => (
                format!(
                    "{}({}, {})",
                    op.symbol(),
                    tersely(&s[0], 1),
                    tersely(&s[1], 1)
                ),
                7,
            ),
        },
        leaf => (leaf.to_string(), 7),
    };
    if strength < needed {
        format!("({text})")
    } else {
        text
    }
}

#[test]
fn a_tree_survives_printing_with_all_or_the_fewest_parentheses() {
    for seed in SEEDS {
        let expr = tree(&mut Rng::with_seed(seed), 5);
        for text in [expr.to_string(), tersely(&expr, 0)] {
            assert_eq!(
                Expr::parse(&text).as_ref(),
                Ok(&expr),
                "seed {seed}: {text}"
            );
        }
    }
}

#[test]
fn folding_known_operands_does_not_change_the_value() {
    let operand = |name: &Name| (name.to_string().len() % 4) as f64;
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let expr = tree(&mut rng, 5);
        let Ok(folded) = expr.substitute::<_, Infallible>(&mut |name| {
            Ok(if rng.bool() {
                Expr::Number(operand(name))
            } else {
                Expr::Leaf(name.clone())
            })
        });
        let (before, after) = (expr.eval(&operand), folded.eval(&operand));
        assert!(
            before == after || before.is_nan() && after.is_nan(),
            "seed {seed}: {expr}"
        );
    }
}

#[test]
fn damaged_text_is_refused_or_means_what_it_prints_as() {
    let mut accepted = 0;
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut text: Vec<_> = tersely(&tree(&mut rng, 3), 0).chars().collect();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..text.len());
            text[at] = rng
                .choice("\\@#-,=()e.09 é\0".chars().collect::<Vec<_>>())
                .unwrap();
        }
        if let Ok(expr) = Expr::parse(&String::from_iter(text)) {
            assert_eq!(Expr::parse(&expr.to_string()), Ok(expr), "seed {seed}");
            accepted += 1;
        }
    }
    assert!(
        (100..4900).contains(&accepted),
        "{accepted} were accepted, so one side went untested"
    );
}

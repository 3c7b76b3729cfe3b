// SPDX-License-Identifier: GPL-2.0

use perf_metrics::expr::{Expr, MAX_DEPTH, MAX_LENGTH, Name, ParseError};

/// Evaluates with every operand at 10.
fn value(text: &str) -> f64 {
    Expr::parse(text)
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .eval(&|_| 10.0)
}

fn error(text: &str) -> String {
    Expr::parse(text).unwrap_err().to_string()
}

#[test]
fn operators_bind_as_in_perf() {
    for (text, expected) in [
        ("1 + 2 * 3", 7.0),
        ("10 - 4 - 3", 3.0),
        ("64 / 4 / 2", 8.0),
        ("-2 * -x", 20.0),
        ("7.9 % 3.9", 1.0),
        ("1 + 1 > 1", 1.0),
        ("2 < 1 & 0 < 1", 0.0),
        ("1 | 1 ^ 1", 1.0),
        ("1 ^ 1 & 0", 1.0),
        ("4 & 2", 1.0),
        ("1 + 1 if 0 else 2 if x else 3", 2.0),
        ("max(1, min(x, 5))", 5.0),
        (".5 + 1. + 2e3 + 25e-2", 2001.75),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn dividing_by_zero_has_no_value_except_in_d_ratio() {
    assert!(value("x / 0").is_nan());
    assert!(value("x % 0").is_nan());
    assert!(value("max(1, x / 0)").is_nan());
    assert_eq!(value("d_ratio(x, 0)"), 0.0);
}

#[test]
fn escapes_are_taken_out_of_a_name() {
    let expr = Expr::parse(r"imx8_ddr0@axid\-read\,axi_id\=0x68@").unwrap();
    assert_eq!(
        expr,
        Expr::Leaf(Name::Id("imx8_ddr0@axid-read,axi_id=0x68@".into()))
    );
}

#[test]
fn a_word_that_starts_like_a_number_or_keyword_is_a_name() {
    for name in ["1E6", "0x10", "3d", "1e", "iffy", "maximum", "NaNs"] {
        assert_eq!(Expr::parse(name), Ok(Expr::Leaf(Name::Id(name.into()))));
    }
}

#[test]
fn an_error_names_the_column_and_what_was_wanted() {
    assert_eq!(error("(a + b"), "column 7: expected ')', found the end");
    assert_eq!(error("a b"), "column 3: expected an operator, found 'b'");
    assert_eq!(error("a if b"), "column 7: expected 'else', found the end");
    assert_eq!(
        error("a × b"),
        "column 3: expected a number, a name or an operator, found '×'"
    );
    assert_eq!(
        error("p@e * 2"),
        "column 4: expected the '@' that ends the event, found ' '"
    );
    assert_eq!(
        Expr::parse("p@read-cycles@"),
        Err(ParseError::Hyphen { column: 7 })
    );
}

#[test]
fn every_kind_of_nesting_is_read_up_to_the_limit_and_refused_past_it() {
    for (before, after) in [
        ("(", ")"),
        ("-", ""),
        ("1+", ""),
        ("min(1, ", ")"),
        ("1 if 1 else ", ""),
    ] {
        let nest =
            |depth| Expr::parse(&format!("{}1{}", before.repeat(depth), after.repeat(depth)));
        assert!(nest(MAX_DEPTH).is_ok(), "{before}");
        assert_eq!(nest(MAX_DEPTH + 1), Err(ParseError::TooDeep), "{before}");
        assert_eq!(nest(5000), Err(ParseError::TooDeep), "{before}");
    }
}

#[test]
fn an_expression_past_the_length_limit_is_refused() {
    assert!(Expr::parse(&"x".repeat(MAX_LENGTH)).is_ok());
    assert_eq!(
        Expr::parse(&"x".repeat(MAX_LENGTH + 1)),
        Err(ParseError::TooLong)
    );
}

// SPDX-License-Identifier: GPL-2.0

//! Builds the tree by precedence climbing, within the limit on depth.

use std::ops::Range;

use super::{Expr, MAX_DEPTH, Name, Op, ParseError, Token, tokenize};

/// An expression and its height. A long sum is deep without any parenthesis.
type Parsed = Result<(Expr, usize), ParseError>;

struct Parser<'a> {
    text: &'a str,
    tokens: &'a [(Token, Range<usize>)],
    depth: usize,
}

pub(super) fn parse(text: &str) -> Result<Expr, ParseError> {
    let mut parser = Parser {
        text,
        tokens: &tokenize(text)?,
        depth: 0,
    };
    let (expr, _) = parser.conditional()?;
    match parser.tokens {
        [] => Ok(expr),
        _ => Err(parser.unexpected("an operator")),
    }
}

fn infix(sign: char) -> Option<(Op, u8)> {
    Some(match sign {
        '|' => (Op::Or, 0),
        '^' => (Op::Xor, 1),
        '&' => (Op::And, 2),
        '<' => (Op::Less, 3),
        '>' => (Op::Greater, 3),
        '+' => (Op::Add, 4),
        '-' => (Op::Subtract, 4),
        '*' => (Op::Multiply, 5),
        '/' => (Op::Divide, 5),
        '%' => (Op::Remainder, 5),
        _ => return None,
    })
}

fn above(expr: Expr, height: usize) -> Parsed {
    if height >= MAX_DEPTH {
        return Err(ParseError::TooDeep);
    }
    Ok((expr, height + 1))
}

fn binary(op: Op, left: (Expr, usize), right: (Expr, usize)) -> Parsed {
    above(
        Expr::Binary(op, Box::new([left.0, right.0])),
        left.1.max(right.1),
    )
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a Token> {
        self.tokens.first().map(|(token, _)| token)
    }

    fn advance(&mut self) {
        self.tokens = &self.tokens[1..];
    }

    fn unexpected(&self, expected: &'static str) -> ParseError {
        let (at, found) = match self.tokens.first() {
            Some((_, span)) => (span.start, format!("'{}'", &self.text[span.clone()])),
            None => (self.text.len(), "the end".into()),
        };
        ParseError::Unexpected {
            column: at + 1,
            expected,
            found,
        }
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self
            .tokens
            .first()
            .is_some_and(|(_, span)| &self.text[span.clone()] == text);
        if found {
            self.advance();
        }
        found
    }

    /// Takes the token that `quoted` names.
    fn expect(&mut self, quoted: &'static str) -> Result<(), ParseError> {
        if self.accept(quoted.trim_matches('\'')) {
            Ok(())
        } else {
            Err(self.unexpected(quoted))
        }
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn conditional(&mut self) -> Parsed {
        let yes = self.operation(0)?;
        if !self.accept("if") {
            return Ok(yes);
        }
        let condition = self.operation(0)?;
        self.expect("'else'")?;
        let no = self.nested(Self::conditional)?;
        above(
            Expr::If(Box::new([yes.0, condition.0, no.0])),
            yes.1.max(condition.1).max(no.1),
        )
    }

    fn operation(&mut self, weakest: u8) -> Parsed {
        let mut left = self.operand()?;
        while let Some(&Token::Sign(sign)) = self.peek() {
            let Some((op, strength)) = infix(sign).filter(|&(_, s)| s >= weakest) else {
                break;
            };
            self.advance();
            left = binary(op, left, self.operation(strength + 1)?)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed {
        if self.accept("-") {
            let (inner, height) = self.nested(Self::operand)?;
            return above(Expr::Negate(Box::new(inner)), height);
        }
        if self.accept("(") {
            let inner = self.nested(Self::conditional)?;
            self.expect("')'")?;
            return Ok(inner);
        }
        for op in [Op::Ratio, Op::Min, Op::Max] {
            if self.accept(op.symbol()) {
                return self.arguments(op);
            }
        }
        Ok((self.leaf()?, 0))
    }

    fn arguments(&mut self, op: Op) -> Parsed {
        self.expect("'('")?;
        let left = self.nested(Self::conditional)?;
        self.expect("','")?;
        let right = self.nested(Self::conditional)?;
        self.expect("')'")?;
        binary(op, left, right)
    }

    fn leaf(&mut self) -> Result<Expr, ParseError> {
        let expr = match self.peek() {
            Some(Token::Number(value)) => Expr::Number(*value),
            Some(Token::Literal(name)) => Expr::Leaf(Name::Literal(name.clone())),
            Some(Token::Word(word)) if word != "if" && word != "else" => match word.as_str() {
                "has_event" => return self.query(Name::HasEvent),
                "source_count" => return self.query(Name::SourceCount),
                "aggr_nr" => return self.query(Name::AggrNr),
                "strcmp_cpuid_str" => return self.query(Name::Cpuid),
                "NaN" => Expr::Number(f64::NAN),
                _ => Expr::Leaf(Name::Id(word.clone())),
            },
            _ => return Err(self.unexpected("a number, a name or '('")),
        };
        self.advance();
        Ok(expr)
    }

    fn query(&mut self, name: fn(String) -> Name) -> Result<Expr, ParseError> {
        self.advance();
        self.expect("'('")?;
        let Some(Token::Word(word)) = self.peek() else {
            return Err(self.unexpected("a name"));
        };
        self.advance();
        self.expect("')'")?;
        Ok(Expr::Leaf(name(word.clone())))
    }
}

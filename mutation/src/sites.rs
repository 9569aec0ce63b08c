//! Finds the places in a module where a fault can go. It knows the Verilog that flow writes, and no more.

use std::collections::HashMap;

use crate::tokens::{Class, Token, bracketed, find};

pub enum Site<'t> {
    /// What is assigned, with the width of its target if that is plain to see.
    Value(&'t [Token<'t>], Option<u32>),
    /// What drives an instance's input.
    Input(&'t [Token<'t>]),
    /// That of an `if`.
    Condition(&'t [Token<'t>]),
    /// A whole assignment to a register.
    Update(&'t [Token<'t>]),
}

struct Finder<'t> {
    rest: &'t [Token<'t>],
    widths: HashMap<&'t str, u32>,
    sites: Vec<Site<'t>>,
}

pub fn sites<'t>(tokens: &'t [Token<'t>]) -> Vec<Site<'t>> {
    let mut finder = Finder { rest: tokens, widths: HashMap::new(), sites: Vec::new() };
    while !finder.rest.is_empty() {
        finder.item();
    }
    finder.sites
}

impl<'t> Finder<'t> {
    fn take(&mut self, count: usize) -> &'t [Token<'t>] {
        self.rest.split_off(..count.min(self.rest.len())).unwrap_or_default()
    }

    fn next_is(&self, text: &str) -> bool {
        self.rest.first().is_some_and(|token| token.text == text)
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_there = self.next_is(text);
        self.take(usize::from(is_there));
        is_there
    }

    /// The tokens before one of `ends`, which is left.
    fn until(&mut self, ends: &[&str]) -> &'t [Token<'t>] {
        self.take(find(self.rest, ends))
    }

    /// The tokens in the next pair of brackets.
    fn inside(&mut self) -> &'t [Token<'t>] {
        let all = self.take(bracketed(self.rest));
        &all[1..all.len() - 1]
    }

    fn item(&mut self) {
        match self.take(1)[0].text {
            "wire" | "reg" => self.declaration(),
            "assign" => self.assignment(),
            "always" => {
                self.accept("@");
                if !self.accept("*") {
                    self.inside();
                }
                self.statement();
            }
            "function" => {
                self.until(&[";"]);
                while self.accept(";") && self.accept("integer") {
                    self.until(&[";"]);
                }
                self.statement();
            }
            "." if self.rest[1].text == "(" => {
                let (port, driver) = (self.take(1)[0].text, self.inside());
                if (port.ends_with("_i") || port.ends_with("_ni")) && port != "clk_i" {
                    self.sites.push(Site::Input(driver));
                }
            }
            _ => {}
        }
    }

    /// A port's ends at the next port.
    fn declaration(&mut self) {
        self.accept("signed");
        let width = if self.next_is("[") { literal_width(self.inside()) } else { Some(1) };
        while self.rest[0].class == Class::Name && !self.next_is("input") && !self.next_is("output") {
            self.widths.extend(width.map(|width| (self.rest[0].text, width)));
            if self.rest[1].text == "=" {
                self.assignment();
            } else {
                self.until(&[",", ";", ")"]);
            }
            self.accept(",");
        }
    }

    fn statement(&mut self) {
        if self.accept("begin") {
            while !self.accept("end") {
                self.statement();
            }
        } else if self.accept("if") {
            let condition = self.inside();
            self.sites.push(Site::Condition(condition));
            self.statement();
            if self.accept("else") {
                self.statement();
            }
        } else if self.accept("case") {
            self.inside();
            while !self.accept("endcase") {
                self.until(&[":"]);
                self.accept(":");
                self.statement();
            }
        } else if self.accept("for") {
            self.inside();
            self.statement();
        } else if !self.accept(";") {
            let whole = &self.rest[..=find(self.rest, &[";"])];
            if whole[find(whole, &["=", "<="])].text == "<=" {
                self.sites.push(Site::Update(whole));
            }
            self.assignment();
            self.accept(";");
        }
    }

    fn assignment(&mut self) {
        let target = self.until(&["=", "<="]);
        self.take(1);
        let value = self.until(&[",", ";"]);
        let width = match target {
            [name] => self.widths.get(name.text).copied(),
            [name, _, range @ .., _] if name.class == Class::Name => literal_width(range),
            _ => None,
        };
        // Such a wire only tells a linter what is left over.
        if !target[0].text.contains("unused") {
            self.sites.push(Site::Value(value, width));
        }
    }
}

/// The numbers of a range such as `7:0`, or twice that of an index.
pub fn literal_range(range: &[Token]) -> Option<[u32; 2]> {
    match range {
        [index] => index.text.parse().ok().map(|index| [index; 2]),
        [high, Token { text: ":", .. }, low] => Some([high.text.parse().ok()?, low.text.parse().ok()?]),
        _ => None,
    }
}

fn literal_width(range: &[Token]) -> Option<u32> {
    literal_range(range).map(|[high, low]| high.abs_diff(low) + 1)
}

//! Names as identifiers that a language accepts.

use rustc_hash::FxHashSet;

use super::dialect::Dialect;
use crate::expr::greek;

/// Beginnings that belong to private functions, and to the macros of C's headers.
const RESERVED_PREFIXES: [&str; 2] = ["divgeo", "M_"];

/// The identifiers of one function.
#[derive(Clone)]
pub(super) struct Identifiers<'a> {
    dialect: &'a dyn Dialect,
    taken: FxHashSet<String>,
    /// How many temporaries have been tried.
    temporaries: usize,
}

impl<'a> Identifiers<'a> {
    pub(super) fn new(dialect: &'a dyn Dialect) -> Self {
        Self {
            dialect,
            taken: FxHashSet::default(),
            temporaries: 0,
        }
    }

    /// A new identifier, as like `name` as can be.
    pub(super) fn claim(&mut self, name: &str) -> String {
        let stem = in_ascii(name);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone(), format!("{stem}_")]
            .into_iter()
            .chain(numbered);

        // No language keeps a word that ends in an underscore, or in a number after one.
        let is_allowed = |candidate: &str| candidate != stem || !self.dialect.reserves(candidate);
        let identifier = candidates
            .find(|candidate| !self.taken.contains(candidate) && is_allowed(candidate))
            .expect("the numbers do not run out");
        self.taken.insert(identifier.clone());
        identifier
    }

    /// The next of `t1`, `t2`, … that is free.
    pub(super) fn temporary(&mut self) -> String {
        loop {
            self.temporaries += 1;
            let name = format!("t{}", self.temporaries);
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// Whether `word` is one of `words`, which have spaces between them.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.contains(word) && words.split(' ').any(|own| own == word)
}

/// `name` in ASCII, beginning with a letter. Greek letters are spelt out, and others given by their codes.
fn in_ascii(name: &str) -> String {
    let spelt = |c: char| match greek::name_of(c) {
        _ if c.is_ascii_alphanumeric() || c == '_' => c.to_string(),
        Some(letter) => letter.into(),
        None => format!("u{:04x}", u32::from(c)),
    };
    let ascii: String = name.chars().map(spelt).collect();

    // Stan allows no underscore at the start, nor two at the end.
    let ascii = ascii.trim_matches('_');
    let starts_well = ascii.starts_with(|c: char| c.is_ascii_alphabetic())
        && !RESERVED_PREFIXES
            .iter()
            .any(|prefix| ascii.starts_with(prefix));
    if starts_well {
        ascii.into()
    } else {
        format!("v{ascii}")
    }
}

//! The user's names as identifiers that every language accepts.

use crate::expr::{Name, greek};

/// Words that one of the languages, or the code around the formulas, keeps for itself.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except finally for from global if \
    import in is lambda nonlocal not or pass raise return try while with yield np special jax float function repeat next TRUE FALSE NULL Inf \
    NaN NA pi auto case char const default do double enum extern goto inline int long register restrict short signed sizeof static struct \
    switch typedef union unsigned void volatile bool true false point out pow exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh \
    acosh atanh log1p expm1 fabs abs erf erfc lgamma tgamma gamma NAN INFINITY crate dyn fn impl let loop match mod move mut pub ref self \
    Self super trait type unsafe use where abstract become box final gen macro override priv typeof unsized virtual Some Ok Err std f64 \
    real vector matrix array tuple complex row_vector simplex ordered lower upper offset multiplier target data parameters model functions \
    transformed generated quantities print reject profile jacobian until then var export";

/// Beginnings that belong to the helpers, and to the constants of C's `math.h`.
const RESERVED_PREFIXES: [&str; 2] = ["divgeo", "M_"];

/// A distinct identifier for each of `names`, as like it as can be.
pub(super) fn identifiers(names: &[Name]) -> Vec<String> {
    let mut taken: Vec<String> = Vec::new();
    for name in names {
        let stem = in_ascii(name);
        let is_free = |candidate: &String| {
            !taken.contains(candidate) && !RESERVED.split_whitespace().any(|word| word == candidate)
        };

        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone(), format!("{stem}_")]
            .into_iter()
            .chain(numbered);
        let identifier = candidates
            .find(is_free)
            .expect("the numbers do not run out");
        taken.push(identifier);
    }
    taken
}

/// `name` in ASCII, beginning with a letter. Greek letters are spelt out, and others given by their codes.
fn in_ascii(name: &str) -> String {
    let spelt = |c: char| match greek::name_of(c) {
        _ if c.is_ascii() => c.to_string(),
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

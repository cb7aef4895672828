//! Greek letters and their spelt-out names.

/// The letters that look unlike any Latin one.
const LETTERS: [(&str, char); 33] = [
    ("alpha", 'α'),
    ("beta", 'β'),
    ("gamma", 'γ'),
    ("delta", 'δ'),
    ("epsilon", 'ε'),
    ("zeta", 'ζ'),
    ("eta", 'η'),
    ("theta", 'θ'),
    ("iota", 'ι'),
    ("kappa", 'κ'),
    ("lambda", 'λ'),
    ("mu", 'μ'),
    ("nu", 'ν'),
    ("xi", 'ξ'),
    ("pi", 'π'),
    ("rho", 'ρ'),
    ("sigma", 'σ'),
    ("tau", 'τ'),
    ("upsilon", 'υ'),
    ("phi", 'φ'),
    ("chi", 'χ'),
    ("psi", 'ψ'),
    ("omega", 'ω'),
    ("Gamma", 'Γ'),
    ("Delta", 'Δ'),
    ("Theta", 'Θ'),
    ("Lambda", 'Λ'),
    ("Xi", 'Ξ'),
    ("Pi", 'Π'),
    ("Sigma", 'Σ'),
    ("Phi", 'Φ'),
    ("Psi", 'Ψ'),
    ("Omega", 'Ω'),
];

/// A name's letters, and the digits, suffix or prime after them.
pub(crate) fn split(name: &str) -> (&str, &str) {
    let end_of_letters = name.find(|c: char| !c.is_alphabetic());
    name.split_at(end_of_letters.unwrap_or(name.len()))
}

/// `σ` as `sigma`.
pub(crate) fn name_of(letter: char) -> Option<&'static str> {
    let (name, _) = LETTERS.iter().find(|(_, own)| *own == letter)?;
    Some(name)
}

/// `sigma1` as `σ1`.
pub(crate) fn lettered(name: &str) -> Option<String> {
    let (stem, rest) = split(name);
    let (_, letter) = LETTERS.iter().find(|(name, _)| *name == stem)?;
    Some(format!("{letter}{rest}"))
}

/// `σ1` as `sigma1`.
pub(crate) fn spelt_out(name: &str) -> Option<String> {
    let (stem, rest) = split(name);
    Some(format!("{}{rest}", name_of(stem.parse().ok()?)?))
}

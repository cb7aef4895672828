//! Mathematics that the library writes as plain text, such as `∂_mu g[a,b]` or `E[l_i l_j]`, in each notation.

use super::document::{Phrase, Span};
use super::notation::Notation;
use super::write::glyphs;
use crate::expr::{Expr, greek, latex};

/// The letters that stand for any index, and so may run together as in `l_ij`.
const INDEX_LETTERS: &str = "ijklm";
/// The words that are set upright.
const OPERATORS: [&str; 8] = [
    "log", "exp", "cos", "det", "Ric", "cdf", "hazard", "quantile",
];
/// The combining tilde of Γ̃.
const TILDE: char = '\u{303}';

fn is_in_word(c: char) -> bool {
    (c.is_alphanumeric() && glyphs::command(c).is_none()) || c == '_'
}

impl Notation {
    /// A sentence whose mathematics stands between backticks.
    pub(super) fn prose(&self, text: &str) -> Phrase {
        let span = |(place, part): (usize, &str)| match place % 2 {
            0 => Span::text(part),
            _ => Span::math(part, self.typeset_shorthand(part)),
        };
        text.split('`').enumerate().map(span).collect()
    }

    /// Some mathematics. An integral, a sum, or a function under `E`, is written in the expression language.
    pub(super) fn shorthand(&self, text: &str) -> Span {
        if let Some(formula) = Expr::parse_printed(text).filter(Expr::has_binder) {
            return self.formula(&formula);
        }

        let under_mean = text
            .strip_prefix("E[")
            .and_then(|rest| rest.strip_suffix(']'));
        let is_in_declared_names =
            |own: &Expr| own.symbols().iter().all(|name| self.is_declared(name));
        if let Some(function) = under_mean
            .and_then(Expr::parse_printed)
            .filter(is_in_declared_names)
        {
            let function = self.lettered(&function);
            return Span::math(
                format!("E[{function}]"),
                format!(r"E\left[ {} \right]", latex::formula(&function)),
            );
        }
        Span::math(self.plain_shorthand(text), self.typeset_shorthand(text))
    }

    fn plain_shorthand(&self, text: &str) -> String {
        let mut plain = String::new();
        for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let (word, mark) =
                piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
            plain += &self.name(word);
            plain += mark;
        }
        plain
    }

    fn typeset_shorthand(&self, text: &str) -> String {
        let mut tex = String::new();
        // What closes each bracket that is open.
        let mut closers = Vec::new();
        let mut rest = text;

        while let Some(first) = rest.chars().next() {
            let word = &rest[..rest.len() - rest.trim_start_matches(is_in_word).len()];
            rest = &rest[word.len().max(first.len_utf8())..];

            if !word.is_empty() {
                if let Some(after) = rest.strip_prefix(TILDE) {
                    tex += r"\tilde";
                    rest = after;
                }
                tex += &self.typeset_word(word);

                // The brackets after a tensor hold its indices.
                if let Some(after) = rest.strip_prefix('[').filter(|_| word != "E") {
                    tex += "_{";
                    closers.push("}");
                    rest = after;
                }
                continue;
            }

            match first {
                '^' if let Some(after) = rest.strip_prefix('[') => {
                    tex += "^{";
                    closers.push("}");
                    rest = after;
                }
                '^' if let Some(after) = rest.strip_prefix('(') => {
                    // The parentheses of Γ^(α) are part of the symbol, and those of a power only group its exponent.
                    let is_label = after.starts_with("α)");
                    tex += if is_label { "^{(" } else { "^{" };
                    closers.push(if is_label { ")}" } else { "}" });
                    rest = after;
                }
                '[' | '(' => {
                    tex.push(first);
                    closers.push(if first == '[' { "]" } else { ")" });
                }
                ']' | ')' => tex += closers.pop().unwrap_or(""),
                ',' if closers.last() == Some(&"}") => {
                    let next = rest.chars().take_while(|c| is_in_word(*c)).count();
                    tex += if next == 1 { " " } else { r"\," };
                }
                '′' | '\'' => tex.push('\''),
                '+' | '-' | '=' | '/' | ',' | '<' | '>' | '^' | ' ' | '.' => tex.push(first),
                _ if let Some(command) = glyphs::command(first) => {
                    tex += command.trim_start_matches("{}");
                    tex += if command.starts_with('\\') && !rest.starts_with(['_', '′']) {
                        " "
                    } else {
                        ""
                    };
                }
                _ => tex += &latex::name(&first.to_string()),
            }
        }
        tex.extend(closers.into_iter().rev());
        tex
    }

    /// A name, or a symbol with a name or some indices as its subscript.
    fn typeset_word(&self, word: &str) -> String {
        let is_declared = |name: &str| {
            self.is_declared(name)
                || greek::spelt_out(name).is_some_and(|spelt| self.is_declared(&spelt))
        };
        let is_indices = |name: &str| name.chars().all(|c| INDEX_LETTERS.contains(c));

        match word.split_once('_') {
            _ if is_declared(word) => latex::name(word),
            Some((symbol, under)) if is_indices(under) && !is_declared(under) => {
                format!("{}_{{{under}}}", latex::name(symbol))
            }
            Some((symbol, under)) => format!("{}_{{{}}}", latex::name(symbol), latex::name(under)),
            None if OPERATORS.contains(&word) => format!(r"\mathop{{\mathrm{{{word}}}}}"),
            // A potential must not pass for the digamma function.
            None if word == "ψ" => r"\Psi".into(),
            None if word == "inf" => r"\infty".into(),
            None if word == "on" || word == "at" => format!(r"\text{{ {word} }}"),
            None => match word.strip_prefix('d') {
                Some(name) if name.chars().count() == 1 || is_declared(name) => {
                    format!(r"\,d{}", latex::name(name))
                }
                _ => latex::name(word),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shorthand_is_set_as_mathematics() {
        let notation = Notation::avoiding(["sigma_x", "mu"]);
        for (text, latex) in [
            ("l_sigma_x", r"l_{\sigma_{x}}"),
            (
                "∂_mu ∂′_sigma_x D",
                r"\partial_{\mu} \partial'_{\sigma_{x}} D",
            ),
            (
                "Γ̃[i,j,k] = E[l_ij l_k]",
                r"\tilde\Gamma_{i j k} = E[l_{ij} l_{k}]",
            ),
            ("g^[i,j]", r"g^{i j}"),
        ] {
            assert_eq!(notation.typeset_shorthand(text), latex);
        }
        assert_eq!(notation.plain_shorthand("∂_mu l_sigma_x"), "∂_μ l_σ_x");
    }
}

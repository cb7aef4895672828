//! One [`Dialect`] for each language. NumPy, JAX and PyTorch share [`python`].

mod c;
mod julia;
mod python;
mod r;
mod rust;
mod stan;

use super::dialect::Dialect;
use super::language::Language;
use python::{Arrays, Python};

/// The names that an argument does not keep in Python and R. Callers pass arguments by keyword there, so this list
/// cannot change, though most of its words are those of other languages.
const RENAMED_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else \
    except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield np \
    special jax float function repeat next TRUE FALSE NULL Inf NaN NA pi auto case char const default do double enum \
    extern goto inline int long register restrict short signed sizeof static struct switch typedef union unsigned void \
    volatile bool true false point out pow exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh \
    log1p expm1 fabs abs erf erfc lgamma tgamma gamma NAN INFINITY crate dyn fn impl let loop match mod move mut pub \
    ref self Self super trait type unsafe use where abstract become box final gen macro override priv typeof unsized \
    virtual Some Ok Err std f64 real vector matrix array tuple complex row_vector simplex ordered lower upper offset \
    multiplier target data parameters model functions transformed generated quantities print reject profile jacobian \
    until then var export";

pub(super) fn dialect_of(language: Language) -> Box<dyn Dialect> {
    match language {
        Language::Python => Box::new(Python::new(Arrays::NumPy)),
        Language::Jax => Box::new(Python::new(Arrays::Jax)),
        Language::Torch => Box::new(Python::new(Arrays::Torch)),
        Language::R => Box::new(r::R::new()),
        Language::C => Box::new(c::C),
        Language::Rust => Box::new(rust::Rust),
        Language::Stan => Box::new(stan::Stan),
        Language::Julia => Box::new(julia::Julia),
    }
}

/// `items` in square brackets.
fn square(items: &[String]) -> String {
    format!("[{}]", items.join(", "))
}

/// `items` as a tuple of Python or Julia.
fn tuple(items: &[String]) -> String {
    let comma = if items.len() == 1 { "," } else { "" };
    format!("({}{comma})", items.join(", "))
}

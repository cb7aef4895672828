//! A whole source file: the header, what the language needs first, the helpers, and the routines.

use super::expression::Writer;
use super::helpers::HELPERS;
use super::language::INDENT;
use super::language::Language::{self, C, Jax, Python, R, Rust, Stan};
use crate::export::routine::Routine;

/// Every argument may be an array. The points come first in a result, and the indices last.
const PYTHON_PRELUDE: &str = "

def _broadcast(*arguments):
    return np.broadcast_arrays(*(np.asarray(argument, dtype=float) for argument in arguments))


def _stack(like, entries):
    if isinstance(entries, list):
        return np.stack([_stack(like, entry) for entry in entries], axis=like.ndim)
    return entries + np.zeros_like(like)
";

const JAX_IMPORTS: &str = "import jax
import jax.numpy as np
from jax.scipy import special

jax.config.update(\"jax_enable_x64\", True)
";

const R_PRELUDE: &str =
    "# An array with the points along its first axis, which is dropped for a single point.
divgeo_stack <- function(n, shape, entries) {
    values <- array(unlist(lapply(entries, rep_len, n)), c(n, rev(shape)))
    if (is.null(shape)) return(as.vector(values))
    values <- aperm(values, c(1, rev(seq_along(shape)) + 1))
    if (n == 1) array(values, shape) else values
}
";

const C_PRELUDE: &str = "// Some C libraries have an old function called gamma.
#define gamma gamma_of_the_c_library
#include <math.h>
#undef gamma
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored \"-Wbuiltin-declaration-mismatch\"
#endif
";

/// A whole source file. The `notes` may hold the user's text, and become its header.
pub(in crate::export) fn source(
    language: Language,
    notes: &[String],
    routines: &[Routine],
) -> String {
    let header: String = notes.iter().map(|note| comment(language, note)).collect();
    let functions = definitions(language, routines).join("\n");

    match language {
        Python => {
            let scipy = if functions.contains("special.") {
                "from scipy import special\n"
            } else {
                ""
            };
            format!("{header}\nimport numpy as np\n{scipy}{PYTHON_PRELUDE}\n{functions}")
        }
        Jax => format!("{header}\n{JAX_IMPORTS}{PYTHON_PRELUDE}\n{functions}"),
        R => format!("{header}\n{R_PRELUDE}\n{functions}"),
        C => format!("{header}\n{C_PRELUDE}\n{functions}"),
        Rust => format!("{header}\n{functions}"),
        Stan => {
            let indented = |line: &str| trimmed_line(&format!("{INDENT}{line}"));
            let block: String = functions.lines().map(indented).collect();
            format!("{header}\nfunctions {{\n{block}}}\n")
        }
    }
}

/// The helpers that `routines` need, each before its first use, and then the routines.
fn definitions(language: Language, routines: &[Routine]) -> Vec<String> {
    let writer = Writer::new(language);
    let routines: Vec<String> = routines.iter().map(|own| own.definition(&writer)).collect();

    // A helper calls only those before it, so going backwards finds all that are needed.
    let mut definitions = Vec::new();
    for helper in HELPERS.iter().rev() {
        if writer.has_called(helper) {
            definitions.push(writer.helper_definition(helper));
        }
    }
    definitions.reverse();
    definitions.extend(routines);
    definitions
}

/// `note` as a comment of one line. What could end the line or continue it is blanked: controls, a backslash, and the
/// question marks of C's trigraph for one.
fn comment(language: Language, note: &str) -> String {
    let is_harmless = |c: char| match c {
        '\\' | '?' => false,
        '–' | '’' => true,
        _ => c.is_alphanumeric() || c.is_ascii_graphic(),
    };
    let text = note.replace(|c| !is_harmless(c), " ");
    trimmed_line(&format!("{} {text}", language.comment_mark()))
}

fn trimmed_line(text: &str) -> String {
    format!("{}\n", text.trim_end())
}

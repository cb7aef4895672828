//! Formulas as source code.

mod expression;
mod special;

use crate::expr::sharing::{Naming, abbreviate};
use crate::expr::{Expr, Name, Resolver, Source, greek};
use crate::geometry::Tensor;
use Language::{C, Jax, Python, R, Rust, Stan};
use expression::Writer;
use special::{HELPERS, Helper};

/// A language to export to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Language {
    /// Python, with NumPy and SciPy.
    Python,
    /// Python, with JAX.
    Jax,
    /// Base R.
    R,
    /// C99.
    C,
    /// Rust, with the standard library alone.
    Rust,
    /// A Stan `functions` block.
    Stan,
}

/// Words that one of the languages, or the code around the formulas, keeps for itself.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except finally for from global if \
    import in is lambda nonlocal not or pass raise return try while with yield np special jax float function repeat next TRUE FALSE NULL Inf \
    NaN NA pi auto case char const default do double enum extern goto inline int long register restrict short signed sizeof static struct \
    switch typedef union unsigned void volatile bool true false point out pow exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh \
    acosh atanh log1p expm1 fabs abs erf erfc lgamma tgamma gamma NAN INFINITY crate dyn fn impl let loop match mod move mut pub ref self \
    Self super trait type unsafe use where abstract become box final gen macro override priv typeof unsized virtual Some Ok Err std f64 \
    real vector matrix array tuple complex row_vector simplex ordered lower upper offset multiplier target data parameters model functions \
    transformed generated quantities print reject profile jacobian until then var export";

/// One function: its name, its arguments and its entries.
pub(crate) struct Routine {
    pub name: String,
    pub arguments: Vec<Name>,
    pub entries: Tensor<Expr>,
}

fn identifiers(names: &[Name]) -> Vec<String> {
    let mut taken: Vec<String> = Vec::new();
    for name in names {
        let ascii = |c: char| {
            if c.is_ascii() {
                c.to_string()
            } else {
                greek::name_of(c).map_or(format!("u{:04x}", u32::from(c)), String::from)
            }
        };
        let mut identifier = name
            .chars()
            .map(ascii)
            .collect::<String>()
            .trim_matches('_')
            .to_string();
        if !identifier.starts_with(|c: char| c.is_ascii_alphabetic())
            || identifier.starts_with("divgeo")
            || identifier.starts_with("M_")
        {
            identifier.insert(0, 'v');
        }
        let is_free = |candidate: &String| {
            !taken.contains(candidate) && !RESERVED.split_whitespace().any(|word| word == candidate)
        };
        let suffixes = ["", "_"]
            .map(String::from)
            .into_iter()
            .chain((2..).map(|number| format!("_{number}")));
        taken.extend(
            suffixes
                .map(|suffix| identifier.clone() + &suffix)
                .find(is_free),
        );
    }
    taken
}

/// Names each subexpression that is used more than once. Returns the assignments, in order, and the entries.
fn share(entries: &[Expr], arguments: &[String]) -> (Vec<(String, Expr)>, Vec<Expr>) {
    let names = (1..)
        .map(|number| format!("t{number}"))
        .filter(|name| !arguments.contains(name));
    let short = abbreviate(entries, Naming::ForCode, names);
    (
        short
            .parts
            .into_iter()
            .map(|part| (part.name, part.value))
            .collect(),
        short.formulas,
    )
}

/// Entries as nested lists, one innermost row of a matrix or block of a larger array to a line.
fn nested(
    entries: &[String],
    dimension: usize,
    order: usize,
    [open, close]: [&str; 2],
    indent: &str,
) -> String {
    if order == 0 {
        return entries[0].clone();
    }
    let deeper = format!("{indent}    ");
    let parts: Vec<String> = entries
        .chunks(entries.len() / dimension)
        .map(|chunk| nested(chunk, dimension, order - 1, [open, close], &deeper))
        .collect();
    if parts.iter().map(|part| part.len() + 2).sum::<usize>() < 80 {
        return format!("{open}{}{close}", parts.join(", "));
    }
    format!(
        "{open}\n{deeper}{}\n{indent}{close}",
        parts.join(&format!(",\n{deeper}"))
    )
}

impl Writer {
    fn assignment(&self, name: &str, value: &str, is_mutable: bool) -> String {
        match self.language {
            Python | Jax => format!("{name} = {value}"),
            R => format!("{name} <- {value}"),
            C => format!(
                "{}double {name} = {value};",
                if is_mutable { "" } else { "const " }
            ),
            Rust => format!(
                "let {}{name}: f64 = {value};",
                if is_mutable { "mut " } else { "" }
            ),
            Stan => format!("real {name} = {value};"),
        }
    }

    fn result(&self, value: &str) -> String {
        match self.language {
            Python | Jax => format!("return {value}"),
            R | Rust => value.into(),
            C | Stan => format!("return {value};"),
        }
    }

    /// A function of numbers, which returns `kind` where the language needs to be told.
    fn function(
        &self,
        prefix: &str,
        name: &str,
        arguments: &[impl AsRef<str>],
        kind: &str,
        body: &[String],
    ) -> String {
        let list = |before: &str, after: &str| {
            arguments
                .iter()
                .map(|argument| format!("{before}{}{after}", argument.as_ref()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (head, foot) = match self.language {
            Python | Jax => (format!("\ndef {name}({}):", list("", "")), ""),
            R => (format!("{name} <- function({}) {{", list("", "")), "}\n"),
            C if prefix.is_empty() => (
                format!("void {name}(const double *point, double *out) {{"),
                "}\n",
            ),
            C => (
                format!("{prefix}{kind} {name}({}) {{", list("double ", "")),
                "}\n",
            ),
            Rust => (
                format!(
                    "#[allow(unused, non_snake_case, clippy::all)]\n{prefix}fn {name}({}) -> {kind} {{",
                    list("", ": f64")
                ),
                "}\n",
            ),
            Stan => (format!("{kind} {name}({}) {{", list("real ", "")), "}\n"),
        };
        format!(
            "{head}\n{}{foot}",
            body.iter()
                .flat_map(|lines| lines.lines())
                .map(|line| format!("    {line}\n"))
                .collect::<String>()
        )
    }

    fn helper(&self, helper: &Helper) -> String {
        let code = |text: &str| {
            self.expr(
                &Resolver::read(
                    Source {
                        label: helper.name,
                        text,
                    },
                    self,
                )
                .expect("the helpers parse"),
            )
        };
        let mut body = Vec::new();
        if let Some([first, next, last]) = helper.series {
            let next = code(next);
            body.extend([
                self.assignment("term", &code(first), true),
                self.assignment("total", "term", true),
            ]);
            body.push(match self.language {
                Python | Jax => format!("for k in range(1, {last} + 1):\n    term = {next}\n    total = total + term"),
                R => format!("for (k in 1:{last}) {{\n    term <- {next}\n    total <- total + term\n}}"),
                C => format!("for (double k = 1; k <= {last}; k++) {{\n    term = {next};\n    total += term;\n}}"),
                Rust => format!(
                    "for k in (1..={last} as u32).map(f64::from) {{\n    term = {next};\n    total += term;\n}}"
                ),
                Stan => format!(
                    "real k = 1;\nwhile (k <= {last}) {{\n    term = {next};\n    total += term;\n    k += 1;\n}}"
                ),
            });
        }
        body.push(self.result(&code(helper.result)));
        let (prefix, kind) = [
            ("", ""),
            ("", ""),
            ("", ""),
            ("static ", "double"),
            ("", "f64"),
            ("", "real"),
        ][self.language as usize];
        self.function(
            prefix,
            &self.helper_name(helper.name),
            helper.arguments,
            kind,
            &body,
        )
    }

    fn routine(&self, routine: &Routine) -> String {
        let (arguments, n, order) = (
            identifiers(&routine.arguments),
            routine.entries.dimension(),
            routine.entries.order(),
        );
        let rename = |name: &str| {
            routine
                .arguments
                .iter()
                .position(|other| &**other == name)
                .map(|index| Expr::symbol(&arguments[index]))
        };
        let (assignments, entries) = share(
            routine
                .entries
                .map(|entry| entry.substitute(rename))
                .entries(),
            &arguments,
        );
        let (list, is_used) = (arguments.join(", "), |name: &String| {
            assignments
                .iter()
                .map(|pair| &pair.1)
                .chain(&entries)
                .any(|expr| expr.mentions(name))
        });
        let mut body: Vec<String> = match self.language {
            Python | Jax => vec![format!(
                "{list}{} = _broadcast({list})",
                if arguments.len() == 1 { "," } else { "" }
            )],
            R => std::iter::once(format!(".n <- max(lengths(list({list})))"))
                .chain(
                    arguments
                        .iter()
                        .filter(|name| is_used(name))
                        .map(|name| format!("{name} <- rep_len({name}, .n)")),
                )
                .collect(),
            C if arguments.iter().any(is_used) => arguments
                .iter()
                .enumerate()
                .filter(|pair| is_used(pair.1))
                .map(|(index, name)| self.assignment(name, &format!("point[{index}]"), false))
                .collect(),
            C => vec!["(void)point;".into()],
            Rust | Stan => Vec::new(),
        };
        body.extend(
            assignments
                .iter()
                .map(|(name, value)| self.assignment(name, &self.expr(value), false)),
        );
        let entries: Vec<String> = entries.iter().map(|entry| self.expr(entry)).collect();
        let lists = |brackets: [&str; 2]| nested(&entries, n, order, brackets, "");
        let (kind, value) = match (self.language, order) {
            (Python | Jax, _) => (
                String::new(),
                format!("_stack({}, {})", arguments[0], lists(["[", "]"])),
            ),
            (R, _) => (
                String::new(),
                format!(
                    "divgeo_stack(.n, {}, {})",
                    if order == 0 {
                        "NULL".into()
                    } else {
                        format!("rep({n}, {order})")
                    },
                    nested(&entries, entries.len(), 1, ["list(", ")"], "")
                ),
            ),
            (Rust, _) => (
                (0..order).fold("f64".into(), |inner, _| format!("[{inner}; {n}]")),
                lists(["[", "]"]),
            ),
            (Stan, 0 | 2) => (["real", "", "matrix"][order].into(), lists(["[", "]"])),
            (Stan, 1) => ("vector".into(), lists(["[", "]"]) + "'"),
            (Stan, _) => (
                format!("array[{}] real", ",".repeat(order - 1)),
                lists(["{", "}"]),
            ),
            (C, _) => (String::new(), String::new()),
        };
        match self.language {
            C => body.extend(
                entries
                    .iter()
                    .enumerate()
                    .map(|(index, entry)| format!("out[{index}] = {entry};")),
            ),
            _ => body.push(self.result(&value)),
        }
        let signature = if self.language == C {
            format!("// point: {list}\n")
        } else {
            String::new()
        };
        signature
            + &self.function(
                if self.language == Rust { "pub " } else { "" },
                &routine.name,
                &arguments,
                &kind,
                &body,
            )
    }
}

const PYTHON: &str = "

def _broadcast(*arguments):
    return np.broadcast_arrays(*(np.asarray(argument, dtype=float) for argument in arguments))


def _stack(like, entries):
    if isinstance(entries, list):
        return np.stack([_stack(like, entry) for entry in entries], axis=like.ndim)
    return entries + np.zeros_like(like)
";
const R_STACK: &str =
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
pub(crate) fn source(language: Language, notes: &[String], routines: &[Routine]) -> String {
    let writer = Writer {
        language,
        used: Default::default(),
    };
    let routines: Vec<String> = routines
        .iter()
        .map(|routine| writer.routine(routine))
        .collect();
    // A helper calls only those before it, so going backwards finds all that are needed.
    let is_used = |helper: &&Helper| writer.used.borrow().contains(helper.name);
    let mut helpers: Vec<String> = HELPERS
        .iter()
        .rev()
        .filter(is_used)
        .map(|helper| writer.helper(helper))
        .collect();
    helpers.reverse();
    let functions = [helpers, routines].concat().join("\n");
    let harmless = |c: char| {
        if c.is_alphanumeric() || "–’".contains(c) || (c.is_ascii_graphic() && !"\\?".contains(c))
        {
            c
        } else {
            ' '
        }
    };
    let mark = if matches!(language, Python | Jax | R) {
        "#"
    } else {
        "//"
    };
    let header: String = notes
        .iter()
        .map(|note| {
            format!("{mark} {}", note.chars().map(harmless).collect::<String>())
                .trim_end()
                .to_string()
                + "\n"
        })
        .collect();
    match language {
        Python => format!(
            "{header}\nimport numpy as np\n{}{PYTHON}\n{functions}",
            if functions.contains("special.") {
                "from scipy import special\n"
            } else {
                ""
            }
        ),
        Jax => format!(
            "{header}\nimport jax\nimport jax.numpy as np\nfrom jax.scipy import special\n\njax.config.update(\"jax_enable_x64\", True)\n{PYTHON}\n{functions}"
        ),
        R => format!("{header}\n{R_STACK}\n{functions}"),
        C => format!("{header}\n{C_PRELUDE}\n{functions}"),
        Rust => format!("{header}\n{functions}"),
        Stan => format!(
            "{header}\nfunctions {{\n{}}}\n",
            functions
                .lines()
                .map(|line| format!("    {line}").trim_end().to_string() + "\n")
                .collect::<String>()
        ),
    }
}

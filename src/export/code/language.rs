//! The languages, and how each writes a statement and a function.

use Language::{C, Jax, Python, R, Rust, Stan};

use crate::expr::functions::{Spelling, Spellings};

/// One level of indentation.
pub(super) const INDENT: &str = "    ";

/// A language to export to.
///
/// ```
/// use divgeo::{Language, Model, Quantity};
///
/// let formulas = Model::from_catalogue("poisson")?.formulas();
/// let code = formulas.export(Language::C, &[Quantity::Metric.into()])?;
/// assert!(code.contains("void metric(const double *point, double *out)"));
/// # Ok::<(), divgeo::Error>(())
/// ```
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

/// Whether a local variable is assigned to again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Constant,
    Variable,
}

/// What a function is for.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// It is for the user, and gives an array with so many indices, each of which takes `dimension` values.
    Exported { order: usize, dimension: usize },
    /// It is private to the file, and gives a number.
    Helper,
}

impl Language {
    pub(super) fn comment_mark(self) -> &'static str {
        match self {
            Python | Jax | R => "#",
            C | Rust | Stan => "//",
        }
    }

    /// This language's choice from `spellings`.
    pub(super) fn spelling(self, spellings: &Spellings) -> Spelling {
        match self {
            Python => spellings.python,
            Jax => spellings.jax,
            R => spellings.r,
            C => spellings.c,
            Rust => spellings.rust,
            Stan => spellings.stan,
        }
    }

    /// The name of a helper in a file. No identifier made from a user's name starts in this way.
    pub(super) fn helper_name(self, name: &str) -> String {
        match self {
            Python | Jax => format!("_{name}"),
            R | C | Rust | Stan => format!("divgeo_{name}"),
        }
    }

    /// The declaration of a local number.
    pub(super) fn assignment(self, binding: Binding, name: &str, value: &str) -> String {
        match (self, binding) {
            (Python | Jax, _) => format!("{name} = {value}"),
            (R, _) => format!("{name} <- {value}"),
            (C, Binding::Constant) => format!("const double {name} = {value};"),
            (C, Binding::Variable) => format!("double {name} = {value};"),
            (Rust, Binding::Constant) => format!("let {name}: f64 = {value};"),
            (Rust, Binding::Variable) => format!("let mut {name}: f64 = {value};"),
            (Stan, _) => format!("real {name} = {value};"),
        }
    }

    /// A loop over k from 1 to `last`, which sets `term` to `next` and adds it to `total`.
    pub(super) fn summation(self, next: &str, last: &str) -> String {
        match self {
            Python | Jax => format!(
                "for k in range(1, {last} + 1):\n    term = {next}\n    total = total + term"
            ),
            R => {
                format!("for (k in 1:{last}) {{\n    term <- {next}\n    total <- total + term\n}}")
            }
            C => format!(
                "for (double k = 1; k <= {last}; k++) {{\n    term = {next};\n    total += term;\n}}"
            ),
            Rust => format!(
                "for k in (1..={last} as u32).map(f64::from) {{\n    term = {next};\n    total += term;\n}}"
            ),
            Stan => format!(
                "real k = 1;\nwhile (k <= {last}) {{\n    term = {next};\n    total += term;\n    k += 1;\n}}"
            ),
        }
    }

    /// The statement that ends a function with `value`.
    pub(super) fn result(self, value: &str) -> String {
        match self {
            Python | Jax => format!("return {value}"),
            R | Rust => value.into(),
            C | Stan => format!("return {value};"),
        }
    }

    /// The definition of a function of numbers. A statement of `body` may take several lines.
    pub(super) fn function(
        self,
        role: Role,
        name: &str,
        arguments: &[impl AsRef<str>],
        body: &[String],
    ) -> String {
        let declared: Vec<String> = arguments
            .iter()
            .map(|argument| self.parameter(argument.as_ref()))
            .collect();

        let mut text = self.signature(role, name, &declared.join(", ")) + "\n";
        for line in body.iter().flat_map(|statement| statement.lines()) {
            text += &format!("{INDENT}{line}\n");
        }
        if !matches!(self, Python | Jax) {
            text += "}\n";
        }
        text
    }

    fn parameter(self, name: &str) -> String {
        match self {
            Python | Jax | R => name.into(),
            C => format!("double {name}"),
            Rust => format!("{name}: f64"),
            Stan => format!("real {name}"),
        }
    }

    /// What comes before a function's body.
    fn signature(self, role: Role, name: &str, parameters: &str) -> String {
        const ALLOW: &str = "#[allow(unused, non_snake_case, clippy::all)]";

        match (self, role) {
            (Python | Jax, _) => format!("\ndef {name}({parameters}):"),
            (R, _) => format!("{name} <- function({parameters}) {{"),
            (C, Role::Helper) => format!("static double {name}({parameters}) {{"),
            (C, Role::Exported { .. }) => {
                format!("void {name}(const double *point, double *out) {{")
            }
            (Rust, Role::Helper) => format!("{ALLOW}\nfn {name}({parameters}) -> f64 {{"),
            (Rust, Role::Exported { order, dimension }) => {
                let array = rust_type(order, dimension);
                format!("{ALLOW}\npub fn {name}({parameters}) -> {array} {{")
            }
            (Stan, Role::Helper) => format!("real {name}({parameters}) {{"),
            (Stan, Role::Exported { order, .. }) => {
                format!("{} {name}({parameters}) {{", stan_type(order))
            }
        }
    }
}

fn rust_type(order: usize, dimension: usize) -> String {
    (0..order).fold("f64".into(), |inner, _| format!("[{inner}; {dimension}]"))
}

fn stan_type(order: usize) -> String {
    match order {
        0 => "real".into(),
        1 => "vector".into(),
        2 => "matrix".into(),
        _ => format!("array[{}] real", ",".repeat(order - 1)),
    }
}

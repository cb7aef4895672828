//! One exported file: the functions that were asked for, under a header that says what was shown of them.

use super::accuracy::{self, Measured};
use super::code::{self, Language};
use super::derive::{self, unexportable};
use super::functions::Function;
use super::routine::{Arithmetic, Form, Routine, Rows};
use super::stable::stable;
use crate::data::Design;
use crate::definition::{Domain, ModelFile};
use crate::engine::{Engine, Engines, Evidence};
use crate::error::{Error, Result};
use crate::expr::functions::Code;
use crate::expr::{Condition, Expr, Name, Node};
use crate::geometry::Tensor;

/// The algebra's work on the signs that respelling needs, over the whole file.
const RESPELLING_WORK: i64 = 1_000_000;

/// The source code of `functions` of the model that `engines` and `file` describe. `alpha` is a number or a name.
pub(crate) fn export(
    engines: &Engines,
    file: &ModelFile,
    alpha: &Expr,
    design: Option<&Design>,
    language: Language,
    functions: &[Function],
) -> Result<String> {
    if functions.is_empty() {
        return Err(Error::input("no function was asked for"));
    }

    let export = Export::derive(engines, alpha, design, functions)?;
    let header = export.header(file)?;
    let routines: Vec<Routine> = export
        .functions
        .iter()
        .map(|own| export.routine(own))
        .collect();
    Ok(code::source(language, &header, &routines))
}

/// The formulas of one function, as they will be written.
struct Exported {
    function: Function,
    entries: Tensor<Expr>,
    rows: Option<Rows>,
}

/// The contents of a file, in no language yet.
struct Export<'a> {
    engines: &'a Engines,
    alpha: &'a Expr,
    functions: Vec<Exported>,
    /// The model's domain, with all that the formulas require.
    domain: Domain,
    /// The weakest evidence for any of them.
    evidence: Evidence,
}

impl<'a> Export<'a> {
    fn derive(
        engines: &'a Engines,
        alpha: &'a Expr,
        design: Option<&Design>,
        wanted: &[Function],
    ) -> Result<Self> {
        let algebra = engines.domain().algebra_of_point(RESPELLING_WORK);
        let mut functions: Vec<Exported> = Vec::new();
        let mut conditions: Vec<Condition> = Vec::new();
        let mut evidence = Evidence::Compared;

        for &function in wanted {
            if functions.iter().any(|done| done.function == function) {
                continue;
            }
            let mut found =
                derive::formulas(engine_for(engines, function)?, function, alpha, design)?;

            evidence = evidence.min(found.evidence);
            found.conditions.retain(|own| !conditions.contains(own));
            conditions.append(&mut found.conditions);

            let entries = found.entries.map(|entry| stable(&algebra, entry));
            require_spellings(&entries).map_err(|error| unexportable(function, error))?;
            functions.push(Exported {
                function,
                entries,
                rows: found.rows,
            });
        }

        Ok(Self {
            engines,
            alpha,
            functions,
            domain: engines.domain().narrowed(conditions),
            evidence,
        })
    }

    fn routine(&self, exported: &Exported) -> Routine {
        let function = exported.function;
        let mut arguments: Vec<Name> = Vec::new();
        if let Some(distribution) = self.engines.engine().definition.distribution()
            && function.takes_variables()
        {
            arguments.extend(distribution.names());
        }
        arguments.extend(self.domain.names());
        if function.depends_on_alpha() {
            arguments.extend(self.alpha.symbols());
        }

        Routine {
            name: function.to_string(),
            arguments,
            summary: function.summary(exported.rows.as_ref()),
            rows: exported.rows.clone(),
            conditions: Vec::new(),
            support: Vec::new(),
            forms: vec![Form {
                label: "direct",
                purpose: String::new(),
                entries: exported.entries.clone(),
                arithmetic: Arithmetic::Double { checks: Vec::new() },
            }],
        }
    }

    /// The lines of the comment that opens the file.
    fn header(&self, file: &ModelFile) -> Result<Vec<String>> {
        let version = env!("CARGO_PKG_VERSION");
        let standing = match self.evidence {
            Evidence::Consistent => format!("Some formulas were {}.", self.evidence.meaning()),
            _ => "Each formula was verified numerically.".into(),
        };
        let mut lines = vec![
            format!("Written by divgeo {version}. {standing}"),
            String::new(),
        ];
        lines.extend(file.name.iter().chain(&file.description).cloned());

        let parameters = self.domain.parameters().join(", ");
        lines.push(format!(
            "Indices run over {parameters}; an upper index, or a derivative's, is last."
        ));
        if self.has(Function::depends_on_alpha) {
            lines.push(format!("The connection has alpha = {}.", self.alpha));
        }
        let conditions: Vec<String> = self
            .domain
            .inequalities
            .iter()
            .map(Condition::to_string)
            .collect();
        if !conditions.is_empty() {
            lines.push(format!("Conditions: {}.", conditions.join(", ")));
        }

        lines.push("This code runs in plain double precision, and checks nothing.".into());
        lines.extend(accuracy::notes(
            self.engines.engine(),
            &self.domain,
            &self.measured(),
        )?);
        if self.has(Function::takes_variables) {
            lines.push(
                "The log density and the score hold inside the support only, and were not measured.".into(),
            );
        }
        Ok(lines)
    }

    fn has(&self, test: fn(Function) -> bool) -> bool {
        self.functions.iter().any(|own| test(own.function))
    }

    /// The functions of the parameters alone. An α that is a name is given the value 1/2, at which neither connection
    /// drops out.
    fn measured(&self) -> Vec<Measured> {
        let value_of = |name: &str| self.alpha.mentions(name).then(|| Expr::fraction(1, 2));
        let at_one_alpha = |own: &Exported| Measured {
            function: own.function,
            entries: own.entries.map(|entry| entry.substitute(value_of)),
        };
        let functions = self.functions.iter();
        functions
            .filter(|own| !own.function.takes_variables())
            .map(at_one_alpha)
            .collect()
    }
}

fn engine_for(engines: &Engines, function: Function) -> Result<&Engine> {
    match function {
        Function::Quantity(quantity) => engines.engine_for(quantity),
        Function::LogDensity | Function::Score => engines.statistical(format_args!("`{function}`")),
        Function::MetricDerivatives => Ok(engines.engine()),
        Function::LogJeffreys | Function::LogJeffreysGradient => Ok(engines.prior_engine()),
    }
}

/// Refuses formulas that call a function which cannot be written in code.
fn require_spellings(entries: &Tensor<Expr>) -> Result<()> {
    for part in entries.entries().iter().flat_map(Expr::subexpressions) {
        if let Node::Call(function, _) = part.node()
            && matches!(function.record().code, Code::Unavailable)
        {
            return Err(Error::not_computed(format!(
                "its formula has `{}`, for which there is no code",
                function.name()
            )));
        }
    }
    Ok(())
}

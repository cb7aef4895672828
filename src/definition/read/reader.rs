//! The state of reading one file, and the steps that make its domain.

use super::between;
use super::chain::{Chain, Declaration};
use super::law::LEVEL;
use super::names::Names;
use super::support::Support;
use crate::definition::domain::Domain;
use crate::definition::file::ModelFile;
use crate::definition::symbol::{Symbol, names_of};
use crate::definition::trees::Entry;
use crate::error::{Error, Hint, Result, unknown};
use crate::expr::{Condition, Expr, Name, SourceText};
use crate::tape::MAX_ACTIVE;

/// A divergence is differentiated in the parameters of both its points.
const MAX_PARAMETERS: usize = MAX_ACTIVE / 2;
/// The most names with values. Many steps search them one by one.
const MAX_SYMBOLS: usize = 1000;

/// What has been read so far.
pub(super) struct Reader<'a> {
    pub file: &'a ModelFile,
    pub names: Names<'a>,
    pub parameters: Vec<Symbol>,
    pub constants: Vec<Symbol>,
    pub constraints: Vec<Condition>,
    /// The symbols that were given values.
    pub fixed: Vec<(Name, Expr)>,
    /// The names of the parameters before `unconstrained` replaced any. Empty without that key.
    pub constrained: Vec<Name>,
    supports: Vec<Support<'a>>,
    pub covariates: Vec<Name>,
}

/// The error for a `typed` name that is none of `symbols`.
pub(super) fn unknown_symbol<'s>(
    what: &str,
    typed: &str,
    symbols: impl IntoIterator<Item = &'s Symbol>,
) -> Error {
    let known: Vec<&str> = symbols.into_iter().map(|symbol| &*symbol.name).collect();
    unknown(what, typed, &known)
}

impl<'a> Reader<'a> {
    /// Declares every name, and reads the ranges.
    pub(super) fn declare(file: &'a ModelFile) -> Result<Self> {
        let mut reader = Self {
            file,
            names: Names::new(&file.trees),
            parameters: Vec::new(),
            constants: Vec::new(),
            constraints: Vec::new(),
            fixed: Vec::new(),
            constrained: Vec::new(),
            supports: Vec::new(),
            covariates: Vec::new(),
        };

        reader.declare_sizes_and_definitions()?;
        let parameters = reader.declare_symbols("parameters", &file.parameters)?;
        let constants = reader.declare_symbols("constants", &file.constants)?;
        reader.declare_columns()?;
        let of_divergence = reader.declare_constant_of_divergence()?;

        reader.parameters = reader.with_ranges(&parameters)?;
        reader.constants = reader.with_ranges(&constants)?;
        reader.constants.extend(of_divergence);
        for name in &file.periodic {
            reader.make_periodic(name)?;
        }
        Ok(reader)
    }

    /// The entry of the file with this text, which errors call `label`.
    pub(super) fn entry(&self, label: &'a str, text: &'a str) -> Entry<'a> {
        self.file.trees.entry(label, text)
    }

    fn declare_sizes_and_definitions(&mut self) -> Result<()> {
        for (name, size) in &self.file.sizes {
            self.names.admit(name)?;
            self.names.bind(name, (*size).into());
        }
        for (name, text) in &self.file.define {
            self.names.admit(name)?;
            self.names.defines.insert(name, text);
        }
        Ok(())
    }

    fn declare_symbols(
        &mut self,
        key: &'a str,
        texts: &'a [String],
    ) -> Result<Vec<Declaration<'a>>> {
        texts
            .iter()
            .map(|text| Chain::read(self.entry(key, text))?.declare(&mut self.names))
            .collect()
    }

    /// Declares the variables and the covariates.
    fn declare_columns(&mut self) -> Result<()> {
        for text in &self.file.support {
            let support = Support::declare(text, &self.file.trees, &mut self.names)?;
            self.supports.push(support);
        }
        for name in &self.file.covariates {
            self.covariates.push(self.names.declare(name.trim())?);
        }
        if self.file.quantile.is_some() {
            let taken = format!(
                "a `quantile` is a formula in `{LEVEL}`, so nothing else can have that name"
            );
            self.names.declare(LEVEL).map_err(|_| Error::input(taken))?;
        }
        Ok(())
    }

    /// The `r` of `divergence = "renyi(r)"` needs no declaration of its own.
    fn declare_constant_of_divergence(&mut self) -> Result<Vec<Symbol>> {
        let declaration = self.file.divergence.as_ref().and_then(|divergence| {
            between::own_constant(self.entry("divergence", divergence), &self.names)
        });
        let Some(text) = &declaration else {
            return Ok(Vec::new());
        };

        let label = "constants";
        let entry = Entry {
            source: SourceText { label, text },
            built: None,
        };
        let declaration = Chain::read(entry)?.declare(&mut self.names)?;
        declaration.symbols(&self.names)
    }

    fn with_ranges(&self, declarations: &[Declaration<'_>]) -> Result<Vec<Symbol>> {
        let mut symbols = Vec::new();
        for declaration in declarations {
            symbols.extend(declaration.symbols(&self.names)?);
        }
        Ok(symbols)
    }

    fn make_periodic(&mut self, name: &str) -> Result<()> {
        let mut parameters = self.parameters.iter_mut();
        let Some(symbol) = parameters.find(|symbol| &*symbol.name == name.trim()) else {
            return Err(unknown_symbol("periodic parameter", name, &self.parameters));
        };

        if !symbol.interval().iter().all(|end| end.is_finite()) {
            let error = Error::input(format!("the periodic parameter `{name}` needs a range"));
            return Err(error.with_hint(format!("write `-pi <= {name} < pi`")));
        }
        symbol.is_periodic = true;
        Ok(())
    }

    pub(super) fn read_constraints(&mut self) -> Result<()> {
        for text in &self.file.constraints {
            let chain = Chain::read(self.entry("constraints", text))?;
            self.constraints.extend(chain.inequalities(&self.names)?);
        }
        Ok(())
    }

    /// Accepts the parameters as they now are. From here on, a prime moves them to the second point.
    pub(super) fn settle_parameters(&mut self) -> Result<()> {
        if self.parameters.is_empty() {
            return Err(Error::input("the model has no parameters")
                .with_hint("list them, as parameters = [\"mu\", \"sigma > 0\"]"));
        }
        if self.parameters.len() > MAX_PARAMETERS || self.names.values.len() > MAX_SYMBOLS {
            return Err(Error::limit(format!(
                "the limit is {MAX_PARAMETERS} parameters and {MAX_SYMBOLS} symbols"
            )));
        }

        self.names.parameters = names_of(&self.parameters);
        Ok(())
    }

    pub(super) fn read_support(&mut self) -> Result<()> {
        for support in &self.supports {
            let variables = support.variables(&self.names)?;
            self.names.variables.extend(variables);
        }
        (0..self.names.variables.len()).try_for_each(|index| self.check_ends(index))
    }

    /// Checks the names in the ends of one variable. A constant in the end of a discrete one must be whole.
    fn check_ends(&mut self, index: usize) -> Result<()> {
        let from_here_on = &self.names.variables[index..];
        let variable = &from_here_on[0];

        for name in variable.ends().flat_map(Expr::symbols) {
            if from_here_on.iter().any(|later| later.name == name) || name.ends_with('\'') {
                return Err(Error::input(format!(
                    "the support `{variable}` cannot use `{name}`: a bound may use only earlier variables"
                )));
            }
            if !variable.is_discrete {
                continue;
            }

            if self.names.parameters.contains(&name) {
                let error = Error::nonexistent(format!(
                    "the support `{variable}` moves with the parameter `{name}`, so the model has no geometry"
                ));
                return Err(error.with_hint(Hint::MakeConstant(Some(name.to_string()))));
            }
            if let Some(constant) = self.constants.iter_mut().find(|own| own.name == name) {
                constant.is_integer = true;
            }
        }
        Ok(())
    }

    /// The parameters, then the constants.
    pub(super) fn symbols(&self) -> Vec<Symbol> {
        [self.parameters.as_slice(), &self.constants].concat()
    }

    /// The domain as it was declared.
    pub(super) fn into_domain(self) -> Result<Domain> {
        let dimension = self.parameters.len();
        let domain = Domain::new(self.symbols(), dimension, self.covariates, self.constraints);

        for inequality in &domain.inequalities {
            if !domain.has_all_symbols_of(&inequality.excess()) {
                return Err(Error::input(format!(
                    "`{inequality}` may use only the parameters and constants"
                )));
            }
        }
        Ok(domain)
    }
}

//! From the keys of a model file to a [`Definition`].

use super::declaration::{Chain, Support};
use super::domain::{Domain, Inequality, Symbol};
use super::file::ModelFile;
use super::functional::Functional;
use super::scope::{Names, Vocabulary};
use super::site::Site;
use super::{Definition, Distribution, Source as Kind, Variable, primed};
use crate::error::{Error, Hint, Result, unknown};
use crate::expr::{Comparison, Constant, Expr, Func, Name, Node, Parser, Resolver, Source};
use crate::real::Field;
use crate::tape::{MAX_ACTIVE, constant_sign, constant_value};

const MAX_PARAMETERS: usize = MAX_ACTIVE / 2;
const MAX_OTHER_SYMBOLS: usize = 1000;
/// The work allowed for finding what the expressions imply.
const BUDGET: i64 = 100_000;

struct Reader<'a> {
    file: &'a ModelFile,
    names: Names<'a>,
    parameters: Vec<Symbol>,
    constants: Vec<Symbol>,
    /// The symbols that were given values.
    fixed: Vec<(Name, Expr)>,
}

impl Definition {
    pub(crate) fn read(file: &ModelFile) -> Result<Self> {
        check_keys(file)?;
        let mut reader = Reader {
            file,
            names: Names::default(),
            parameters: Vec::new(),
            constants: Vec::new(),
            fixed: Vec::new(),
        };
        let (supports, covariates) = reader.declare()?;
        let mut constraints = Vec::new();
        for text in &file.constraints {
            constraints.extend(Chain::parse("constraints", text)?.inequalities(&reader.names)?);
        }
        for entry in &file.fix {
            reader.fix(entry, &mut constraints)?;
        }
        if file.unconstrained {
            reader.unconstrain(&mut constraints)?;
        }
        if !(1..=MAX_PARAMETERS).contains(&reader.parameters.len())
            || reader.names.values.len() > MAX_OTHER_SYMBOLS
        {
            return Err(match reader.parameters.len() {
                0 => Error::input("the model has no parameters")
                    .with_hint("list them, as parameters = [\"mu\", \"sigma > 0\"]"),
                _ => Error::limit(format!(
                    "the limit is {MAX_PARAMETERS} parameters and {MAX_OTHER_SYMBOLS} symbols"
                )),
            });
        }
        reader.names.parameters = reader
            .parameters
            .iter()
            .map(|symbol| symbol.name.clone())
            .collect();
        for (support, declared) in &supports {
            let variables = support.variables(declared, &reader.names)?;
            reader.names.variables.extend(variables);
        }
        reader.check_support()?;
        let (source, vocabulary) = reader
            .meanings()
            .or_else(|error| reader.meanings_in_limit().ok_or(error))?;
        let (dimension, symbols) = (
            reader.parameters.len(),
            [reader.parameters, reader.constants].concat(),
        );
        let domain = Domain::new(symbols, dimension, covariates, constraints);
        let known: Vec<Name> = domain
            .symbols
            .iter()
            .map(|symbol| symbol.name.clone())
            .collect();
        if let Some(stray) = domain.inequalities.iter().find(|inequality| {
            inequality
                .excess()
                .symbols()
                .iter()
                .any(|name| !known.contains(name))
        }) {
            return Err(Error::input(format!(
                "`{stray}` may use only the parameters and constants"
            )));
        }
        let implied = implied(&domain, &source)?;
        Ok(Self {
            domain: if implied.is_empty() {
                domain
            } else {
                domain.narrowed(implied)
            },
            source,
            vocabulary,
        })
    }
}

fn check_keys(file: &ModelFile) -> Result<()> {
    file.format.map(super::stored::check_format).transpose()?;
    let has_density = file.density.is_some() || file.log_density.is_some();
    let has_distribution = has_density || !file.probabilities.is_empty();
    let sources = [
        ("density", file.density.is_some()),
        ("log_density", file.log_density.is_some()),
        ("probabilities", !file.probabilities.is_empty()),
        ("divergence", file.divergence.is_some() && !has_distribution),
        ("potential", file.potential.is_some()),
        ("metric", !file.metric.is_empty()),
    ];
    let given: Vec<&str> = sources
        .iter()
        .filter(|source| source.1)
        .map(|source| source.0)
        .collect();
    Err(match given.as_slice() {
        [] => Error::input("the model defines nothing").with_hint(format!(
            "give one of {}",
            sources.map(|source| source.0).join(", ")
        )),
        [first, second, ..] => {
            Error::input(format!("a model cannot have both `{first}` and `{second}`"))
        }
        _ if has_density && file.support.is_empty() => Error::input("a density needs a `support`")
            .with_hint("add support = \"x in (-inf, inf)\""),
        _ if !has_density && !file.support.is_empty() => {
            Error::input("`support` belongs beside a `density` or a `log_density`")
        }
        _ if !has_distribution && (file.normalize || !file.covariates.is_empty()) => {
            Error::input("`normalize` and `covariates` belong beside a distribution")
        }
        _ => return Ok(()),
    })
}

type Supports<'a> = Vec<(Support<'a>, Vec<Name>)>;

impl<'a> Reader<'a> {
    /// Declares every name, and reads the ranges.
    fn declare(&mut self) -> Result<(Supports<'a>, Vec<Name>)> {
        let (file, names) = (self.file, &mut self.names);
        for (name, size) in &file.sizes {
            names.admit(name)?;
            names.bind(name, (*size).into());
        }
        for (name, text) in &file.define {
            names.admit(name)?;
            names.defines.insert(name, text);
        }
        let mut chains = Vec::new();
        for (label, texts) in [
            ("parameters", &file.parameters),
            ("constants", &file.constants),
        ] {
            for text in texts {
                let chain = Chain::parse(label, text)?;
                chains.push((label, chain.declare(names)?, chain));
            }
        }
        let supports = file.support.iter().map(|text| {
            Support::parse(text).and_then(|support| Ok((support.declare(names)?, support)))
        });
        let supports: Supports<'a> = supports
            .map(|pair| pair.map(|(declared, support)| (support, declared)))
            .collect::<Result<_>>()?;
        let covariates = file
            .covariates
            .iter()
            .map(|name| names.declare(name.trim()))
            .collect::<Result<_>>()?;
        let own = file
            .divergence
            .as_deref()
            .and_then(|text| Functional::own_constant(text, names));
        if let Some(text) = &own {
            let chain = Chain::parse("constants", text)?;
            let (subject, declared) = chain.declare(names)?;
            self.constants = chain.symbols(subject, &declared, names)?;
        }
        let own = std::mem::take(&mut self.constants);
        for (label, (subject, declared), chain) in chains {
            let symbols = chain.symbols(subject, &declared, names)?;
            if label == "parameters" {
                &mut self.parameters
            } else {
                &mut self.constants
            }
            .extend(symbols);
        }
        self.constants.extend(own);
        for name in &file.periodic {
            let all: Vec<Name> = self
                .parameters
                .iter()
                .map(|symbol| symbol.name.clone())
                .collect();
            let symbol = self
                .parameters
                .iter_mut()
                .find(|symbol| &*symbol.name == name.trim());
            let symbol = symbol.ok_or_else(|| {
                unknown(
                    "periodic parameter",
                    name,
                    &all.iter().map(|name| &**name).collect::<Vec<_>>(),
                )
            })?;
            if !symbol.interval().iter().all(|end| end.is_finite()) {
                return Err(
                    Error::input(format!("the periodic parameter `{name}` needs a range"))
                        .with_hint(format!("write `-pi <= {name} < pi`")),
                );
            }
            symbol.is_periodic = true;
        }
        Ok((supports, covariates))
    }

    /// Puts `value` for `name` in everything read so far, and from now on.
    fn replace(&mut self, name: &str, value: &Expr, constraints: &mut [Inequality]) {
        let bounds = self
            .parameters
            .iter_mut()
            .chain(&mut self.constants)
            .flat_map(|symbol| symbol.bounds.iter_mut().flatten())
            .map(|bound| &mut bound.0);
        let sides = constraints
            .iter_mut()
            .flat_map(|inequality| [&mut inequality.left, &mut inequality.right]);
        bounds
            .chain(sides)
            .chain(self.names.values.values_mut())
            .for_each(|expr| *expr = expr.replace(name, value));
        self.names.bind(name, value.clone());
    }

    fn fix(&mut self, entry: &str, constraints: &mut Vec<Inequality>) -> Result<()> {
        let pairs = match entry.contains('=') {
            true => Expr::assignments("the fixed value", entry, &[])?
                .into_iter()
                .map(|(name, value)| (name, Some(value)))
                .collect(),
            false => entry
                .split(',')
                .map(|name| (name.trim().to_string(), None))
                .collect::<Vec<_>>(),
        };
        for (name, value) in pairs {
            let all: Vec<Name> = self
                .parameters
                .iter()
                .chain(&self.constants)
                .map(|symbol| symbol.name.clone())
                .collect();
            let place = all.iter().position(|other| **other == name);
            let place = place.ok_or_else(|| {
                unknown(
                    "parameter to fix",
                    &name,
                    &all.iter().map(|name| &**name).collect::<Vec<_>>(),
                )
            })?;
            let symbol = match place.checked_sub(self.parameters.len()) {
                Some(_) if value.is_none() => continue,
                Some(place) => self.constants.remove(place),
                None => self.parameters.remove(place),
            };
            let Some(value) = value else {
                self.constants.push(symbol);
                continue;
            };
            constant_value(&value)?;
            self.fixed.push((symbol.name.clone(), value.clone()));
            constraints.extend(symbol.inequalities());
            let before = constraints.clone();
            self.replace(&name, &value, constraints);
            let is_broken = |after: &Inequality| {
                constant_sign(&after.excess()).is_some_and(|sign| {
                    sign.is_lt() || (sign.is_eq() && !after.comparison.holds(sign))
                })
            };
            if let Some((broken, _)) = before
                .iter()
                .zip(&*constraints)
                .find(|(_, after)| is_broken(after))
            {
                return Err(Error::outside(format!(
                    "{name} cannot be fixed at {value}: the model requires {broken}"
                )));
            }
            constraints.retain(|inequality| !inequality.excess().symbols().is_empty());
        }
        Ok(())
    }

    /// The parameters of a constraint `1 - p - q - … > 0`, if they are all positive.
    fn simplex(&self, constraint: &Inequality) -> Option<Vec<Name>> {
        let (excess, algebra) = (constraint.excess(), crate::algebra::Algebra::new(BUDGET));
        let is_positive = |name: &Name| {
            self.parameters.iter().any(|symbol| {
                symbol.name == *name && symbol.bounds[0].as_ref().is_some_and(|low| low.0.is_zero())
            })
        };
        let members = excess.symbols();
        let rest =
            algebra.import(&(&excess + Expr::sum(members.iter().map(|name| Expr::symbol(name)))));
        (rest.is_one() && members.iter().all(is_positive)).then_some(members)
    }

    fn unconstrain(&mut self, constraints: &mut Vec<Inequality>) -> Result<()> {
        let found = constraints
            .iter()
            .enumerate()
            .find_map(|(index, constraint)| Some((index, self.simplex(constraint)?)));
        let simplex = found
            .map(|(index, members)| (constraints.remove(index), members).1)
            .unwrap_or_default();
        let odds = |name: &Name| Expr::symbol(&format!("logit_{name}")).exp();
        let total = Expr::sum(std::iter::once(1.into()).chain(simplex.iter().map(odds)));
        for index in 0..self.parameters.len() {
            let symbol = self.parameters[index].clone();
            let growth = Expr::symbol(&format!("log_{}", symbol.name)).exp();
            let (prefix, value) = match &symbol.bounds {
                _ if simplex.contains(&symbol.name) => ("logit", odds(&symbol.name) / &total),
                [Some((low, _)), Some((high, _))] if !symbol.is_periodic => (
                    "logit",
                    low + (high - low) * odds(&symbol.name) / (odds(&symbol.name) + 1),
                ),
                [Some((low, _)), None] => ("log", low + growth),
                [None, Some((high, _))] => ("log", high - growth),
                _ => continue,
            };
            self.parameters[index] =
                Symbol::free(self.names.declare(&format!("{prefix}_{}", symbol.name))?);
            self.replace(&symbol.name, &value, constraints);
        }
        Ok(())
    }

    fn check_support(&mut self) -> Result<()> {
        let variables = &self.names.variables;
        for (index, variable) in variables.iter().enumerate() {
            for name in variable.bounds.iter().flatten().flat_map(Expr::symbols) {
                if variables[index..].iter().any(|later| later.name == name) || name.ends_with('\'')
                {
                    return Err(Error::input(format!(
                        "the support `{variable}` cannot use `{name}`: a bound may use only earlier variables"
                    )));
                }
                if variable.is_discrete && self.names.parameters.contains(&name) {
                    let error = Error::nonexistent(format!(
                        "the support `{variable}` moves with the parameter `{name}`, so the model has no geometry"
                    ));
                    return Err(error.with_hint(Hint::MakeConstant(Some(name.to_string()))));
                }
                self.constants
                    .iter_mut()
                    .filter(|symbol| symbol.name == name)
                    .for_each(|symbol| symbol.is_integer |= variable.is_discrete);
            }
        }
        Ok(())
    }

    /// Reads an expression, or several if it has a range of indices.
    fn expressions(&self, label: &str, text: &str) -> Result<Vec<Expr>> {
        let source = Source { label, text };
        let syntax = Parser::whole(source)?;
        let repeated = if label == "probabilities" {
            vec![&syntax]
        } else {
            Vec::new()
        };
        let exprs = Resolver::new(source, &self.names)
            .repeat(&repeated, |resolver| resolver.resolve(&syntax))?;
        let second: Vec<Name> = self
            .names
            .parameters
            .iter()
            .map(|name| primed(name))
            .collect();
        let problem = exprs.iter().find_map(|expr| match expr {
            _ if label != "divergence" && expr.mentions_any(&second) => {
                Some("a prime marks the second point of a divergence, and means nothing here")
            }
            _ if expr.calls(|function| function == Func::Integral) => {
                Some("`integral` belongs in a divergence beside a density")
            }
            _ => expr
                .contains(&|part| matches!(part.node(), Node::Constant(Constant::Infinity)))
                .then_some("`inf` can only be the end of a range or support"),
        });
        problem.map_or(Ok(exprs), |problem| {
            Err(source.blame_all(Error::input(problem)))
        })
    }

    fn expression(&self, label: &str, text: &str) -> Result<Expr> {
        Ok(self.expressions(label, text)?.swap_remove(0))
    }

    fn meanings(&mut self) -> Result<(Kind, Vocabulary)> {
        Ok((self.source()?, self.names.vocabulary()?))
    }

    /// The model as the fixed symbols tend to their values, at which it divides zero by zero.
    fn meanings_in_limit(&mut self) -> Option<(Kind, Vocabulary)> {
        for (name, _) in &self.fixed {
            self.names.bind(name, Expr::symbol(name));
        }
        let (source, vocabulary) = self.meanings().ok()?;

        let symbols = [self.parameters.clone(), self.constants.clone()].concat();
        let domain = Domain::new(symbols, self.parameters.len(), Vec::new(), Vec::new());
        let site = Site::of_values(&domain, self.fixed.clone());
        let limit = |expr: &Expr| site.bind_in_limit(expr);
        if !source
            .expressions()
            .into_iter()
            .all(|expr| limit(expr).is_some())
        {
            return None;
        }

        let mut source = source.map(|expr| limit(expr).unwrap_or_else(|| expr.clone()));
        if let Kind::Distribution(distribution, functional) = &mut source {
            if let Some(list) = &distribution.probabilities {
                distribution.density =
                    Expr::symbol(&distribution.variables[0].name).choose(0, list);
            }
            *functional = functional
                .limit_at(&site)
                .unwrap_or_else(|| functional.clone());
            if functional
                .written()
                .symbols()
                .iter()
                .any(|name| site.value(name).is_some())
            {
                return None;
            }
        }
        Some((source, vocabulary.filter_map(limit)))
    }

    fn source(&mut self) -> Result<Kind> {
        let (file, n) = (self.file, self.parameters.len());
        let mut probabilities = None;
        let density = match (
            &file.density,
            &file.log_density,
            &file.potential,
            &file.divergence,
        ) {
            (Some(text), ..) => self.expression("density", text)?,
            (_, Some(text), ..) => self.expression("log_density", text)?.exp(),
            (_, _, Some(text), _) => {
                return Ok(Kind::Potential(self.expression("potential", text)?));
            }
            _ if !file.probabilities.is_empty() => {
                let list = file
                    .probabilities
                    .iter()
                    .map(|text| self.expressions("probabilities", text))
                    .collect::<Result<Vec<_>>>()?
                    .concat();
                if list.len() < 2 {
                    return Err(Error::input("`probabilities` needs at least two outcomes"));
                }
                let name = ["x", "k", "outcome"]
                    .into_iter()
                    .find(|name| !self.names.is_declared(name))
                    .unwrap_or("outcome");
                let bounds = [Some(0.into()), Some((list.len() as i64 - 1).into())];
                self.names.variables = vec![Variable {
                    name: self.names.declare(name)?,
                    bounds,
                    is_discrete: true,
                }];
                Expr::symbol(name).choose(0, probabilities.insert(list))
            }
            (.., Some(text)) => return Ok(Kind::Divergence(self.expression("divergence", text)?)),
            _ if file.metric.len() != n || file.metric.iter().any(|row| row.len() != n) => {
                return Err(Error::input(format!(
                    "the metric must have {n} rows of {n} entries, one for each parameter"
                )));
            }
            _ => {
                return file
                    .metric
                    .iter()
                    .map(|row| {
                        row.iter()
                            .map(|text| self.expression("metric", text))
                            .collect()
                    })
                    .collect::<Result<_>>()
                    .map(Kind::Metric);
            }
        };
        let functional = file
            .divergence
            .as_deref()
            .map_or(Ok(Functional::kl()), |text| {
                Functional::read(text, &self.names)
            })?;
        Ok(Kind::Distribution(
            Distribution {
                variables: self.names.variables.clone(),
                density,
                normalize: file.normalize,
                probabilities,
            },
            functional,
        ))
    }
}

/// What the logarithms, roots and probabilities of the model require of its symbols, beyond the declared ranges.
/// Also refuses a division by something that is always zero.
fn implied(domain: &Domain, source: &Kind) -> Result<Vec<Inequality>> {
    let mut pending = source.expressions();
    let (algebra, mut seen, mut found) = (
        domain.algebra(BUDGET, false),
        rustc_hash::FxHashSet::default(),
        Vec::new(),
    );
    let is_own = |expr: &Expr| {
        expr.symbols()
            .iter()
            .all(|name| domain.symbols.iter().any(|symbol| symbol.name == *name))
    };
    let mut order = Vec::new();
    while let Some(expr) = pending.pop() {
        if seen.insert(expr) && !matches!(expr.node(), Node::Call(Func::If(_), _)) {
            order.push(expr);
            pending.extend(expr.children());
        }
    }
    order.sort_by_key(|expr| expr.size());
    let roots: Vec<Expr> = match source {
        Kind::Distribution(
            Distribution {
                probabilities: Some(list),
                normalize: false,
                ..
            },
            _,
        ) => list.iter().map(Expr::sqrt).collect(),
        _ => Vec::new(),
    };
    for expr in order.into_iter().chain(&roots) {
        let argument = match expr.node() {
            Node::Power([base, exponent])
                if exponent.looks_negative()
                    && base.terms().len() > 1
                    && base.size() < 60
                    && algebra.import(base).is_zero() =>
            {
                return Err(Error::input(format!(
                    "division by zero: `{base}` is always zero"
                )));
            }
            Node::Power([base, exponent]) if exponent.as_integer().is_none() => base,
            Node::Call(Func::Log, arguments) => &arguments[0],
            _ => continue,
        };
        if argument.size() < 60 && is_own(argument) && algebra.import(argument).sign().is_none() {
            algebra.assume(algebra.import(argument));
            // On the edge itself, the numbers will tell whether the model is smooth.
            found.push(Inequality::new(
                argument.clone(),
                if matches!(expr.node(), Node::Call(..)) {
                    Comparison::Greater
                } else {
                    Comparison::AtLeast
                },
                0.into(),
            ));
        }
    }
    if let Kind::Distribution(
        distribution @ Distribution {
            probabilities: None,
            ..
        },
        _,
    ) = source
    {
        // A density is positive, so where the rest of it is, so is the factor in front.
        let (front, rest): (Vec<Expr>, Vec<Expr>) = distribution
            .density
            .factors()
            .iter()
            .cloned()
            .partition(is_own);
        let front = Expr::product(
            front
                .into_iter()
                .filter(|factor| !algebra.is_non_negative(factor)),
        );
        if !front.symbols().is_empty()
            && front.size() < 30
            && algebra.import(&front).sign().is_none()
        {
            distribution.assume(&algebra);
            let above = Expr::product(front.factors().iter().map(|factor| {
                if let Node::Power([base, exponent]) = factor.node()
                    && exponent.looks_negative()
                {
                    base.pow(-exponent)
                } else {
                    factor.clone()
                }
            }));
            // A quotient keeps its limit where both its parts vanish, as a/(exp(a) − 1) does.
            let is_quotient = above != front && above.pow(-1) != front && front.factors().len() > 1;
            let condition = Inequality::positive(if is_quotient { &front } else { &above });
            found.extend(
                algebra
                    .is_non_negative(&Expr::product(rest))
                    .then_some(condition),
            );
        }
    }
    Ok(found)
}

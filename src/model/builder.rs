//! Building a model in Rust. Every expression may be text or an [`Expr`].

use super::Model;
use crate::definition::{BuiltSupport, ModelFile};
use crate::error::Result;
use crate::expr::{Expr, ToInput};

/// The keys of a model, set one by one. Nothing is checked until [`build`](ModelBuilder::build).
///
/// An expression is text or an [`Expr`], and a range or constraint is text or a [`Condition`](crate::Condition). A
/// tree is taken as it is, with its sharing, and its names mean what they would in text.
///
/// ```
/// use divgeo::{Expr, Model};
///
/// let x = Expr::symbol("x");
/// let rate = Expr::symbol("rate");
///
/// let from_trees = Model::from_density(&rate * (-&rate * &x).exp())
///     .parameters([rate.greater_than(0)])
///     .continuous("x", 0, f64::INFINITY)
///     .build()?;
/// let from_text = Model::from_density("rate*exp(-rate*x)")
///     .parameters(["rate > 0"])
///     .support("x in (0, inf)")
///     .build()?;
///
/// assert_eq!(from_trees.file(), from_text.file());
/// assert_eq!(from_trees.formulas().metric()?[[0, 0]].to_string(), "1/rate^2");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelBuilder {
    file: ModelFile,
}

/// The starts of a [`ModelBuilder`], one for each thing that can define a geometry.
///
/// ```
/// use divgeo::Model;
///
/// let starts = [
///     Model::from_probabilities(["1 - p", "p"]),
///     Model::from_density("p^k*(1 - p)^(1 - k)").support("k in 0..1"),
///     Model::from_log_density("k*log(p) + (1 - k)*log(1 - p)").discrete("k", 0, 1),
///     Model::from_divergence("p*log(p/p') + (1 - p)*log((1 - p)/(1 - p'))"),
///     Model::from_potential("p*log(p) + (1 - p)*log(1 - p)"),
///     Model::from_metric([["1/(p*(1 - p))"]]),
/// ];
/// for start in starts {
///     let bernoulli = start.parameters(["0 < p < 1"]).build()?;
///     assert!((bernoulli.at(&[0.5])?.metric()?[(0, 0)] - 4.0).abs() < 1e-9);
/// }
/// # Ok::<(), divgeo::Error>(())
/// ```
impl Model {
    /// A model given by D(θ‖θ′), with a prime marking the second point.
    pub fn from_divergence(divergence: impl ToInput) -> ModelBuilder {
        ModelBuilder::empty().divergence(divergence)
    }

    /// A model given by a density, which needs a [`support`](ModelBuilder::support).
    pub fn from_density(density: impl ToInput) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.density = Some(builder.keep(density));
        builder
    }

    /// A model given by the logarithm of a density.
    pub fn from_log_density(log_density: impl ToInput) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.log_density = Some(builder.keep(log_density));
        builder
    }

    /// A model given by the distribution function of one variable.
    pub fn from_cdf(cdf: impl ToInput) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.cdf = Some(builder.keep(cdf));
        builder
    }

    /// A model given by the hazard function of one variable.
    pub fn from_hazard(hazard: impl ToInput) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.hazard = Some(builder.keep(hazard));
        builder
    }

    /// A model given by a quantile function, which is a formula in `u`.
    ///
    /// ```
    /// use divgeo::Model;
    ///
    /// let starts = [
    ///     Model::from_quantile("-log(1 - u)/r"),
    ///     Model::from_cdf("1 - exp(-r*x)"),
    ///     Model::from_hazard("r"),
    /// ];
    /// for start in starts {
    ///     let exponential = start.parameters(["r > 0"]).support("x in (0, inf)").build()?;
    ///     assert_eq!(exponential.formulas().metric()?[[0, 0]].to_string(), "1/r^2");
    /// }
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn from_quantile(quantile: impl ToInput) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.quantile = Some(builder.keep(quantile));
        builder
    }

    /// A model given by the probabilities of the outcomes 0, 1, ….
    pub fn from_probabilities(
        probabilities: impl IntoIterator<Item = impl ToInput>,
    ) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.probabilities = builder.keep_all(probabilities);
        builder
    }

    /// A model given by a convex function.
    pub fn from_potential(potential: impl ToInput) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.potential = Some(builder.keep(potential));
        builder
    }

    /// A model given by its metric, row by row.
    pub fn from_metric(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl ToInput>>,
    ) -> ModelBuilder {
        let mut builder = ModelBuilder::empty();
        builder.file.metric = rows.into_iter().map(|row| builder.keep_all(row)).collect();
        builder
    }

    /// A builder that starts from this model's keys.
    ///
    /// ```
    /// let normal = divgeo::Model::from_catalogue("normal")?;
    /// assert_eq!(normal.to_builder().fix("sigma=1").build()?.parameters(), ["mu"]);
    /// assert_eq!(normal.to_builder().unconstrained().build()?.parameters(), ["mu", "log_sigma"]);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn to_builder(&self) -> ModelBuilder {
        let file = self.file().clone();
        ModelBuilder { file }
    }
}

fn texts(names: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).collect()
}

impl ModelBuilder {
    fn empty() -> Self {
        let file = ModelFile::default();
        Self { file }
    }

    /// The text of `entry`, under which the file keeps its tree if it has one.
    fn keep(&mut self, entry: impl ToInput) -> String {
        self.file.trees.keep(&entry.to_input())
    }

    fn keep_all(&mut self, entries: impl IntoIterator<Item = impl ToInput>) -> Vec<String> {
        entries.into_iter().map(|entry| self.keep(entry)).collect()
    }

    /// The coordinates, each with its range, as `["mu", "sigma > 0"]`.
    pub fn parameters(mut self, entries: impl IntoIterator<Item = impl ToInput>) -> Self {
        self.file.parameters = self.keep_all(entries);
        self
    }

    /// Symbols that are not coordinates, each with its range.
    pub fn constants(mut self, entries: impl IntoIterator<Item = impl ToInput>) -> Self {
        self.file.constants = self.keep_all(entries);
        self
    }

    /// Further inequalities.
    ///
    /// ```
    /// use divgeo::{Expr, Model};
    ///
    /// let p = Expr::symbol("p");
    /// let q = Expr::symbol("q");
    /// let model = Model::from_probabilities([&p, &q, &(1 - &p - &q)])
    ///     .parameters([p.greater_than(0), q.greater_than(0)])
    ///     .constraints([(&p + &q).less_than(0.9)])
    ///     .build()?;
    /// assert!(model.at(&[0.5, 0.45]).is_err());
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn constraints(mut self, entries: impl IntoIterator<Item = impl ToInput>) -> Self {
        self.file.constraints = self.keep_all(entries);
        self
    }

    /// Parameters whose range wraps round.
    pub fn periodic(mut self, entries: impl IntoIterator<Item = impl ToString>) -> Self {
        self.file.periodic = texts(entries);
        self
    }

    /// Data columns on which the density is conditional.
    pub fn covariates(mut self, entries: impl IntoIterator<Item = impl ToString>) -> Self {
        self.file.covariates = texts(entries);
        self
    }

    /// The title.
    pub fn name(mut self, name: impl ToString) -> Self {
        self.file.name = Some(name.to_string());
        self
    }

    /// Adds a variable, as `x in (0, inf)` or `k in 0..n`.
    pub fn support(mut self, variable: impl ToString) -> Self {
        self.file.support.push(variable.to_string());
        self
    }

    /// Adds a variable that ranges over an interval, as `name in (low, high)` does. An end may be an infinite double.
    pub fn continuous(self, name: &str, low: impl Into<Expr>, high: impl Into<Expr>) -> Self {
        self.variable(BuiltSupport {
            name: name.into(),
            low: low.into(),
            high: high.into(),
            is_discrete: false,
        })
    }

    /// Adds a variable that takes the whole numbers from `first` to `last`, as `name in first..last` does.
    pub fn discrete(self, name: &str, first: impl Into<Expr>, last: impl Into<Expr>) -> Self {
        self.variable(BuiltSupport {
            name: name.into(),
            low: first.into(),
            high: last.into(),
            is_discrete: true,
        })
    }

    fn variable(mut self, support: BuiltSupport) -> Self {
        let text = self.file.trees.keep_support(support);
        self.support(text)
    }

    /// Beside a distribution: a name such as `hellinger`, or an expression over `integral(...)`.
    pub fn divergence(mut self, divergence: impl ToInput) -> Self {
        self.file.divergence = Some(self.keep(divergence));
        self
    }

    /// Names a subexpression. Text and trees can use each other's names.
    ///
    /// ```
    /// use divgeo::{Expr, Model};
    ///
    /// let model = Model::from_potential(Expr::symbol("total").log())
    ///     .define("total", "1 + sum(i in 1..n, exp(a[i]))")
    ///     .size("n", 2)
    ///     .parameters(["a[1..n]"])
    ///     .build()?;
    /// assert_eq!(model.parameters(), ["a1", "a2"]);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn define(mut self, name: &str, value: impl ToInput) -> Self {
        let text = self.keep(value);
        self.file.define.insert(name.into(), text);
        self
    }

    /// Sets the length of indexed names.
    pub fn size(mut self, name: &str, size: i64) -> Self {
        self.file.sizes.insert(name.into(), size);
        self
    }

    /// Makes a parameter a constant, as `nu`, or gives a symbol its value, as `nu=3`.
    pub fn fix(mut self, entry: impl ToString) -> Self {
        self.file.fix.push(entry.to_string());
        self
    }

    /// Says that the density is known only up to a factor.
    pub fn normalize(mut self) -> Self {
        self.file.normalize = true;
        self
    }

    /// Takes logarithms and logits of the bounded parameters as the coordinates.
    pub fn unconstrained(mut self) -> Self {
        self.file.unconstrained = true;
        self
    }

    /// Reads the keys.
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) for a model that makes no sense: text that does not parse, an unknown
    ///   name, a prime outside a divergence, a division by zero, or keys that do not belong together.
    /// - [`Limit`](crate::ErrorKind::Limit) for an expression that is too large or too deep, or too many parameters.
    /// - [`Outside`](crate::ErrorKind::Outside) for a symbol that is fixed outside its range.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) for a discrete support that moves with a parameter.
    pub fn build(self) -> Result<Model> {
        self.file.try_into()
    }
}

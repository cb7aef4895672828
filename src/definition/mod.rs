//! What the user declared.
//!
//! A [`ModelFile`] holds the keys as text. Reading it ([`read`]) gives a [`Definition`]: a [`Domain`] of symbols with
//! their ranges, and the expressions that define the geometry. The [`catalogue`] is a set of such files.
//!
//! A [`Site`] decides signs exactly at one point, and takes the model's [`limit`] where its formula has no value.

pub(crate) mod catalogue;
mod declaration;
mod density;
mod domain;
mod exclusions;
mod file;
mod functional;
mod limit;
mod read;
mod sample;
mod scope;
mod site;
pub(crate) mod stored;
pub(crate) mod ties;
mod zeros;

// FORWARDER: the type is `expr::Condition`.
pub(crate) use domain::Inequality;
pub(crate) use domain::{Domain, Point, Symbol};
pub(crate) use exclusions::Printout;
pub use file::ModelFile;
pub(crate) use functional::Functional;
pub(crate) use limit::{Approach, Divisors, Limit};
pub(crate) use sample::Stretch;
pub(crate) use scope::Vocabulary;
pub(crate) use site::Site;

use crate::algebra::Algebra;
use crate::expr::{Expr, Name};

/// The name of a parameter at the second point of a divergence.
pub(crate) fn primed(name: &str) -> Name {
    format!("{name}'").into()
}

/// `expr` where the two points of a divergence meet.
pub(crate) fn on_diagonal(expr: &Expr) -> Expr {
    expr.substitute(|name| name.strip_suffix('\'').map(Expr::symbol))
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Name,
    /// `None` is infinite. The ends of a discrete range are included.
    pub bounds: [Option<Expr>; 2],
    pub is_discrete: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Distribution {
    pub variables: Vec<Variable>,
    pub density: Expr,
    /// Whether the density is known only up to a factor.
    pub normalize: bool,
    /// The density at 0, 1, …, if it was given as a list.
    pub probabilities: Option<Vec<Expr>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Divergence(Expr),
    Potential(Expr),
    Metric(Vec<Vec<Expr>>),
    Distribution(Distribution, Functional),
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub domain: Domain,
    pub source: Source,
    pub vocabulary: Vocabulary,
}

impl Distribution {
    pub(crate) fn names(&self) -> Vec<Name> {
        self.variables
            .iter()
            .map(|variable| variable.name.clone())
            .collect()
    }

    /// The finite ends of the support.
    pub(crate) fn ends(&self) -> impl Iterator<Item = &Expr> {
        self.variables
            .iter()
            .flat_map(|variable| variable.bounds.iter().flatten())
    }

    /// Whether an end of the support moves with the parameters of `domain`.
    pub(crate) fn support_moves(&self, domain: &Domain) -> bool {
        let parameters = domain.parameters();
        self.ends().any(|end| end.mentions_any(&parameters))
    }

    /// With `change` applied to the density or the probabilities, and to the ends of the support.
    pub(crate) fn map(mut self, change: impl Fn(&Expr) -> Expr) -> Self {
        let bounds = self
            .variables
            .iter_mut()
            .flat_map(|variable| variable.bounds.iter_mut().flatten());
        for expr in bounds
            .chain(self.probabilities.iter_mut().flatten())
            .chain([&mut self.density])
        {
            *expr = change(expr);
        }
        self
    }

    /// Tells `algebra` where the variables lie.
    pub(crate) fn assume(&self, algebra: &Algebra) {
        for Variable {
            name,
            bounds,
            is_discrete,
        } in &self.variables
        {
            let x = algebra.symbol(name);
            algebra.use_exponentials_in(x);
            if *is_discrete {
                algebra.sum_over(x);
            }
            let margin = algebra.number(i32::from(*is_discrete)) / 2;
            for (bound, side) in bounds.iter().zip([1, -1]) {
                bound
                    .iter()
                    .for_each(|bound| algebra.assume((x - algebra.import(bound)) * side + margin));
            }
        }
    }
}

impl Source {
    pub(crate) fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Divergence(expr) | Self::Potential(expr) => vec![expr],
            Self::Metric(rows) => rows.iter().flatten().collect(),
            Self::Distribution(
                Distribution {
                    probabilities: Some(list),
                    ..
                },
                _,
            ) => list.iter().collect(),
            Self::Distribution(distribution, _) => vec![&distribution.density],
        }
    }

    pub(crate) fn map(&self, change: impl Fn(&Expr) -> Expr) -> Self {
        match self {
            Self::Divergence(expr) => Self::Divergence(change(expr)),
            Self::Potential(expr) => Self::Potential(change(expr)),
            Self::Metric(rows) => Self::Metric(
                rows.iter()
                    .map(|row| row.iter().map(&change).collect())
                    .collect(),
            ),
            Self::Distribution(distribution, functional) => {
                let mut distribution = distribution.clone();
                match &mut distribution.probabilities {
                    Some(list) => list.iter_mut().for_each(|p| *p = change(p)),
                    None => distribution.density = change(&distribution.density),
                }
                Self::Distribution(distribution, functional.clone())
            }
        }
    }
}

impl Definition {
    pub(crate) fn distribution(&self) -> Option<&Distribution> {
        if let Source::Distribution(distribution, _) = &self.source {
            Some(distribution)
        } else {
            None
        }
    }

    pub(crate) fn with_source(&self, source: Source) -> Self {
        Self {
            source,
            ..self.clone()
        }
    }

    /// The same distribution under KL, if it names another divergence.
    pub(crate) fn under_kl(&self) -> Option<Self> {
        match &self.source {
            Source::Distribution(distribution, functional) if !functional.is_kl() => {
                Some(self.with_source(Source::Distribution(distribution.clone(), Functional::kl())))
            }
            _ => None,
        }
    }
}

impl std::fmt::Display for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [low, high] = [0, 1].map(|side| {
            self.bounds[side]
                .as_ref()
                .map_or(["-inf", "inf"][side].into(), Expr::to_string)
        });
        if self.is_discrete {
            write!(f, "{} in {low}..{high}", self.name)
        } else {
            write!(f, "{} in ({low}, {high})", self.name)
        }
    }
}

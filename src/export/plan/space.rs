//! The arguments of one exported function, and where they may lie.

use super::plain::{is_plain, is_plain_end, sums_over_rows, switches};
use crate::algebra::Algebra;
use crate::definition::{Definition, Distribution, Domain, Variable};
use crate::export::bounds::{Argument, ArgumentKind, Arguments};
use crate::export::derive::Formulas;
use crate::export::functions::Function;
use crate::export::routine::{Rows, Test};
use crate::expr::{Condition, Constant, Expr, Name};
use crate::real::{Ball, Real};
use crate::tape::{Tape, constant_value};

/// The algebra's work, outside the tasks that have limits of their own.
const ALGEBRA_WORK: i64 = 2_000_000;
/// Its work on showing that a delicate condition follows from the plain ones.
const GUARD_WORK: i64 = 20_000;

/// log₁₀ of what √g_ii is taken to exceed where it has no formula. A mixture's far component has a share of e⁻²⁰⁰⁰
/// at ordinary points, and then every stand-in for its scale underflows too.
const LEAST_SCORE_SCALE: f64 = -89.0;

const WHOLE_LINE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// A point has a value for each variable, then each parameter and constant, then each covariate, and then α.
pub(super) struct Space {
    /// It assumes the support and the plain conditions. A guard may be 0/0 at a point that must be served.
    pub algebra: Algebra,
    pub arguments: Vec<Argument>,
    /// The model's domain, with those conditions that are on its parameters and constants alone.
    pub domain: Domain,
    /// It is given if the function takes the variables.
    pub distribution: Option<Distribution>,
    /// The constants and covariates that take only whole values.
    counts: Vec<Name>,
    /// All that the formulas require.
    conditions: Vec<Condition>,
    /// From a point to the excess of each condition that is no sum over rows, and of each end of the support.
    excesses: Tape,
    /// Whether each of those must be more than zero.
    is_strict: Vec<bool>,
    pub is_log_density: bool,
    /// Whether the function is a score, for which some g_ii has no formula.
    lacks_scales: bool,
}

impl Space {
    pub(super) fn new(
        definition: &Definition,
        function: Function,
        alpha: &Expr,
        formulas: &Formulas,
    ) -> Self {
        let model = &definition.domain;
        let mut conditions = model.inequalities.clone();
        open_at_switches(&mut conditions, definition);
        let mut on_symbols = Vec::new();
        for condition in &formulas.conditions {
            if conditions.contains(condition) {
                continue;
            }
            conditions.push(condition.clone());

            let excess = condition.excess();
            let is_symbol = |name: &Name| model.symbols.iter().any(|own| own.name == *name);
            if !sums_over_rows(&excess) && excess.symbols().iter().all(is_symbol) {
                on_symbols.push(condition.clone());
            }
        }
        let domain = model.narrowed(on_symbols);

        let distribution = definition
            .distribution()
            .filter(|_| function.takes_variables());
        let algebra = plain_part(&domain).algebra_of_point(ALGEBRA_WORK);
        if let Some(distribution) = distribution {
            let mut plain = distribution.clone();
            for end in plain.variables.iter_mut().flat_map(|own| &mut own.bounds) {
                end.take_if(|end| !is_plain_end(end));
            }
            plain.assume(&algebra);
        }

        let alpha_names = if function.depends_on_alpha() {
            alpha.symbols()
        } else {
            Vec::new()
        };
        let arguments = arguments(&domain, distribution, formulas.rows.as_ref(), alpha_names);

        let names: Vec<Name> = arguments.iter().map(|own| own.name.clone()).collect();
        let mut limits = conditions.clone();
        limits.retain(|condition| !sums_over_rows(&condition.excess()));
        for variable in distribution.iter().flat_map(|own| &own.variables) {
            let x = Expr::symbol(&variable.name);
            let [low, high] = &variable.bounds;
            let margin = Expr::fraction(variable.is_discrete.into(), 2);
            limits.extend(low.iter().map(|low| x.greater_than(low - &margin)));
            limits.extend(high.iter().map(|high| x.less_than(high + &margin)));
        }
        let excesses: Vec<Expr> = limits.iter().map(Condition::excess).collect();

        let variables = distribution.map(Distribution::names).unwrap_or_default();
        let mut scales = formulas
            .scales
            .entries()
            .iter()
            .zip(formulas.entries.entries());
        let lacks_scale = |(scale, entry): (&Expr, &Expr)| {
            !entry.is_zero() && (scale.is_zero() || scale.mentions_any(&variables))
        };

        let whole = domain.symbols.iter().filter(|own| own.is_integer);
        let mut counts: Vec<Name> = whole.map(|own| own.name.clone()).collect();
        counts.extend_from_slice(&formulas.counts);
        Self {
            counts,
            lacks_scales: function == Function::Score && scales.any(lacks_scale),
            is_strict: limits.iter().map(Condition::is_strict).collect(),
            excesses: Tape::compile(&excesses, &names),
            algebra,
            arguments,
            domain,
            distribution: distribution.cloned(),
            conditions,
            is_log_density: function == Function::LogDensity,
        }
    }

    pub(super) fn plain_domain(&self) -> Domain {
        plain_part(&self.domain)
    }

    /// Whether `scale` is not a score's √g_ii, but stands in for it.
    pub(super) fn is_stand_in(&self, scale: &Expr) -> bool {
        self.lacks_scales
            && (scale.is_zero() || self.variables().iter().any(|own| scale.mentions(&own.name)))
    }

    pub(super) fn names(&self) -> Vec<Name> {
        self.arguments.iter().map(|own| own.name.clone()).collect()
    }

    /// The arguments that the caller gives as numbers.
    pub(super) fn scalar_arguments(&self) -> Vec<Name> {
        let arguments = self.arguments.iter();
        let scalars = arguments.filter(|own| own.kind != ArgumentKind::Column);
        scalars.map(|own| own.name.clone()).collect()
    }

    pub(super) fn known(&self) -> Arguments<'_> {
        Arguments {
            algebra: &self.algebra,
            each: &self.arguments,
            least_scale: if self.lacks_scales {
                LEAST_SCORE_SCALE
            } else {
                f64::NEG_INFINITY
            },
        }
    }

    /// The variables that the function takes, which are the first coordinates of a point.
    pub(super) fn variables(&self) -> &[Variable] {
        self.distribution.as_ref().map_or(&[], |own| &own.variables)
    }

    /// Whether a coordinate takes only whole values.
    pub(super) fn is_whole(&self, axis: usize) -> bool {
        match self.variables().get(axis) {
            Some(variable) => variable.is_discrete,
            None => self.counts.contains(&self.arguments[axis].name),
        }
    }

    /// `value`, rounded if its coordinate takes only whole values.
    pub(super) fn rounded(&self, axis: usize, value: f64) -> f64 {
        if self.is_whole(axis) {
            value.round()
        } else {
            value
        }
    }

    /// Whether `point` is inside the support, and no condition is known to fail there. One that has no value there may be at a removable point.
    pub(super) fn admits(&self, point: &[f64]) -> bool {
        let is_whole_where_due =
            |(axis, value): (usize, &f64)| !self.is_whole(axis) || value.fract() == 0.0;
        let fails = |(excess, is_strict): (&Ball, &bool)| {
            excess.is_valid() && (excess.mid() < 0.0 || (*is_strict && excess.mid() == 0.0))
        };

        point.iter().all(|value| value.is_finite())
            && point.iter().enumerate().all(is_whole_where_due)
            && !self
                .excesses
                .eval(&balls(point))
                .iter()
                .zip(&self.is_strict)
                .any(fails)
    }

    /// The conditions that are too delicate to compare as they stand. Each form must show that they hold.
    pub(super) fn guards(&self) -> Vec<Expr> {
        let is_proved = |condition: &Condition| {
            let excess = condition.excess();
            let prove = || {
                self.algebra.is_non_negative(&excess)
                    && (!condition.is_strict() || self.algebra.is_nowhere_zero_up_to_edges(&excess))
            };
            !sums_over_rows(&excess) && self.algebra.afresh(GUARD_WORK, prove)
        };
        let open = self
            .conditions
            .iter()
            .filter(|own| !is_plain(own) && !is_proved(own));
        open.map(Condition::excess).collect()
    }

    /// What must hold for the result not to be NaN.
    pub(super) fn condition_tests(&self) -> Vec<Test> {
        let plain = self.conditions.iter().filter(|own| is_plain(own));
        let mut tests: Vec<Test> = plain.cloned().map(Test::Holds).collect();
        tests.extend(
            self.counts
                .iter()
                .map(|name| Test::IsWhole(Expr::symbol(name))),
        );

        if !self.is_log_density {
            tests.extend(self.inside_support());
            return tests;
        }
        // NaN is not outside the support, though it fails those tests too.
        let lowest = -Expr::constant(Constant::Infinity);
        for variable in self.variables() {
            if variable.is_discrete || variable.bounds.iter().any(Option::is_some) {
                tests.push(Test::Holds(Expr::symbol(&variable.name).at_least(&lowest)));
            }
        }
        tests
    }

    /// What must hold for the result not to be −∞.
    pub(super) fn support_tests(&self) -> Vec<Test> {
        if self.is_log_density {
            self.inside_support()
        } else {
            Vec::new()
        }
    }

    /// The tests that the variables are inside the support, as far as doubles can tell.
    fn inside_support(&self) -> Vec<Test> {
        let mut tests: Vec<Test> = self
            .within_ends(is_plain_end)
            .into_iter()
            .map(Test::Holds)
            .collect();
        let discrete = self.variables().iter().filter(|own| own.is_discrete);
        tests.extend(discrete.map(|own| Test::IsWhole(Expr::symbol(&own.name))));
        tests
    }

    /// That every condition which may hold as an equality is strict, and every continuous variable is off its ends,
    /// apart from those on the argument `name`.
    pub(super) fn inside_ends_but(&self, name: &Name) -> Vec<Condition> {
        let is_continuous = |condition: &Condition| {
            let mut variables = self.variables().iter();
            variables.any(|own| !own.is_discrete && condition.left.mentions(&own.name))
        };
        let is_periodic = |condition: &Condition| {
            let mut symbols = self.domain.symbols.iter();
            symbols.any(|own| own.is_periodic && condition.left.mentions(&own.name))
        };

        let ends = self
            .within_ends(is_plain_end)
            .into_iter()
            .filter(is_continuous);
        let weak = self
            .conditions
            .iter()
            .filter(|own| !own.is_strict() && is_plain(own) && !is_periodic(own));
        let excesses = ends.chain(weak.cloned()).map(|own| own.excess());
        let others = excesses.filter(|excess| !excess.mentions(name));
        others.map(|excess| Condition::positive(&excess)).collect()
    }

    /// `entry` inside the ends that are too delicate to compare with as they stand, and what it is outside them.
    pub(super) fn within_delicate_ends(&self, entry: &Expr) -> Expr {
        let outside = if self.is_log_density {
            -Expr::constant(Constant::Infinity)
        } else {
            Expr::undefined()
        };
        let tests = self.within_ends(|end| !is_plain_end(end));
        tests
            .iter()
            .fold(entry.clone(), |inside, test| test.if_else(inside, &outside))
    }

    /// That each variable is within those of its ends which are `chosen`. An end counts as inside, since a density may
    /// have a limit there.
    fn within_ends(&self, chosen: fn(&Expr) -> bool) -> Vec<Condition> {
        let mut conditions = Vec::new();
        for variable in self.variables() {
            let x = Expr::symbol(&variable.name);
            let [low, high] = variable.bounds.clone().map(|end| end.filter(chosen));
            conditions.extend(low.map(|low| x.at_least(low)));
            conditions.extend(high.map(|high| x.at_most(high)));
        }
        conditions
    }
}

pub(super) fn balls(point: &[f64]) -> Vec<Ball> {
    point.iter().copied().map(Ball::exact).collect()
}

/// Makes strict each of `conditions` on whose boundary the model may take another branch. The formulas were derived
/// inside, where that branch was simplified away.
fn open_at_switches(conditions: &mut [Condition], definition: &Definition) {
    let sources = definition.source.cloned_expressions();
    let switches = switches(&sources);

    for condition in conditions.iter_mut().filter(|own| !own.is_strict()) {
        let names = condition.excess().symbols();
        let is_periodic = |name: &Name| {
            definition
                .domain
                .symbols
                .iter()
                .any(|own| own.name == *name && own.is_periodic)
        };
        if switches.iter().any(|own| own.mentions_any(&names)) && !names.iter().any(is_periodic) {
            *condition = Condition::positive(&condition.excess());
        }
    }
}

/// `domain` with only its ranges and its plain constraints.
fn plain_part(domain: &Domain) -> Domain {
    let constraints = domain.inequalities[domain.range_count..].iter();
    let plain = constraints.filter(|own| is_plain(own)).cloned().collect();
    Domain::new(
        domain.symbols.clone(),
        domain.dimension,
        domain.covariates.clone(),
        plain,
    )
}

fn arguments(
    domain: &Domain,
    distribution: Option<&Distribution>,
    rows: Option<&Rows>,
    alpha_names: Vec<Name>,
) -> Vec<Argument> {
    let mut arguments = Vec::new();
    for variable in distribution.iter().flat_map(|own| &own.variables) {
        let end = |side: usize| {
            let bound = variable.bounds[side].as_ref();
            let fixed = bound.filter(|own| own.symbols().is_empty());
            let value = fixed.and_then(|own| constant_value(own).ok());
            value.unwrap_or(WHOLE_LINE[side])
        };
        arguments.push(Argument {
            name: variable.name.clone(),
            kind: if variable.is_discrete {
                ArgumentKind::Datum
            } else {
                ArgumentKind::Variable
            },
            interval: [end(0), end(1)],
        });
    }

    arguments.extend(domain.symbols.iter().map(|symbol| Argument {
        name: symbol.name.clone(),
        kind: ArgumentKind::Parameter,
        interval: symbol.interval(),
    }));

    let free = |name: &Name, kind: ArgumentKind| Argument {
        name: name.clone(),
        kind,
        interval: WHOLE_LINE,
    };
    let (covariates, kind) = match rows {
        Some(Rows::Arguments(names) | Rows::Stored { names, .. }) => (names, ArgumentKind::Column),
        None => (&domain.covariates, ArgumentKind::Datum),
    };
    arguments.extend(covariates.iter().map(|name| free(name, kind)));
    arguments.extend(
        alpha_names
            .iter()
            .map(|name| free(name, ArgumentKind::Datum)),
    );
    arguments
}

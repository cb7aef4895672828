//! A family's moments, in closed forms and named integrals.

use std::cell::{Cell, RefCell};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::chart::{Chart, Cover, Density, Function, Integrand};
use super::convergence::MovingEnd;
use super::identities::{self, Identities, Order};
use super::joint::Joint;
use super::ledger::{Ledger, Reduction, name_at};
use super::preparation::{Prepared, prepare};
use super::scores::{Written, motion_score, shape_score};
use super::writing::Writer;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Distribution, Variable};
use crate::expr::{Expr, Name};
use crate::integrate::Weight;
use crate::integrate::exact::{Conditions, Family};

/// The algebra's work on forming the identities of one order. Those that it does not reach are done without.
const IDENTITY_WORK: i64 = 300_000;

/// A function that is free of location and scale, with a coefficient that is free of z.
#[derive(Clone)]
struct Summand<'a> {
    coefficient: Exact<'a>,
    function: Function<'a>,
}

/// One smooth piece of a support, in its standard variable.
#[derive(Clone, Debug)]
pub(crate) struct Standardisation {
    pub variable: Variable,
    /// The model's variable, as a function of that one.
    pub old: Expr,
    pub density: Expr,
    /// The derivative of the log density in each parameter. That of a normaliser with no closed form is left out.
    pub scores: Vec<Expr>,
    /// Whether the density is even about the middle of the range, so that odd integrands were dropped.
    pub is_symmetric: bool,
}

/// The expectations of a density of one variable, and the integrals that have been named for them.
pub(crate) struct NamedIntegrals<'a> {
    algebra: &'a Algebra,
    density: Density<'a>,
    cover: Cover<'a>,
    moving_ends: Vec<MovingEnd<'a>>,
    joint: Option<Joint>,
    /// The parameters that no standard density has.
    gone: Vec<Exact<'a>>,
    /// The total of the standard densities. It is 1, unless they are to be normalised by what has no closed form.
    mass: Exact<'a>,
    scores: Vec<Vec<Summand<'a>>>,
    identities: Identities<'a>,
    /// The ledger has the identities up to this order.
    order: Cell<Option<Order>>,
    ledger: RefCell<Ledger<'a>>,
    writer: Writer<'a>,
    written: RefCell<FxHashMap<usize, Option<Expr>>>,
}

impl<'a> NamedIntegrals<'a> {
    /// `None` if `distribution`, which is that of `family` as it was typed, cannot be [prepared](prepare).
    pub(crate) fn new(
        definition: &Definition,
        distribution: &Distribution,
        family: &Family<'a>,
        reduction: Reduction,
    ) -> Option<Self> {
        let domain = &definition.domain;
        let writer = Writer::new(definition, &distribution.density);
        let mut named = Self::of(prepare(domain, distribution, family.mass)?, writer);
        named.ledger.get_mut().reduction = reduction;
        named.normalise(family);
        named.find_scores(family);
        Some(named)
    }

    fn of(prepared: Prepared<'a>, writer: Writer<'a>) -> Self {
        let Prepared {
            density,
            cover,
            moving_ends,
            joint,
        } = prepared;
        let algebra = density.algebra;
        let is_shape = |parameter: &Exact<'a>| {
            let mut sheets = cover.sheets.iter();
            sheets.any(|sheet| sheet.log_standard.depends_on(&[*parameter]))
        };
        let (shapes, gone) = density.parameters.iter().copied().partition(is_shape);

        Self {
            algebra,
            density,
            cover,
            moving_ends,
            joint,
            gone,
            mass: algebra.number(1),
            scores: Vec::new(),
            identities: Identities {
                shapes,
                velocities: Vec::new(),
                generators: Vec::new(),
            },
            order: Cell::new(None),
            ledger: RefCell::new(Ledger::new(algebra)),
            writer,
            written: RefCell::default(),
        }
    }

    /// Records that the total is 1, or else names it.
    fn normalise(&mut self, family: &Family<'a>) {
        let total = self.cover.integrand(&[]);
        let ledger = self.ledger.get_mut();
        if family.mass.is_known() {
            return ledger.relate(&self.cover, &total, self.mass);
        }

        self.mass = ledger.integral(&self.cover, &total);
        for named in &ledger.named {
            self.algebra.assume(named.symbol);
            self.gone.push(named.symbol);
        }
        self.identities.shapes.clear();
    }

    fn find_scores(&mut self, family: &Family<'a>) {
        let mut generators = IndexSet::new();
        let mut velocities = IndexSet::new();
        for parameter in &self.density.parameters {
            let score = self.summands(self.cover.function(|chart| chart.score(*parameter)));
            generators.extend(score.iter().map(|summand| summand.function.clone()));
            self.scores.push(score);

            // Where an end or a kink moves, integration by parts leaves a term there.
            if family.is_regular {
                let velocity = self.summands(self.cover.function(|own| own.velocity(*parameter)));
                velocities.extend(velocity.into_iter().map(|summand| summand.function));
            }
        }
        velocities.extend(self.natural_velocities());
        self.identities.generators = generators.into_iter().collect();
        self.identities.velocities = velocities.into_iter().collect();

        self.find_shorter_scores();

        // The normaliser's own derivative is the mean of the rest of the score.
        if !self.mass.is_one() {
            self.take_in(Order::First);
            for index in 0..self.scores.len() {
                let mean = self.expectation(&[&self.scores[index]]);
                self.scores[index].push(Summand {
                    coefficient: -mean,
                    function: self.cover.function(|_| self.algebra.number(1)),
                });
            }
        }
    }

    /// A stretch, and on the whole line a shift, if the support is one smooth piece that they map onto itself.
    fn natural_velocities(&self) -> Vec<Function<'a>> {
        let mut pieces = self.cover.charts.iter().filter(|own| !own.is_mirror_image);
        let (Some(only), None) = (pieces.next(), pieces.next()) else {
            return Vec::new();
        };
        let range = only.chart.range;
        if range.is_discrete || range.ends.upper.is_some() {
            return Vec::new();
        }

        let mut velocities = vec![self.cover.function(|_| range.z)];
        if range.ends.lower.is_none() {
            velocities.push(self.cover.function(|_| self.algebra.number(1)));
        }
        velocities
    }

    /// Offers the ledger the scores of each standard density, as the rules of differentiation give them.
    fn find_shorter_scores(&mut self) {
        let factors = &mut self.ledger.get_mut().factors;
        for (index, placed) in self.cover.charts.iter().enumerate() {
            let chart = &placed.chart;
            let Some(standard) = self.writer.standard_density(&self.density, chart) else {
                continue;
            };

            let parameters = self.density.parameters.iter();
            let of_shapes = parameters.filter_map(|own| shape_score(chart, &standard, *own));
            let velocities = self.identities.velocities.iter();
            let of_motions =
                velocities.filter_map(|own| motion_score(chart, &standard, own[index]));
            let generators = self.identities.generators.iter();
            let as_they_are = generators.filter_map(|own| Written::normal(own[index]));
            for written in of_shapes.chain(of_motions).chain(as_they_are) {
                factors.offer(written, chart.range.z);
            }
        }
    }

    /// `function` as a sum, in which the parameters that are gone stand only in the coefficients.
    fn summands(&self, function: Function<'a>) -> Vec<Summand<'a>> {
        self.separated(&function).unwrap_or_else(|| {
            let coefficient = self.algebra.number(1);
            vec![Summand {
                coefficient,
                function,
            }]
        })
    }

    fn separated(&self, function: &Function<'a>) -> Option<Vec<Summand<'a>>> {
        let charts = || self.cover.charts.iter().zip(function);
        let can_be_taken_out = |parameter: &Exact<'a>| {
            charts().all(|(placed, formula)| {
                let mut parts = formula.separate(&[*parameter]).into_iter().flatten();
                !parts.any(|(part, _)| part.depends_on(&[placed.chart.range.z]))
            })
        };
        let outside: Vec<Exact<'a>> = self.gone.iter().copied().filter(can_be_taken_out).collect();

        let zero = self.cover.function(|_| self.algebra.number(0));
        let mut functions: IndexMap<Exact<'a>, Function<'a>> = IndexMap::new();
        for (index, (placed, formula)) in charts().enumerate() {
            for (coefficient, rest) in formula.separate(&outside)? {
                if coefficient.depends_on(&[placed.chart.range.z]) {
                    return None;
                }
                functions.entry(coefficient).or_insert_with(|| zero.clone())[index] = rest;
            }
        }

        let summands = functions
            .into_iter()
            .map(|(coefficient, function)| Summand {
                coefficient,
                function,
            });
        Some(summands.collect())
    }

    /// The integral of `weight` times the product of `scores`, which must be first derivatives. What it needs in
    /// order to converge at a moving end is added to `conditions`.
    pub(crate) fn moment(
        &self,
        weight: &Weight,
        scores: &[Vec<usize>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let [_, log_q] = Weight::LOGS;
        let has_second_point = !weight.second_power.is_zero() || weight.rest.mentions(log_q);
        if has_second_point || scores.iter().any(|indices| indices.len() != 1) {
            return None;
        }

        let parameters = scores
            .iter()
            .map(|indices| self.density.parameters[indices[0]]);
        let parameters: Vec<Exact<'a>> = parameters.collect();
        for end in &self.moving_ends {
            end.require(self.algebra.import(&weight.power), &parameters, conditions)?;
        }

        self.take_in(match scores.len() {
            0 | 1 => Order::First,
            2 => Order::Second,
            _ => Order::Third,
        });
        if let Some(joint) = &self.joint {
            return self.joint_moment(joint, weight, &parameters);
        }

        let relative = self.summands(self.cover.function(|own| self.over_density(weight, own)));
        let mut factors = vec![&relative];
        factors.extend(scores.iter().map(|indices| &self.scores[indices[0]]));
        self.expectation(&factors).known()
    }

    /// Whether the expectation of the product of the scores with these `indices` diverges at a moving end.
    pub(crate) fn diverges(&self, indices: &[usize]) -> bool {
        let parameters: Vec<Exact<'a>> = indices
            .iter()
            .map(|own| self.density.parameters[*own])
            .collect();
        let mut ends = self.moving_ends.iter();
        ends.any(|end| end.is_proved_divergent(&parameters))
    }

    /// A plain expectation of the scores in `parameters`, as the mean of its value given the variable that is left.
    fn joint_moment(
        &self,
        joint: &Joint,
        weight: &Weight,
        parameters: &[Exact<'a>],
    ) -> Option<Exact<'a>> {
        if *weight != Weight::unit() {
            return None;
        }

        let charts = self.cover.charts.iter();
        let given =
            charts.map(|own| joint.conditional_moment(&self.density, &own.chart, parameters));
        let summands = self.summands(given.collect::<Option<_>>()?);
        self.expectation(&[&summands]).known()
    }

    /// `weight` divided by the density, in `chart`.
    fn over_density(&self, weight: &Weight, chart: &Chart<'a>) -> Exact<'a> {
        let [log_p, _] = Weight::LOGS;
        let relative = Weight {
            power: &weight.power - 1,
            ..weight.clone()
        };
        let names = [Name::from(log_p), self.density.variable.clone()];
        let values = [chart.log_density - self.mass.log(), chart.x];
        self.algebra
            .import_with(&relative.to_expr(), &names, &values)
    }

    /// The expectation of the product of `factors`, which are multiplied out.
    fn expectation(&self, factors: &[&Vec<Summand<'a>>]) -> Exact<'a> {
        let mut choices: Vec<Vec<&Summand<'a>>> = vec![Vec::new()];
        for factor in factors {
            let extended = |chosen: &Vec<_>| {
                let with = |summand| [&chosen[..], &[summand]].concat();
                factor.iter().map(with).collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(extended).collect();
        }

        let mut terms = Vec::new();
        for summands in choices {
            let functions: Vec<&Function<'a>> = summands.iter().map(|own| &own.function).collect();
            let coefficient = self
                .algebra
                .product(summands.iter().map(|own| own.coefficient));
            terms.push(coefficient * self.integral(&self.cover.integrand(&functions)));
        }
        self.algebra.sum(terms) / self.mass
    }

    fn integral(&self, integrand: &Integrand<'a>) -> Exact<'a> {
        self.ledger.borrow_mut().integral(&self.cover, integrand)
    }

    /// Gives the ledger the identities up to `wanted`, which it lacks.
    fn take_in(&self, wanted: Order) {
        let zero = self.algebra.number(0);
        for order in Order::ALL {
            if Some(order) <= self.order.get() || order > wanted {
                continue;
            }
            self.order.set(Some(order));
            self.algebra.afresh(IDENTITY_WORK, || {
                for integrand in self.identities.of_order(&self.cover, order) {
                    self.ledger
                        .borrow_mut()
                        .relate(&self.cover, &integrand, zero);
                }
            });
        }
    }

    /// Whether `value` holds the symbol of an integral.
    pub(crate) fn occur_in(&self, value: Exact<'a>) -> bool {
        let ledger = self.ledger.borrow();
        let symbols: Vec<Exact<'a>> = ledger.named.iter().map(|named| named.symbol).collect();
        value.depends_on(&symbols)
    }

    /// The derivative of `value` in `parameter`. Those of its integrals are taken under them, as their ends are fixed.
    pub(crate) fn derivative(&self, value: Exact<'a>, parameter: Exact<'a>) -> Exact<'a> {
        let mut terms = vec![value.derivative(parameter)];

        let mut held = self.ledger.borrow().named.clone();
        held.retain(|named| value.depends_on(&[named.symbol]));
        for named in held {
            let integrand = identities::derivative(&self.cover, &named.integrand, |_| parameter);
            if !integrand.is_empty() {
                self.take_in(Order::Third);
                terms.push(value.derivative(named.symbol) * self.integral(&integrand));
            }
        }
        self.algebra.sum(terms)
    }

    /// The change of variable on each piece of the support, for a derivation to show.
    pub(crate) fn standardisations(&self) -> Option<Vec<Standardisation>> {
        let mut forms = Vec::new();
        for placed in self.cover.charts.iter().filter(|own| !own.is_mirror_image) {
            let chart = &placed.chart;
            let variable = self.writer.variable_name(&self.density, chart);
            let z = chart.range.z.symbol_name()?;
            let renamed = |tree: Expr| tree.replace(&z, &Expr::symbol(&variable));

            let score = |parameter: &Exact<'a>| chart.score(*parameter).to_expr().map(renamed);
            forms.push(Standardisation {
                old: renamed(chart.x.to_expr()?),
                density: renamed(
                    self.writer
                        .density_factor(&self.density, &self.cover.sheets[placed.sheet])?,
                ),
                scores: self
                    .density
                    .parameters
                    .iter()
                    .map(score)
                    .collect::<Option<_>>()?,
                is_symmetric: !placed.share.is_one(),
                variable: Variable {
                    name: variable.clone(),
                    ..chart.range.variable()?
                },
            });
        }
        Some(forms)
    }

    /// `formula` with its integral in place of each symbol that names one, if all can be written.
    pub(crate) fn written_out(&self, formula: &Expr) -> Option<Expr> {
        let ledger = self.ledger.borrow();
        let symbols = formula.symbols();

        let mut integrals = FxHashMap::default();
        for (place, named) in ledger.named.iter().enumerate() {
            let name = name_at(place);
            if !symbols.iter().any(|symbol| **symbol == *name) {
                continue;
            }

            let sheet = &self.cover.sheets[named.sheet];
            let write = || {
                self.writer
                    .integral(&self.density, sheet, named, &ledger.factors)
            };
            let integral = self
                .written
                .borrow_mut()
                .entry(place)
                .or_insert_with(write)
                .clone();
            integrals.insert(name, integral?);
        }
        Some(formula.substitute(|name| integrals.get(name).cloned()))
    }
}

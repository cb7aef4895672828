//! One model with its functions, their points, and the true values there.

use std::sync::OnceLock;

use divgeo::{At, Budget, Condition, ErrorKind, Expr, Func, Function, Method, Node, Quantity};

use crate::density::Density;
use crate::draw::Draw;
use crate::exact::{self, Values, log_size, named};
use crate::observations::Observer;
use crate::points::{Point, Region, Sampler};
use crate::subjects::{ALPHA, Design, Subject, basis, variances};
use crate::zeros::{Singularities, divisors};

/// The steps allowed for the true values at one point.
const REFERENCE_STEPS: u64 = 30_000_000;

/// This near a removable point at zero, a quantity is its limit, which `eval` finds far sooner.
const MINUTE: f64 = 1e-100;

pub enum Truth {
    /// An entry beyond the range of a double is infinite, or tiny.
    Entries(Vec<f64>),
    /// The point is outside the function's conditions.
    Undefined,
    /// Raised precision did not find it.
    Unknown,
}

/// One function of the model.
pub struct Trial {
    pub function: Function,
    pub points: Vec<Point>,
    /// Those of the quantity that it is made from.
    basis: Option<Formulas>,
    /// Each is found when it is first needed, and serves every language.
    truths: Vec<OnceLock<Truth>>,
}

impl Trial {
    fn set_points(&mut self, points: Vec<Point>) {
        self.truths.resize_with(points.len(), OnceLock::new);
        self.points = points;
    }
}

struct Formulas {
    entries: Vec<Expr>,
    /// Without those that only keep a divisor from zero, where the formulas may have a limit.
    conditions: Vec<Condition>,
}

impl Formulas {
    fn of(subject: &Subject, quantity: Quantity) -> Option<Self> {
        let formulas = subject.model.formulas().alpha(ALPHA);
        if let Some(design) = &subject.design {
            return Self::of_design(&formulas, design, quantity);
        }
        let entries = formulas.get(quantity).ok()?.entries().to_vec();

        let mut conditions = formulas.table(&[quantity]).ok()?.inequalities().to_vec();
        conditions.retain(|own| {
            !(matches!(own.left.node(), Node::Call(Func::Abs, _)) && own.right.is_zero())
        });
        Some(Self {
            entries,
            conditions,
        })
    }

    /// Only the metric and the volume, of a model with two parameters.
    fn of_design(formulas: &divgeo::Formulas, design: &Design, quantity: Quantity) -> Option<Self> {
        let of_row = formulas.metric().ok()?;
        let metric: Vec<Expr> = of_row
            .entries()
            .iter()
            .map(|own| design.mean(own))
            .collect();

        let entries = match (quantity, &metric[..]) {
            (Quantity::Metric, _) => metric,
            (Quantity::Volume, [a, b, c, d]) => vec![(a * d - b * c).sqrt()],
            _ => return None,
        };
        Some(Self {
            entries,
            conditions: Vec::new(),
        })
    }

    fn apply_at(&self, at: &Values) -> Option<bool> {
        let verdicts = self.conditions.iter().map(|own| exact::holds(own, at));
        let verdicts: Vec<bool> = verdicts.collect::<Option<_>>()?;
        Some(!verdicts.contains(&false))
    }
}

pub struct Case {
    pub subject: Subject,
    pub trials: Vec<Trial>,
    /// The variables, parameters and constants.
    names: Vec<String>,
    density: Option<Density>,
    metric: Option<Formulas>,
}

impl Case {
    /// Takes those of `functions` that have formulas. They have no points yet.
    fn new(subject: Subject, functions: &[Function]) -> Self {
        let model = &subject.model;
        // With covariates, a log density is that of one row.
        let density = Density::of(model).filter(|_| subject.design.is_none());

        let trial = |&function: &Function| {
            let basis = match basis(function) {
                Some(quantity) => Some(Formulas::of(&subject, quantity)?),
                None if density.is_some() => None,
                None => return None,
            };
            Some(Trial {
                function,
                basis,
                points: Vec::new(),
                truths: Vec::new(),
            })
        };
        Self {
            trials: functions.iter().filter_map(trial).collect(),
            names: [model.variables(), model.parameters(), model.constants()].concat(),
            metric: Formulas::of(&subject, Quantity::Metric),
            density,
            subject,
        }
    }

    /// With about `count` seeded points in the twelve decades for each function, and others in proportion.
    pub fn sampled(subject: Subject, functions: &[Function], count: usize, seed: u64) -> Self {
        let mut case = Self::new(subject, functions);
        for index in 0..case.trials.len() {
            let points = case.sample(&case.trials[index], count, seed);
            case.trials[index].set_points(points);
        }
        case
    }

    /// With these points, at which each of `functions` must have values.
    pub fn at(subject: Subject, functions: &[Function], points: &[&[f64]]) -> Self {
        let case = Self::new(subject, functions);
        assert_eq!(case.trials.len(), functions.len(), "a formula is missing");
        case.with_points(points)
    }

    fn with_points(mut self, points: &[&[f64]]) -> Self {
        let point = |values: &&[f64]| Point {
            values: values.to_vec(),
            region: Region::Ordinary,
        };
        for trial in &mut self.trials {
            trial.set_points(points.iter().map(point).collect());
        }
        self
    }

    /// The same, for functions of the parameters that have no closed form. The truth is the numeric route's.
    pub fn by_numbers(subject: Subject, functions: &[Function], points: &[&[f64]]) -> Self {
        let trial = |&function: &Function| Trial {
            function,
            basis: None,
            points: Vec::new(),
            truths: Vec::new(),
        };
        let mut case = Self::new(subject, &[]);
        case.trials = functions.iter().map(trial).collect();
        case.density = None;
        case.with_points(points)
    }

    fn sample(&self, trial: &Trial, count: usize, seed: u64) -> Vec<Point> {
        let Subject { name, model, .. } = &self.subject;
        let draw = |purpose: &str| Draw::new(seed, &format!("{name} {} {purpose}", trial.function));
        let mut sampler = Sampler::new(model, draw("parameters"));

        if let Some(formulas) = &trial.basis {
            let gap = |own: &Condition| &own.left - &own.right;
            let singularities = Singularities {
                divisors: divisors(&formulas.entries),
                boundaries: formulas.conditions.iter().map(gap).collect(),
                entries: &|values| {
                    with_limited_work(|| self.true_entries(trial, values, Region::Removable))
                },
            };
            return sampler.points(count, &singularities);
        }

        // A density has no pole inside its conditions. Each value of its parameters gets several of its variables.
        let density = self.density.as_ref().unwrap();
        let singularities = Singularities {
            divisors: divisors([&density.formula]),
            boundaries: Vec::new(),
            entries: &|values| model.at(values).ok().map(|_| Vec::new()),
        };
        let parameters = sampler.points(count / 2, &singularities);
        let mut observer = Observer::new(density, &self.names, draw("variables"));
        parameters
            .iter()
            .flat_map(|own| observer.points(own))
            .collect()
    }

    pub fn dimension(&self) -> usize {
        self.subject.model.parameters().len()
    }

    pub fn entries(&self, function: Function) -> usize {
        self.dimension().pow(variances(function).len() as u32)
    }

    /// The last of the names, as many as there are `values`.
    pub fn named(&self, values: &[f64]) -> Vec<(&str, f64)> {
        named(&self.names[self.names.len() - values.len()..], values)
    }

    /// `values` without those of the variables.
    pub fn parameters<'a>(&self, values: &'a [f64]) -> &'a [f64] {
        &values[values.len() - self.subject.model.ranges().len()..]
    }

    pub fn truth<'a>(&self, trial: &'a Trial, index: usize) -> &'a Truth {
        trial.truths[index].get_or_init(|| {
            let Point { values, region } = &trial.points[index];
            let is_smooth = trial.basis.is_some() && *region != Region::Far;
            let rounded = |&value: &f64| {
                if is_smooth && value.abs() < MINUTE {
                    0.0
                } else {
                    value
                }
            };
            let values: &[f64] = &values.iter().map(rounded).collect::<Vec<_>>();
            if values.iter().any(|value| value.is_nan()) {
                return Truth::Undefined;
            }

            match with_limited_work(|| self.true_entries(trial, values, *region)) {
                Some(entries) if entries.iter().any(|own| own.is_nan()) => Truth::Undefined,
                Some(entries) => Truth::Entries(entries),
                None => Truth::Unknown,
            }
        })
    }

    /// Whether the function is finite at this point of `trial`, which is not at an end of the support.
    pub fn is_interior(&self, trial: &Trial, index: usize) -> bool {
        let at = self.named(&trial.points[index].values);
        let is_at_end = |density: &Density| trial.basis.is_none() && density.has_end_at(&at);
        let Truth::Entries(entries) = self.truth(trial, index) else {
            return false;
        };
        entries.iter().all(|own| own.is_finite()) && !self.density.as_ref().is_some_and(is_at_end)
    }

    /// Some are NaN outside the conditions.
    fn true_entries(&self, trial: &Trial, values: &[f64], region: Region) -> Option<Vec<f64>> {
        let model = &self.subject.model;
        let at = self.named(values);
        let Ok(request) = model.at(self.parameters(values)) else {
            return Some(vec![f64::NAN]);
        };
        let parameters = model.parameters();

        let Some(basis) = &trial.basis else {
            let Some(density) = &self.density else {
                return self.numeric_entries(trial.function, request);
            };
            return match trial.function {
                Function::LogDensity => Some(vec![density.log_density(&at)?]),
                _ => parameters
                    .iter()
                    .map(|own| density.score(own, &at))
                    .collect(),
            };
        };
        if !basis.apply_at(&at)? {
            return Some(vec![f64::NAN]);
        }

        let entries = &basis.entries;
        let gradient = |entry: &Expr| -> Vec<Expr> {
            let slope = |name: &String| entry.derivative(name).unwrap();
            parameters.iter().map(slope).collect()
        };
        let formulas = match trial.function {
            // There `eval` may try its highest precision for minutes.
            Function::Quantity(_) if region == Region::Far => entries.to_vec(),
            Function::Quantity(quantity) => {
                let mut request = request.alpha(ALPHA).unwrap().method(Method::Symbolic);
                if let Some(design) = &self.subject.design {
                    request = request.data(&design.data()).unwrap();
                }
                match request.get(quantity) {
                    Ok(tensor) => return Some(tensor.entries().to_vec()),
                    // Some entry is beyond the range of a double, and the others can still be judged.
                    Err(error) if error.kind() == ErrorKind::Limit => entries.to_vec(),
                    Err(error) if error.kind() == ErrorKind::DoesNotExist => {
                        return Some(vec![f64::NAN]);
                    }
                    Err(_) => return None,
                }
            }
            Function::MetricDerivatives => entries.iter().flat_map(gradient).collect(),
            Function::LogJeffreys => vec![log_size(&entries[0])],
            _ => gradient(&log_size(&entries[0])),
        };
        each_once(&formulas, |formula| exact::value(formula, &at))
    }

    fn numeric_entries(&self, function: Function, request: At) -> Option<Vec<f64>> {
        let mut request = request.alpha(ALPHA).unwrap().method(Method::Numeric);
        if let Some(design) = &self.subject.design {
            request = request.data(&design.data()).unwrap();
        }
        let entries = |quantity: Quantity| Some(request.get(quantity).ok()?.entries().to_vec());

        match function {
            Function::Quantity(quantity) => entries(quantity),
            Function::LogJeffreys => Some(vec![entries(Quantity::Volume)?[0].ln()]),
            // ∂_k g_ij = Γ_kij + Γ̃_kji.
            Function::MetricDerivatives => {
                let n = self.dimension();
                let gamma = entries(Quantity::Gamma)?;
                let dual = entries(Quantity::GammaDual)?;
                let entry = |place: usize| {
                    let [i, j, k] = [place / (n * n), place / n % n, place % n];
                    gamma[(k * n + i) * n + j] + dual[(k * n + j) * n + i]
                };
                Some((0..gamma.len()).map(entry).collect())
            }
            _ => None,
        }
    }

    /// The size in an orthonormal frame of each entry of `function`, or 1 for a logarithm.
    pub fn scales(&self, function: Function, point: &Point) -> Vec<f64> {
        if function == Quantity::Volume.into() {
            return vec![0.0];
        }

        let mut log_sizes = vec![0.0];
        if !variances(function).is_empty() {
            let log_units = self.log_units(point);
            for variance in variances(function) {
                let extended = |size: f64| log_units.iter().map(move |unit| size + variance * unit);
                log_sizes = log_sizes.into_iter().flat_map(extended).collect();
            }
        }
        log_sizes.into_iter().map(f64::exp).collect()
    }

    /// log √g_ii. Where no metric is found, a parameter's unit is the greater of itself and 1.
    fn log_units(&self, point: &Point) -> Vec<f64> {
        let values = self.parameters(&point.values);
        let at = self.named(values);
        let dimension = self.dimension();
        let axes = 0..dimension;

        let found: Option<Vec<f64>> = match &self.metric {
            Some(metric) if metric.apply_at(&at) == Some(true) => {
                let log_entry = |axis: usize| {
                    exact::value(&metric.entries[axis * (dimension + 1)].abs().log(), &at)
                };
                with_limited_work(|| axes.clone().map(log_entry).collect())
            }
            None if point.region != Region::Far => {
                let metric =
                    with_limited_work(|| self.subject.model.at(values).ok()?.metric().ok());
                metric.map(|metric| metric.diagonal().iter().map(|own| own.ln()).collect())
            }
            _ => None,
        };
        match found {
            Some(log_diagonal) => log_diagonal.iter().map(|own| own / 2.0).collect(),
            None => axes.map(|axis| -values[axis].abs().max(1.0).ln()).collect(),
        }
    }
}

fn with_limited_work<T>(find: impl FnOnce() -> Option<T>) -> Option<T> {
    let budget = Budget::new().steps(REFERENCE_STEPS);
    budget.run(|| Ok::<_, divgeo::Error>(find())).ok().flatten()
}

/// The value of each formula. Symmetry makes many of them the same.
fn each_once(formulas: &[Expr], value: impl Fn(&Expr) -> Option<f64>) -> Option<Vec<f64>> {
    let mut values: Vec<f64> = Vec::new();
    for (index, formula) in formulas.iter().enumerate() {
        match formulas[..index].iter().position(|own| own == formula) {
            Some(earlier) => values.push(values[earlier]),
            None => values.push(value(formula)?),
        }
    }
    Some(values)
}

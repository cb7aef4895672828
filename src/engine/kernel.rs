//! Many points at once.

use std::ops::Range;
use std::sync::Arc;

use super::{Engines, Method, Request};
use crate::data::Data;
use crate::definition::{Inequality, Point, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity};
use crate::numeric::linear;
use crate::parallel;
use crate::real::Field;
use crate::tape::{Batch, Graph, LANES, UNCACHED_DOUBLES, Wire};

const BUDGET: i64 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Shortest,
    /// Slower, and tried only at the points where the shortest loses digits.
    ForLargeArguments,
}

/// Evaluates quantities at many points, with the same promise of accuracy as at one.
///
/// Formulas are compiled to one tape and run on blocks of points. A point at which they may lose digits is redone in
/// higher precision, or by the numeric route.
///
/// ```
/// use divgeo::{Model, Quantity};
/// let kernel = Model::from_catalogue("normal")?.kernel(&[Quantity::Metric])?;
/// assert_eq!(kernel.columns(), ["metric[mu,mu]", "metric[mu,sigma]", "metric[sigma,sigma]"]);
/// let mut out = vec![0.0; kernel.outputs() * 2];
/// kernel.eval(&[0.0, 5.0, 1.0, 2.0], &mut out)?; // Two means, then two standard deviations.
/// assert_eq!(out, [1.0, 0.25, 0.0, 0.0, 2.0, 0.5]);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernel {
    engines: Engines,
    quantities: Vec<Quantity>,
    alpha: Expr,
    method: Method,
    design: Option<crate::data::Design>,
    columns: Vec<String>,
    is_decimal: bool,
    batch: Arc<Option<Batch>>,
}

/// The formulas and what must be positive for them to stand, if all have closed forms that need no further check.
fn compile(
    Kernel {
        engines,
        quantities,
        alpha,
        is_decimal,
        ..
    }: &Kernel,
    form: Form,
) -> Result<Option<Batch>> {
    let (domain, graph) = (engines.domain(), Graph::new());
    let (names, mut positive, mut tensors) =
        (domain.names(), domain.inequalities.clone(), Vec::new());
    let wires = graph.inputs(names.len());
    let mut minors: Vec<Wire> = Vec::new();
    for group in engines.groups(quantities)? {
        let derived = group.engine.formulas(&group.parts, alpha)?;
        positive.extend(group.engine.guards(&derived));
        tensors.extend(group.parts.iter().map(|part| {
            (
                part.quantity(),
                derived.entries(&[*part]).filter(|_| derived.is_proved),
            )
        }));
        // Fisher information is never indefinite, and where it is singular a formula that needs its inverse is undefined.
        if !matches!(&group.engine.definition.source, Source::Distribution(_, functional) if functional.is_kl())
        {
            let Some(Ok(metric)) = derived
                .part(Part::METRIC)
                .map(|metric| metric.try_map(|entry| entry.clone().ok_or(())))
            else {
                return Ok(None);
            };
            let (n, metric) = (
                domain.dimension,
                graph.compile(metric.entries(), &names, &wires),
            );
            let minor = |size: usize| {
                linear::solve(
                    metric
                        .chunks(n)
                        .take(size)
                        .map(|row| row[..size].to_vec())
                        .collect(),
                    |_| Some(0.0),
                )
            };
            minors.extend((1..=n).filter_map(minor).map(|solution| solution.1));
        }
    }
    let in_order = quantities
        .iter()
        .map(|quantity| tensors.iter().find(|pair| pair.0 == *quantity)?.1.clone());
    let Some(entries) = in_order
        .collect::<Option<Vec<_>>>()
        .map(|entries| entries.concat())
    else {
        return Ok(None);
    };
    let entries = match form {
        Form::Shortest => Some(entries),
        Form::ForLargeArguments => domain
            .algebra(BUDGET, false)
            .without_leading_terms(&entries),
    };
    let Some(entries) = entries else {
        return Ok(None);
    };
    let exprs: Vec<Expr> = entries
        .iter()
        .cloned()
        .chain(positive.iter().map(Inequality::excess))
        .collect();
    let outputs = [graph.compile(&exprs, &names, &wires), minors].concat();
    let sign = |[low, high]: [f64; 2]| i8::from(low >= 0.0) - i8::from(high <= 0.0);
    let signs: Vec<i8> = domain
        .symbols
        .iter()
        .map(|symbol| sign(symbol.interval()))
        .collect();
    Ok(
        (!outputs[entries.len()..].iter().any(Field::is_zero)).then(|| {
            Batch::new(
                &graph.tape(&outputs),
                entries.len(),
                &[],
                &signs,
                *is_decimal,
            )
        }),
    )
}

impl Kernel {
    pub(crate) fn new(
        engines: &Engines,
        quantities: &[Quantity],
        alpha: Expr,
        method: Method,
    ) -> Result<Self> {
        let parameters = engines.domain().parameters();
        engines.groups(quantities)?;
        let named = |quantity: &Quantity| {
            let name = |at: crate::geometry::Indices| {
                at.iter()
                    .map(|index| &*parameters[*index])
                    .collect::<Vec<_>>()
                    .join(",")
            };
            quantity
                .shape()
                .distinct(parameters.len())
                .map(name)
                .map(|at| {
                    if at.is_empty() {
                        quantity.to_string()
                    } else {
                        format!("{quantity}[{at}]")
                    }
                })
                .collect::<Vec<_>>()
        };
        Self {
            engines: engines.clone(),
            quantities: quantities.to_vec(),
            alpha,
            method,
            design: None,
            columns: quantities.iter().flat_map(named).collect(),
            is_decimal: false,
            batch: Default::default(),
        }
        .compiled()
    }

    fn compiled(self) -> Result<Self> {
        if self.method == Method::Numeric || !self.engines.domain().covariates.is_empty() {
            return Ok(self);
        }
        Ok(Self {
            batch: self.batch_of(Form::Shortest)?,
            ..self
        })
    }

    fn batch_of(&self, form: Form) -> Result<Arc<Option<Batch>>> {
        // What stops the formulas may not stop the numbers, and each point will give its own verdict.
        let spares_numbers = |error: &Error| {
            matches!(
                error.kind(),
                ErrorKind::NotComputed | ErrorKind::DoesNotExist
            )
        };
        self.engines.batches().get(
            (
                self.quantities.clone(),
                self.alpha.clone(),
                self.is_decimal,
                form,
            ),
            || {
                compile(self, form)
                    .or_else(|error| {
                        if spares_numbers(&error) {
                            Ok(None)
                        } else {
                            Err(error)
                        }
                    })
                    .map(Arc::new)
            },
        )
    }

    /// Takes each input for the shortest decimal that rounds to it, as suits numbers read from text.
    /// That matters where a result is sensitive to the last bit, as 1/(1 − p) is at p = 0.999999999999.
    pub fn decimal(self) -> Result<Self> {
        Self {
            is_decimal: true,
            ..self
        }
        .compiled()
    }

    pub(crate) fn with_design(self, design: Option<crate::data::Design>) -> Self {
        Self { design, ..self }
    }

    /// Gives the covariates. Tensors are means over the rows.
    pub fn data(self, data: &Data) -> Result<Self> {
        let design = data.design(&self.engines.domain().covariates)?;
        Ok(self.with_design(Some(design)))
    }

    /// The number of output columns.
    pub fn outputs(&self) -> usize {
        self.columns.len()
    }

    /// Their names. They depend on index symmetry alone, and run in lexicographic order within each quantity.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether it runs compiled formulas, as opposed to working out each point by itself.
    pub fn is_compiled(&self) -> bool {
        self.batch.is_some()
    }

    fn count(&self, points: &[f64], out: &[f64]) -> Result<usize> {
        let inputs = self.engines.domain().symbols.len();
        let count = points.len() / inputs;
        if points.len() != count * inputs || out.len() != count * self.outputs() {
            let sizes = format!("{} inputs and room for {} outputs", points.len(), out.len());
            return Err(Error::input(format!(
                "each point has {inputs} inputs and {} outputs, but there are {sizes}",
                self.outputs()
            )));
        }
        Ok(count)
    }

    /// Fills `out`, one column after another, on the calling thread. `points` has a column for each parameter and then
    /// each constant. The error for a refused point carries its [index](Error::index).
    pub fn eval(&self, points: &[f64], out: &mut [f64]) -> Result<()> {
        let count = self.count(points, out)?.max(1);
        let is_streamed = out.len() > UNCACHED_DOUBLES;
        self.eval_columns(
            &points.chunks(count).collect::<Vec<_>>(),
            &mut out.chunks_mut(count).collect::<Vec<_>>(),
            0,
            is_streamed,
        )
    }

    /// As [`Kernel::eval`], on all cores.
    pub fn eval_parallel(&self, points: &[f64], out: &mut [f64]) -> Result<()> {
        let count = self.count(points, out)?.max(1);
        let is_streamed = out.len() > UNCACHED_DOUBLES;
        let share = if self.is_compiled() { 4 * LANES } else { 4 };
        let mut tasks: Vec<Vec<&mut [f64]>> = (0..count.div_ceil(share))
            .map(|_| Vec::with_capacity(self.outputs()))
            .collect();
        out.chunks_mut(count).for_each(|column| {
            tasks
                .iter_mut()
                .zip(column.chunks_mut(share))
                .for_each(|(task, chunk)| task.push(chunk))
        });
        let run = |(index, mut outputs): (usize, Vec<&mut [f64]>)| {
            let rows = index * share..count.min((index + 1) * share);
            self.eval_columns(
                &points
                    .chunks(count)
                    .map(|column| &column[rows.clone()])
                    .collect::<Vec<_>>(),
                &mut outputs,
                rows.start,
                is_streamed,
            )
        };
        parallel::try_for_each(tasks.into_iter().enumerate().collect(), run)
    }

    fn eval_columns(
        &self,
        inputs: &[&[f64]],
        outputs: &mut [&mut [f64]],
        first_index: usize,
        is_streamed: bool,
    ) -> Result<()> {
        for row in self.run_batches(inputs, outputs, is_streamed)? {
            let values = self
                .eval_carefully(inputs.iter().map(|column| column[row]).collect())
                .map_err(|error| error.at_index(first_index + row))?;
            outputs
                .iter_mut()
                .zip(values)
                .for_each(|(column, value)| column[row] = value);
        }
        Ok(())
    }

    /// As [`Kernel::eval`], but it leaves out and returns the rows that must be worked out one by one.
    pub(crate) fn eval_compiled(&self, points: &[f64], out: &mut [f64]) -> Result<Vec<usize>> {
        let count = self.count(points, out)?.max(1);
        self.run_batches(
            &points.chunks(count).collect::<Vec<_>>(),
            &mut out.chunks_mut(count).collect::<Vec<_>>(),
            false,
        )
    }

    /// Runs the compiled formulas, and returns the rows that they could not settle.
    fn run_batches(
        &self,
        inputs: &[&[f64]],
        outputs: &mut [&mut [f64]],
        is_streamed: bool,
    ) -> Result<Vec<usize>> {
        let (count, symbols) = (
            inputs.first().map_or(0, |column| column.len()),
            &self.engines.domain().symbols,
        );
        let whole: Vec<&[f64]> = inputs
            .iter()
            .zip(symbols)
            .filter(|pair| pair.1.is_integer)
            .map(|pair| *pair.0)
            .collect();
        let mut fast = self
            .batch
            .as_ref()
            .as_ref()
            .filter(|_| count > 0)
            .map(|batch| (batch, batch.registers(count)));
        if let Some((batch, registers)) = &mut fast {
            registers.is_streamed = is_streamed;
            batch.fill_uniform(registers, outputs);
        }
        let lanes = fast
            .as_ref()
            .map_or(LANES, |(_, registers)| registers.lanes);
        let mut doubtful = Vec::new();
        for rows in (0..count)
            .step_by(lanes)
            .map(|start| start..count.min(start + lanes))
        {
            let are_whole = |rows: Range<usize>| {
                whole.iter().all(|column| {
                    column[rows.clone()]
                        .iter()
                        .all(|value| value.fract() == 0.0)
                })
            };
            doubtful.extend(match &mut fast {
                Some((batch, registers)) if are_whole(rows.clone()) => {
                    let flagged = batch.run(registers, inputs, outputs, rows);
                    self.retry(flagged, inputs, outputs)?
                }
                _ => rows.collect(),
            });
        }
        Ok(doubtful)
    }

    /// Runs these rows in the form for large arguments, and returns those that are still in doubt.
    fn retry(
        &self,
        rows: Vec<usize>,
        inputs: &[&[f64]],
        outputs: &mut [&mut [f64]],
    ) -> Result<Vec<usize>> {
        let batch = if rows.is_empty() {
            Arc::default()
        } else {
            self.batch_of(Form::ForLargeArguments)?
        };
        let Some(batch) = &*batch else {
            return Ok(rows);
        };
        let (mut registers, mut doubtful) = (batch.registers(rows.len()), Vec::new());
        for rows in rows.chunks(registers.lanes) {
            let points: Vec<f64> = inputs
                .iter()
                .flat_map(|column| rows.iter().map(|row| column[*row]))
                .collect();
            let mut values = vec![0.0; outputs.len() * rows.len()];
            let mut columns: Vec<&mut [f64]> = values.chunks_mut(rows.len()).collect();
            batch.fill_uniform(&registers, &mut columns);
            let flagged = batch.run(
                &mut registers,
                &points.chunks(rows.len()).collect::<Vec<_>>(),
                &mut columns,
                0..rows.len(),
            );
            doubtful.extend(flagged.into_iter().map(|lane| rows[lane]));
            for (output, column) in outputs.iter_mut().zip(columns) {
                rows.iter()
                    .zip(column)
                    .for_each(|(row, value)| output[*row] = *value);
            }
        }
        Ok(doubtful)
    }

    fn eval_carefully(&self, point: Vec<f64>) -> Result<Vec<f64>> {
        let point = if self.is_decimal {
            Point::decimal(point)
        } else {
            Point::new(point)
        };
        let request = Request {
            alpha: self.alpha.clone(),
            method: self.method,
            design: self.design.clone(),
            ..Request::new(&self.engines, point)?
        };
        let (n, tensors) = (
            self.engines.domain().dimension,
            request.values(&self.quantities, false)?.tensors,
        );
        Ok(self
            .quantities
            .iter()
            .zip(&tensors)
            .flat_map(|(quantity, tensor)| quantity.shape().distinct(n).map(|at| *tensor.get(&at)))
            .collect())
    }
}

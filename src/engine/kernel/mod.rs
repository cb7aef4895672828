//! Many points at once.
//!
//! A [`Kernel`] has its formulas [compiled](compile) to a batch, which runs on blocks of points in double precision and
//! flags those at which it may have lost digits. They are run again in [`stable`] forms. Any that are
//! still in doubt are worked out one by one, as a [`Request`] would.
//!
//! Formulas in [`integrals`] take longer to derive than a few points do, so only a call with many asks for them.

mod compile;
mod integrals;
mod stable;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use self::compile::Specification;
pub(super) use self::integrals::Integrals;
pub(super) use self::stable::StableForms;
use super::{Engines, Method, Request};
use crate::budget::{self, Stage, Task};
use crate::data::{Data, Design};
use crate::definition::{Domain, Point};
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::geometry::Quantity;
use crate::parallel;
use crate::tape::batch::{Columns, Stores};
use crate::tape::{Batch, LANES, UNCACHED_DOUBLES};

/// How many points a thread takes at a time: enough to pay for its workspace, and few enough to share out evenly.
const COMPILED_SHARE: usize = 4 * LANES;
/// The same, where each point is worked out by itself.
const UNCOMPILED_SHARE: usize = 4;
/// Where any point may need its own integrals, there are at least this many shares.
const LEAST_SHARES: usize = 64;
/// So many points take about as long by the numeric route as it takes to derive and verify formulas in integrals.
const WORTH_INTEGRALS: usize = 64;

/// Evaluates quantities at many points, with the same promise of accuracy as at one.
///
/// Formulas are compiled to one tape and run on blocks of points. A point at which they may lose digits is redone in
/// higher precision, or by the numeric route. Under a [`Budget`](crate::Budget), a long evaluation reports its progress
/// and can be cancelled.
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// let kernel = Model::from_catalogue("normal")?.kernel(&[Quantity::Metric])?;
/// assert!(kernel.is_compiled());
/// assert_eq!(kernel.inputs(), ["mu", "sigma"]);
/// assert_eq!(kernel.columns(), ["metric[mu,mu]", "metric[mu,sigma]", "metric[sigma,sigma]"]);
///
/// let mut out = vec![0.0; kernel.outputs() * 2];
/// kernel.eval(&[0.0, 5.0, 1.0, 2.0], &mut out)?; // Two means, then two standard deviations.
/// assert_eq!(out, [1.0, 0.25, 0.0, 0.0, 2.0, 0.5]);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernel {
    specification: Specification,
    method: Method,
    design: Option<Design>,
    columns: Vec<String>,
    /// The formulas in their shortest spelling, if they could be compiled.
    batch: Option<Arc<Batch>>,
    /// Otherwise the formulas in integrals and sums, once a call has been worth them.
    integrals: Option<Arc<Integrals>>,
}

/// Some consecutive points, and the room for their results. Each is a list of columns.
struct Share<'a> {
    /// The index of the first, among all that the caller gave.
    first_index: usize,
    inputs: Vec<&'a [f64]>,
    outputs: Vec<&'a mut [f64]>,
    stores: Stores,
}

impl<'a> Share<'a> {
    /// All the `count` points of a call.
    fn whole(count: usize, points: &'a [f64], out: &'a mut [f64], stores: Stores) -> Self {
        Self {
            first_index: 0,
            inputs: points.chunks(count.max(1)).collect(),
            outputs: out.chunks_mut(count.max(1)).collect(),
            stores,
        }
    }

    fn len(&self) -> usize {
        self.inputs.first().map_or(0, |column| column.len())
    }

    /// In shares of `size` points.
    fn split(self, size: usize) -> Vec<Self> {
        let share = |rows: Range<usize>| Self {
            first_index: self.first_index + rows.start,
            inputs: self
                .inputs
                .iter()
                .map(|column| &column[rows.clone()])
                .collect(),
            outputs: Vec::with_capacity(self.outputs.len()),
            stores: self.stores,
        };
        let mut shares: Vec<Self> = blocks(self.len(), size).map(share).collect();

        for column in self.outputs {
            for (share, piece) in shares.iter_mut().zip(column.chunks_mut(size)) {
                share.outputs.push(piece);
            }
        }
        shares
    }
}

impl Kernel {
    pub(crate) fn new(
        engines: &Engines,
        quantities: &[Quantity],
        alpha: Expr,
        method: Method,
    ) -> Result<Self> {
        // Refuses an empty list, and quantities that the model does not have.
        engines.groups(quantities)?;
        let parameters = engines.domain().parameters();

        let kernel = Self {
            specification: Specification {
                engines: engines.clone(),
                quantities: quantities.to_vec(),
                alpha,
                columns: Columns::Exact,
            },
            method,
            design: None,
            columns: quantities
                .iter()
                .flat_map(|quantity| column_names(*quantity, &parameters))
                .collect(),
            batch: None,
            integrals: None,
        };
        kernel.compiled()
    }

    /// With its batch, unless the method is numeric or the model has covariates. Then each point goes by itself.
    fn compiled(mut self) -> Result<Self> {
        if self.may_use_formulas() {
            self.batch = self.specification.batch()?;
        }
        Ok(self)
    }

    fn may_use_formulas(&self) -> bool {
        self.method != Method::Numeric && self.domain().covariates.is_empty()
    }

    /// Itself, with its formulas in integrals if it has no closed ones and `count` points are worth those.
    pub(crate) fn suited_to(&self, count: usize) -> Result<Cow<'_, Self>> {
        // A count has no location or scale to share a shape over, and the numeric route sums faster than the rule.
        let distribution = self
            .specification
            .engines
            .engine()
            .definition
            .distribution();
        let is_discrete =
            distribution.is_some_and(|own| own.variables.iter().all(|own| own.is_discrete));
        let is_worth = match self.method {
            Method::Symbolic => count > 0,
            _ => count >= WORTH_INTEGRALS && !is_discrete,
        };
        if self.has_formulas() || !self.may_use_formulas() || !is_worth {
            return Ok(Cow::Borrowed(self));
        }
        Ok(Cow::Owned(Self {
            integrals: self.specification.integrals()?,
            ..self.clone()
        }))
    }

    pub(crate) fn has_formulas(&self) -> bool {
        self.batch.is_some() || self.integrals.is_some()
    }

    fn domain(&self) -> &Domain {
        self.specification.engines.domain()
    }

    /// Takes each input for the shortest decimal that rounds to it, as suits numbers read from text.
    /// That matters where a result is sensitive to the last bit, as 1/(1 − p) is at p = 0.999999999999.
    ///
    /// ```
    /// use divgeo::{Model, Quantity};
    ///
    /// let kernel = Model::from_catalogue("bernoulli")?.kernel(&[Quantity::Metric])?.decimal()?;
    /// let mut out = [0.0];
    /// kernel.eval(&[0.999999999999], &mut out)?;
    /// assert!((out[0] / 1e12 - 1.0).abs() < 1e-9);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It compiles the formulas again, and so fails as [`Model::kernel`](crate::Model::kernel) does.
    pub fn decimal(mut self) -> Result<Self> {
        self.specification.columns = Columns::Rounded;
        self.compiled()
    }

    pub(crate) fn with_design(self, design: Option<Design>) -> Self {
        Self { design, ..self }
    }

    /// Gives the covariates. Tensors are means over the rows.
    ///
    /// ```
    /// use divgeo::{Data, Model, Quantity};
    ///
    /// let model = Model::from_density("exp(-(y - b*x)^2/2)/sqrt(2*pi)")
    ///     .parameters(["b"])
    ///     .support("y in (-inf, inf)")
    ///     .covariates(["x"])
    ///     .build()?;
    /// let data = Data::new([("x", vec![1.0, 3.0])])?;
    ///
    /// let mut out = [0.0];
    /// model.kernel(&[Quantity::Metric])?.data(&data)?.eval(&[0.5], &mut out)?;
    /// assert!((out[0] - 5.0).abs() < 1e-9); // The mean of x².
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if `data` has no usable column for one of the model's covariates.
    pub fn data(self, data: &Data) -> Result<Self> {
        let design = data.design(&self.domain().covariates)?;
        Ok(self.with_design(Some(design)))
    }

    /// The names of the input columns: the parameters, and then the constants.
    pub fn inputs(&self) -> Vec<String> {
        self.domain()
            .symbols
            .iter()
            .map(|symbol| symbol.name.to_string())
            .collect()
    }

    /// The number of output columns.
    pub fn outputs(&self) -> usize {
        self.columns.len()
    }

    /// Their names. They depend on index symmetry alone, and run in lexicographic order within each quantity.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether it runs compiled closed forms. If not, a call with many points uses formulas in integrals
    /// where there are any, and finds those once for each distinct shape. Otherwise each point is worked out by itself.
    pub fn is_compiled(&self) -> bool {
        self.batch.is_some()
    }

    /// Fills `out`, one column after another, on the calling thread. `points` has a column for each of the
    /// [inputs](Kernel::inputs).
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the two lengths do not fit one number of points. Otherwise the refusal of
    /// the first point that [`Model::at`](crate::Model::at) would refuse, with its [index](Error::index). After an error,
    /// nothing in `out` is to be relied on.
    pub fn eval(&self, points: &[f64], out: &mut [f64]) -> Result<()> {
        let count = self.count(points, out)?;
        let kernel = self.suited_to(count)?;
        let task = self.task(count);
        kernel.eval_share(
            Share::whole(count, points, out, stores_for(out.len())),
            task.as_ref(),
        )
    }

    /// As [`Kernel::eval`], on all cores. The results are the same.
    ///
    /// ```
    /// use divgeo::{Model, Quantity};
    ///
    /// let kernel = Model::from_catalogue("poisson")?.kernel(&[Quantity::Metric])?;
    /// let mut rates = vec![4.0; 20_000];
    /// let mut out = vec![0.0; rates.len()];
    /// kernel.eval_parallel(&rates, &mut out)?;
    /// assert!(out.iter().all(|information| *information == 0.25));
    ///
    /// rates[12_345] = -1.0;
    /// assert_eq!(kernel.eval_parallel(&rates, &mut out).unwrap_err().index(), Some(12_345));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Kernel::eval`].
    pub fn eval_parallel(&self, points: &[f64], out: &mut [f64]) -> Result<()> {
        let count = self.count(points, out)?;
        let kernel = self.suited_to(count)?;
        let task = self.task(count);

        let size = if self.is_compiled() {
            COMPILED_SHARE
        } else if kernel.has_formulas() {
            (count / LEAST_SHARES).clamp(UNCOMPILED_SHARE, COMPILED_SHARE)
        } else {
            UNCOMPILED_SHARE
        };
        let shares = Share::whole(count, points, out, stores_for(out.len())).split(size);
        parallel::try_for_each(shares, |share| {
            budget::check()?;
            kernel.eval_share(share, task.as_ref())
        })
    }

    /// As [`Kernel::eval`], but it leaves out and returns the rows that must be worked out one by one.
    pub(crate) fn eval_compiled(&self, points: &[f64], out: &mut [f64]) -> Result<Vec<usize>> {
        let count = self.count(points, out)?;
        self.run_blocks(&mut Share::whole(count, points, out, Stores::Cached), None)
    }

    /// The number of points, if the two lengths agree on it.
    fn count(&self, points: &[f64], out: &[f64]) -> Result<usize> {
        let inputs = self.domain().symbols.len();
        let outputs = self.outputs();
        let count = points.len() / inputs;

        if points.len() != count * inputs || count.checked_mul(outputs) != Some(out.len()) {
            return Err(Error::input(format!(
                "each point has {inputs} inputs and {outputs} outputs, but there are {} inputs and room for {} outputs",
                points.len(),
                out.len()
            )));
        }
        Ok(count)
    }

    /// What reports the progress over `count` points. One compiled block is too quick to be worth it.
    fn task(&self, count: usize) -> Option<Task> {
        if self.is_compiled() && count <= LANES {
            return None;
        }
        Some(Task::begin(Stage::Evaluating, count as u64))
    }

    /// Fills the outputs of `share`: by the compiled formulas, and then one by one at the rows that they leave in
    /// doubt.
    fn eval_share(&self, mut share: Share<'_>, task: Option<&Task>) -> Result<()> {
        for row in self.run_blocks(&mut share, task)? {
            budget::check()?;
            let point = share.inputs.iter().map(|column| column[row]).collect();
            let values = self
                .eval_point(point)
                .map_err(|error| error.at_index(share.first_index + row))?;

            for (column, value) in share.outputs.iter_mut().zip(values) {
                column[row] = value;
            }
            report(task, 1);
        }
        Ok(())
    }

    /// Runs the compiled formulas, and returns the rows that they could not settle.
    fn run_blocks(&self, share: &mut Share<'_>, task: Option<&Task>) -> Result<Vec<usize>> {
        let count = share.len();
        let batch = match (&self.batch, &self.integrals) {
            (Some(batch), _) if count > 0 => batch,
            (_, Some(integrals)) if count > 0 => {
                return integrals.run(&self.specification, share, task);
            }
            _ => return Ok((0..count).collect()),
        };
        let mut workspace = batch.workspace(count, share.stores);
        batch.fill_uniform(&workspace, &mut share.outputs);

        let mut doubtful = Vec::new();
        for rows in blocks(count, workspace.lanes) {
            if rows.start > 0 {
                budget::check()?;
            }
            if !has_whole_integers(self.domain(), &share.inputs, rows.clone()) {
                doubtful.extend(rows);
                continue;
            }

            let mut flagged = batch.run(
                &mut workspace,
                &share.inputs,
                &mut share.outputs,
                rows.clone(),
            );
            if !flagged.is_empty() {
                flagged = self.retry(flagged, share)?;
            }
            report(task, rows.len() - flagged.len());
            doubtful.extend(flagged);
        }
        Ok(doubtful)
    }

    /// Runs these `rows` in stable forms, and returns those that are still in doubt.
    fn retry(&self, mut rows: Vec<usize>, share: &mut Share<'_>) -> Result<Vec<usize>> {
        // The forms take a search, which a point that is simply out of range is not worth.
        let point = |row: &usize| {
            Point::new(
                share
                    .inputs
                    .iter()
                    .map(|column| column[*row])
                    .collect::<Vec<_>>(),
            )
        };
        if !rows
            .iter()
            .any(|row| self.domain().is_interior(&point(row)))
        {
            return Ok(rows);
        }

        let forms = self.specification.stable_forms()?;
        let mut runner = forms.runner(self.specification.columns);

        rows.retain(|row| {
            let point = share.inputs.iter().map(|column| column[*row]);
            let Some(values) = runner.run(point, &[]) else {
                return true;
            };
            for (column, value) in share.outputs.iter_mut().zip(values) {
                column[*row] = value;
            }
            false
        });
        Ok(rows)
    }

    /// The columns at one point, by any route and in any precision.
    fn eval_point(&self, values: Vec<f64>) -> Result<Vec<f64>> {
        let Specification {
            engines,
            quantities,
            alpha,
            ..
        } = &self.specification;
        let point = self.specification.point(values);
        let request = Request {
            alpha: alpha.clone(),
            // Integrals are only numbers to a formula, so where they fail it the numeric route is all that is left.
            method: match self.integrals {
                Some(_) => Method::Auto,
                None => self.method,
            },
            design: self.design.clone(),
            ..Request::new(engines, point)?
        };

        let mut row = Vec::with_capacity(self.outputs());
        for (quantity, tensor) in quantities.iter().zip(request.tensors(quantities)?) {
            let distinct = quantity.shape().distinct(self.domain().dimension);
            row.extend(distinct.map(|at| *tensor.get(&at)));
        }
        Ok(row)
    }
}

/// Whether each input that must be an integer is one in these `rows`. A batch does not test that.
fn has_whole_integers(domain: &Domain, inputs: &[&[f64]], rows: Range<usize>) -> bool {
    let is_whole = |value: &f64| value.fract() == 0.0;
    let mut columns = domain.symbols.iter().zip(inputs);
    columns.all(|(symbol, column)| !symbol.is_integer || column[rows.clone()].iter().all(is_whole))
}

/// The rows up to `count`, in runs of `size`.
fn blocks(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count)
        .step_by(size)
        .map(move |start| start..count.min(start + size))
}

/// How to write so many `outputs`, in doubles. Those that would not fit in the processor's cache bypass it.
fn stores_for(outputs: usize) -> Stores {
    if outputs > UNCACHED_DOUBLES {
        Stores::Streamed
    } else {
        Stores::Cached
    }
}

fn report(task: Option<&Task>, points: usize) {
    if let Some(task) = task {
        task.advance(points as u64);
    }
}

/// A name such as `metric[mu,sigma]` for each distinct entry.
fn column_names(quantity: Quantity, parameters: &[Name]) -> Vec<String> {
    let shape = quantity.shape();
    if shape.order() == 0 {
        return vec![quantity.to_string()];
    }

    let name = |indices: &[usize]| {
        let names: Vec<&str> = indices.iter().map(|index| &*parameters[*index]).collect();
        format!("{quantity}[{}]", names.join(","))
    };
    shape
        .distinct(parameters.len())
        .map(|indices| name(&indices))
        .collect()
}

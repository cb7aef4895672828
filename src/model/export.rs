//! A model's formulas as source code.

use super::formulas::Formulas;
use crate::data::{Data, Design};
use crate::error::Result;
use crate::export::code::Language;
use crate::export::export;
use crate::export::functions::Function;

impl Formulas {
    /// Source code with one function for each of `functions`. Each takes the parameters, then the constants and any
    /// covariates, and then α if that is a name. The log density and the score take the variables first.
    ///
    /// The covariates are those of one row. But a function that inverts the metric, where one row's is singular, takes
    /// each covariate last, as a vector, and is that of the whole design.
    ///
    /// ```
    /// use divgeo::{Function, Language, Model, Quantity};
    ///
    /// let formulas = Model::from_catalogue("normal")?.formulas();
    /// let code = formulas.export(Language::Python, &[Quantity::Metric.into(), Function::Score])?;
    /// assert!(code.contains("def metric(mu, sigma):"));
    /// assert!(code.contains("def score(x, mu, sigma):"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if `functions` is empty or α cannot be read.
    /// [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if a function needs a distribution and the model has none.
    /// Otherwise it fails as [`Formulas::get`] does, if any entry has no formula.
    pub fn export(&self, language: Language, functions: &[Function]) -> Result<String> {
        self.export_design(None, language, functions)
    }

    /// As [`Formulas::export`], for the covariates in `data`, which the code then holds. Each quantity is that of the
    /// whole design, as [`At::data`](crate::At::data) gives it. The log density and the score still take one row.
    ///
    /// ```
    /// use divgeo::{Data, Function, Language, Model};
    ///
    /// let model = Model::from_toml(
    ///     r#"parameters = ["a", "b"]
    ///     covariates = ["dose"]
    ///     support = "y in 0..1"
    ///     density = "exp(y*(a + b*dose))/(1 + exp(a + b*dose))""#,
    /// )?;
    /// let data = Data::new([("dose", vec![0.5, 1.0, 2.0])])?;
    /// let code = model.formulas().export_with_data(&data, Language::Python, &[Function::LogJeffreys])?;
    /// assert!(code.contains("def log_jeffreys(a, b):"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Formulas::export`]. Also [`Input`](crate::ErrorKind::Input) if a covariate has no column,
    /// [`Limit`](crate::ErrorKind::Limit) if the design is too large to store, and
    /// [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if a function inverts a metric that the design leaves singular.
    pub fn export_with_data(
        &self,
        data: &Data,
        language: Language,
        functions: &[Function],
    ) -> Result<String> {
        let design = data.design(&self.model.domain().covariates)?;
        self.export_design(Some(&design), language, functions)
    }

    fn export_design(
        &self,
        design: Option<&Design>,
        language: Language,
        functions: &[Function],
    ) -> Result<String> {
        let alpha = self.read_alpha()?;
        export(
            self.model.engines(),
            self.model.file(),
            &alpha,
            design,
            language,
            functions,
        )
    }
}

//! A model's formulas as source code.

use super::formulas::Formulas;
use crate::error::Result;
use crate::export::code::Language;
use crate::export::export;
use crate::export::functions::Function;

impl Formulas {
    /// Source code with one function for each of `functions`. Each takes the parameters, then the constants and any
    /// covariates, and then α if that is a name. The log density and the score take the variables first.
    ///
    /// A comment at its head gives the conditions, and the ranges on which its rounding errors were measured.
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
        let alpha = self.read_alpha()?;
        export(
            self.model.engines(),
            self.model.file(),
            &alpha,
            None,
            language,
            functions,
        )
    }
}

//! The models and functions whose code is run.

use std::path::Path;

use divgeo::{Data, Expr, Function, Model, Quantity};

/// Neither connection drops out at this α.
pub const ALPHA: f64 = 0.5;

/// The typed models, which between them call every special function and have every kind of source.
const TYPED_FOLDER: &str = "tests/export/models";

pub const FUNCTIONS: [Function; 18] = [
    Function::Quantity(Quantity::Metric),
    Function::Quantity(Quantity::InverseMetric),
    Function::Quantity(Quantity::Gamma),
    Function::Quantity(Quantity::GammaDual),
    Function::Quantity(Quantity::Cubic),
    Function::Quantity(Quantity::GammaAlpha),
    Function::Quantity(Quantity::Christoffel),
    Function::Quantity(Quantity::Riemann),
    Function::Quantity(Quantity::Ricci),
    Function::Quantity(Quantity::ScalarCurvature),
    Function::Quantity(Quantity::Volume),
    Function::Quantity(Quantity::Entropy),
    Function::Quantity(Quantity::Bias),
    Function::LogDensity,
    Function::Score,
    Function::MetricDerivatives,
    Function::LogJeffreys,
    Function::LogJeffreysGradient,
];

/// The quantity that `function` is or is made from. Those that take the variables have none.
pub fn basis(function: Function) -> Option<Quantity> {
    match function {
        Function::Quantity(quantity) => Some(quantity),
        Function::MetricDerivatives => Some(Quantity::Metric),
        Function::LogJeffreys | Function::LogJeffreysGradient => Some(Quantity::Volume),
        _ => None,
    }
}

/// The function whose gradient in the parameters is `function`.
pub fn antiderivative(function: Function) -> Option<Function> {
    match function {
        Function::Score => Some(Function::LogDensity),
        Function::MetricDerivatives => Some(Quantity::Metric.into()),
        Function::LogJeffreysGradient => Some(Function::LogJeffreys),
        _ => None,
    }
}

/// For each index of `function`, 1 if it is lower and −1 if it is upper.
pub fn variances(function: Function) -> &'static [f64] {
    use Quantity::{Bias, Christoffel, Entropy, InverseMetric, Metric, Ricci, Riemann};
    use Quantity::{ScalarCurvature, Volume};

    match function {
        Function::Quantity(ScalarCurvature | Volume | Entropy) => &[],
        Function::LogDensity | Function::LogJeffreys => &[],
        Function::Score | Function::LogJeffreysGradient => &[1.0],
        Function::Quantity(Bias) => &[-1.0],
        Function::Quantity(Metric | Ricci) => &[1.0; 2],
        Function::Quantity(InverseMetric) => &[-1.0; 2],
        Function::Quantity(Christoffel) => &[1.0, 1.0, -1.0],
        Function::Quantity(Riemann) => &[1.0; 4],
        _ => &[1.0; 3],
    }
}

/// The values of a model's one covariate. Each must be its own shortest decimal.
#[derive(Clone, Debug)]
pub struct Design {
    pub covariate: &'static str,
    pub rows: Vec<f64>,
}

impl Design {
    pub fn data(&self) -> Data {
        Data::new([(self.covariate, self.rows.clone())]).unwrap()
    }

    /// The mean of `formula` over the rows.
    pub fn mean(&self, formula: &Expr) -> Expr {
        let at = |row: &f64| {
            formula.substitute(|name| (name == self.covariate).then(|| Expr::from(*row)))
        };
        Expr::sum(self.rows.iter().map(at)) / self.rows.len()
    }
}

#[derive(Clone, Debug)]
pub struct Subject {
    /// As `gamma`, or `gamma.unconstrained`.
    pub name: String,
    /// What names it on the command line.
    pub arguments: String,
    pub model: Model,
    /// The rows of its covariates, which the code is to hold.
    pub design: Option<Design>,
}

impl Subject {
    pub fn named(name: &str) -> Self {
        let mut all = subjects(None).into_iter();
        all.find(|subject| subject.name == name).unwrap()
    }

    fn unconstrained(&self) -> Option<Self> {
        let model = self.model.to_builder().unconstrained().build().ok()?;
        (model.parameters() != self.model.parameters()).then(|| Self {
            name: format!("{}.unconstrained", self.name),
            arguments: format!("{} --unconstrained", self.arguments),
            model,
            design: None,
        })
    }
}

/// The catalogue and the typed models, or else those in `folder`. Each is followed by its unconstrained version.
pub fn subjects(folder: Option<&Path>) -> Vec<Subject> {
    let plain = match folder {
        Some(folder) => in_folder(folder),
        None => [
            catalogue(),
            in_folder(Path::new(TYPED_FOLDER)),
            regressions(),
        ]
        .concat(),
    };

    let mut all = Vec::new();
    for subject in plain {
        let unconstrained = subject.unconstrained();
        all.push(subject);
        all.extend(unconstrained);
    }
    all
}

fn catalogue() -> Vec<Subject> {
    let subject = |name: &str| Subject {
        name: name.into(),
        arguments: name.into(),
        model: Model::from_catalogue(name).unwrap(),
        design: None,
    };
    Model::catalogue().into_iter().map(subject).collect()
}

/// Models with a covariate, whose rows the code holds.
fn regressions() -> Vec<Subject> {
    let subject = |(name, support, density): (&str, &str, &str)| {
        let model = Model::from_density(density)
            .parameters(["a", "b"])
            .covariates(["t"]);
        Subject {
            name: name.into(),
            arguments: format!("({name})"),
            model: model.support(support).build().unwrap(),
            design: Some(Design {
                covariate: "t",
                rows: vec![-1.25, 0.0, 0.5, 0.5, 2.0],
            }),
        }
    };
    let models = [
        (
            "logistic_regression",
            "y in 0..1",
            "exp(y*(a + b*t))/(1 + exp(a + b*t))",
        ),
        (
            "poisson_regression",
            "y in 0..inf",
            "poisson_pdf(y, exp(a + b*t))",
        ),
    ];
    models.map(subject).into()
}

fn in_folder(folder: &Path) -> Vec<Subject> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();

    let mut subjects = Vec::new();
    for path in paths {
        match Model::from_toml(&std::fs::read_to_string(&path).unwrap()) {
            Ok(model) if model.covariates().is_empty() => subjects.push(Subject {
                name: path.file_stem().unwrap().to_string_lossy().into(),
                arguments: path.display().to_string(),
                model,
                design: None,
            }),
            _ => assert!(!path.starts_with(TYPED_FOLDER), "{path:?} is not read"),
        }
    }
    subjects
}

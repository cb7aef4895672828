//! A model, a question and its answer. The model is then disguised, by changes that leave the answer known.

use std::f64::consts::PI;
use std::fmt;

use proptest::prelude::*;
use proptest::sample::subsequence;

use crate::draw::{Draw, short};
use crate::mixture::{Mixture, Support};

/// Names that the catalogue's families and the library's own formulas use too.
const NAMES: &[&str] = &[
    "a", "b", "c", "x", "k", "t", "u", "e", "i", "n", "s", "mu", "sigma", "lambda", "alpha", "P",
    "Q", "t0", "log_p",
];
/// A divergence is a difference of logarithms of up to ten, so the expected one is no better than this.
const DIVERGENCE_ROUNDING: f64 = 1e-13;
/// What a projection promises of a small divergence.
const PROJECTION_FLOOR: f64 = 1e-12;

pub enum Question {
    Metric,
    /// g, Γ and T.
    Tensors,
    Divergence {
        to: f64,
    },
    /// The divergence of the i-projection onto a constraint.
    Projection {
        mean: String,
    },
}

/// An error is measured against the value, or against `unit` if that is larger.
pub struct Expected {
    pub value: f64,
    pub unit: f64,
}

pub struct Case {
    family: &'static str,
    pub file: String,
    pub point: Vec<f64>,
    pub question: Question,
    pub expected: Vec<Expected>,
}

/// The original variable in terms of the model's own, `$y`.
#[derive(Clone, Copy)]
struct VariableChange {
    x: &'static str,
    jacobian: &'static str,
    range: &'static str,
}

impl VariableChange {
    fn new(draw: &mut Draw, support: Support) -> Self {
        let changes: &[[&str; 3]] = match support {
            Support::Line => &[
                ["$y", "1", "(-inf, inf)"],
                ["(7 - 3*$y)", "3", "(-inf, inf)"],
                ["sinh($y)", "cosh($y)", "(-inf, inf)"],
                ["($y^3 + $y)", "(3*$y^2 + 1)", "(-inf, inf)"],
                ["log($y)", "(1/$y)", "(0, inf)"],
                ["($y - 1/$y)", "(1 + 1/$y^2)", "(0, inf)"],
                ["log($y/(1 - $y))", "(1/($y*(1 - $y)))", "(0, 1)"],
            ],
            Support::HalfLine => &[
                ["$y", "1", "(0, inf)"],
                ["exp($y)", "exp($y)", "(-inf, inf)"],
                ["($y^2)", "2*$y", "(0, inf)"],
                ["(1/$y)", "(1/$y^2)", "(0, inf)"],
                ["($y/(1 - $y))", "(1/(1 - $y)^2)", "(0, 1)"],
            ],
            Support::Counts => &[["$y", "1", "0..inf"], ["($y - 3)", "1", "3..inf"]],
        };
        // A third of the models keep their variable.
        let choices = if draw.from(0..3) == 0 {
            &changes[..1]
        } else {
            changes
        };
        let [x, jacobian, range] = draw.pick(choices);
        Self { x, jacobian, range }
    }

    /// The keys of a model file for a density in `$x`.
    fn keys(self, density: &str) -> String {
        format!(
            "support = '$y in {}'\ndensity = '{}*{}'",
            self.range,
            density.replace("$x", self.x),
            self.jacobian
        )
    }
}

/// An increasing function of a positive parameter `$p`.
#[derive(Clone, Copy)]
struct ParameterChange {
    text: &'static str,
    /// Its value and first two derivatives.
    jet: fn(f64) -> [f64; 3],
}

const PARAMETER_CHANGES: [ParameterChange; 4] = [
    ParameterChange {
        text: "$p",
        jet: |p| [p, 1.0, 0.0],
    },
    ParameterChange {
        text: "log($p)",
        jet: |p| [p.ln(), 1.0 / p, -1.0 / (p * p)],
    },
    ParameterChange {
        text: "sinh($p)",
        jet: |p| [p.sinh(), p.cosh(), p.sinh()],
    },
    ParameterChange {
        text: "($p^3 + $p)",
        jet: |p| [p.powi(3) + p, 3.0 * p * p + 1.0, 6.0 * p],
    },
];

impl Case {
    pub fn new(seed: u64) -> Self {
        let mut draw = Draw::new(seed);
        let mut case = if draw.from(0..5) == 0 {
            Self::location_and_scale(&mut draw)
        } else {
            Self::tilt(&mut draw)
        };

        let names = draw.from(subsequence(NAMES, 3).prop_shuffle());
        for (slot, name) in ["$y", "$p", "$q"].into_iter().zip(names) {
            case.file = case.file.replace(slot, name);
            if let Question::Projection { mean } = &mut case.question {
                *mean = mean.replace(slot, name);
            }
        }
        case
    }

    /// The exponential family through a mixture. In its natural parameter, g and T are cumulants and Γ is 0.
    fn tilt(draw: &mut Draw) -> Self {
        let mixture = Mixture::new(draw);
        let variable = VariableChange::new(draw, mixture.support);
        let parameter = draw.pick(&PARAMETER_CHANGES);
        let rate = draw.sign() * short(1.0 / mixture.reach);
        let density = format!("exp({rate}*{}*$x)*({})", parameter.text, mixture.density);

        let from = draw.uniform(0.2..1.0);
        let to = draw.uniform(1.2..1.8);
        let [t, slope, bend] = (parameter.jet)(from).map(|value| rate * value);
        let step = rate * (parameter.jet)(to)[0] - t;
        let here = mixture.tilted(t);
        let there = mixture.tilted(t + step);
        let rise = there.log_mass - here.log_mass;

        let (question, expected) = match draw.from(0..4) {
            0 => {
                let divergence = Expected::within(rise - step * here.mean, DIVERGENCE_ROUNDING);
                (Question::Divergence { to }, vec![divergence])
            }
            1 => {
                let divergence = Expected::within(step * there.mean - rise, PROJECTION_FLOOR);
                (
                    Question::Projection {
                        mean: format!("{} = {}", variable.x, there.mean),
                    },
                    vec![divergence],
                )
            }
            _ => {
                let metric = here.variance * slope * slope;
                let expected = vec![
                    Expected {
                        value: metric,
                        unit: metric,
                    },
                    Expected {
                        value: here.variance * slope * bend,
                        unit: metric.powf(1.5),
                    },
                    Expected {
                        value: here.third * slope.powi(3),
                        unit: metric.powf(1.5),
                    },
                ];
                (Question::Tensors, expected)
            }
        };
        let file = format!(
            "parameters = ['$p > 0']\nnormalize = true\n{}",
            variable.keys(&density)
        );
        Self {
            family: mixture.label,
            file,
            point: vec![from],
            question,
            expected,
        }
    }

    /// A normalised family far from the origin, in coordinates that mix its location and scale. g is a tensor.
    fn location_and_scale(draw: &mut Draw) -> Self {
        let shape = Shape::new(draw);
        let variable = VariableChange::new(draw, Support::Line);
        let parameter = draw.pick(&PARAMETER_CHANGES);
        let centre = draw.sign() * draw.magnitude(0.1..100.0);
        let width = draw.magnitude(1e-2..10.0);
        let shear = draw.uniform(-2.0..2.0);
        let location = format!("({centre} + {width}*({} + {shear}*$q^2))", parameter.text);
        let scale = format!("({width}*exp($q))");
        let density = format!(
            "({})",
            shape.density.replace("$m", &location).replace("$s", &scale)
        );

        // The derivatives of the location and the scale in each coordinate, over the scale.
        let p = draw.uniform(0.2..1.8);
        let q = draw.uniform(-1.0..1.0);
        let slopes = [
            [(parameter.jet)(p)[1] / q.exp(), 0.0],
            [2.0 * shear * q / q.exp(), 1.0],
        ];
        let metric = |i: usize, j: usize| {
            let [along, mixed, across] = shape.metric;
            let [u, v] = [slopes[i], slopes[j]];
            along * u[0] * v[0] + mixed * (u[0] * v[1] + u[1] * v[0]) + across * u[1] * v[1]
        };
        let entry = |[i, j]: [usize; 2]| Expected {
            value: metric(i, j),
            unit: (metric(i, i) * metric(j, j)).sqrt(),
        };

        Self {
            family: shape.label,
            file: format!("parameters = ['$p > 0', '$q']\n{}", variable.keys(&density)),
            point: vec![p, q],
            question: Question::Metric,
            expected: [[0, 0], [0, 1], [1, 0], [1, 1]].map(entry).into(),
        }
    }

    pub fn label(&self) -> String {
        let question = match self.question {
            Question::Metric => "metric",
            Question::Tensors => "tensors",
            Question::Divergence { .. } => "divergence",
            Question::Projection { .. } => "projection",
        };
        format!("{}, {question}", self.family)
    }
}

impl Expected {
    fn within(value: f64, absolute_error: f64) -> Self {
        Self {
            value,
            unit: absolute_error / crate::TOLERANCE,
        }
    }
}

/// A density in `$x` with location `$m` and scale `$s`.
struct Shape {
    label: &'static str,
    density: String,
    /// g_mm, g_ms and g_ss, at a scale of 1.
    metric: [f64; 3],
}

impl Shape {
    fn new(draw: &mut Draw) -> Self {
        if draw.pick(&[false, true]) {
            return Self::separated_normals(draw);
        }
        let (family, metric) = draw.pick(&[
            ("normal", [1.0, 0.0, 2.0]),
            ("cauchy", [0.5, 0.0, 0.5]),
            ("logistic", [1.0 / 3.0, 0.0, (3.0 + PI * PI) / 9.0]),
        ]);
        Self {
            label: "one mode",
            density: format!("{family}_pdf($x, $m, $s)"),
            metric,
        }
    }

    /// Two normals too far apart to overlap in a double, so that their informations add.
    fn separated_normals(draw: &mut Draw) -> Self {
        let weight = draw.magnitude(1e-6..0.5);
        let gap = draw.sign() * draw.magnitude(30.0..500.0);
        let narrow = draw.magnitude(1e-2..1.0);
        let information = weight / (narrow * narrow);

        Self {
            label: "separated normals",
            density: format!(
                "(1 - {weight})*normal_pdf($x, $m, $s) + {weight}*normal_pdf($x, $m + {gap}*$s, {narrow}*$s)"
            ),
            metric: [
                1.0 - weight + information,
                information * gap,
                2.0 + information * gap * gap,
            ],
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n# {} at {:?}", self.file, self.label(), self.point)?;
        match &self.question {
            Question::Metric | Question::Tensors => {}
            Question::Divergence { to } => write!(f, " to {to}")?,
            Question::Projection { mean } => write!(f, " onto {mean}")?,
        }
        write!(
            f,
            ": {:?}",
            self.expected
                .iter()
                .map(|expected| expected.value)
                .collect::<Vec<_>>()
        )
    }
}

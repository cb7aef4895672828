//! Measures with several modes, whose exponential tilts exp(t·x) have known cumulants.

use crate::draw::{Draw, short};

/// A well is followed until its density has fallen by this logarithm.
const NEGLIGIBLE_LOG: f64 = 300.0;
/// At this many nodes to a standard deviation, the trapezoidal rule's error is far below a double's.
const NODES_PER_DEVIATION: f64 = 3.0;

#[derive(Clone, Copy)]
pub enum Support {
    Line,
    HalfLine,
    Counts,
}

#[derive(Clone, Copy)]
enum Component {
    Normal { mean: f64, deviation: f64 },
    Gamma { shape: f64, scale: f64 },
    Poisson { rate: f64 },
    Point(f64),
}

#[derive(Clone, Copy)]
pub struct Cumulants {
    pub log_mass: f64,
    pub mean: f64,
    pub variance: f64,
    pub third: f64,
}

impl Component {
    fn tilted(self, t: f64) -> Cumulants {
        let [log_mass, mean, variance, third] = match self {
            Self::Normal { mean, deviation } => {
                let variance = deviation * deviation;
                [
                    mean * t + variance * t * t / 2.0,
                    mean + variance * t,
                    variance,
                    0.0,
                ]
            }
            Self::Gamma { shape, scale } => {
                let tilted = scale / (1.0 - scale * t);
                [
                    -shape * (-scale * t).ln_1p(),
                    shape * tilted,
                    shape * tilted.powi(2),
                    2.0 * shape * tilted.powi(3),
                ]
            }
            Self::Poisson { rate } => [
                rate * t.exp_m1(),
                rate * t.exp(),
                rate * t.exp(),
                rate * t.exp(),
            ],
            Self::Point(x) => [x * t, x, 0.0, 0.0],
        };
        Cumulants {
            log_mass,
            mean,
            variance,
            third,
        }
    }

    /// Its density in `$x`, by a family's name or spelt out.
    fn density(self, draw: &mut Draw) -> String {
        let spellings = match self {
            Self::Normal { mean, deviation } => [
                format!("normal_pdf($x, {mean}, {deviation})"),
                format!("exp(-(($x - {mean})/{deviation})^2/2)/({deviation}*sqrt(2*pi))"),
            ],
            Self::Gamma { shape, scale } => [
                format!("gamma_pdf($x, {shape}, 1/{scale})"),
                format!(
                    "exp(({shape} - 1)*log($x/{scale}) - $x/{scale} - lgamma({shape}))/{scale}"
                ),
            ],
            Self::Poisson { rate } => [
                format!("poisson_pdf($x, {rate})"),
                format!("{rate}^$x*exp(-{rate})/factorial($x)"),
            ],
            Self::Point(_) => unreachable!("points only stand for a well"),
        };
        draw.pick(&spellings.each_ref()).clone()
    }
}

pub struct Mixture {
    pub label: &'static str,
    pub support: Support,
    /// In `$x`, and not normalised.
    pub density: String,
    /// How far the mass lies from 0. A tilt of up to ten times its reciprocal is safe.
    pub reach: f64,
    /// Each with the logarithm of its weight.
    components: Vec<(f64, Component)>,
}

impl Mixture {
    pub fn new(draw: &mut Draw) -> Self {
        let makers = [
            Self::normals,
            Self::normals,
            Self::gammas,
            Self::poissons,
            Self::wells,
            Self::discrete_wells,
        ];
        draw.pick(&makers)(draw)
    }

    fn normals(draw: &mut Draw) -> Self {
        Self::of("normals", Support::Line, draw, |draw| Component::Normal {
            mean: draw.sign() * draw.magnitude(0.1..1e3),
            deviation: draw.magnitude(1e-3..10.0),
        })
    }

    fn gammas(draw: &mut Draw) -> Self {
        Self::of("gammas", Support::HalfLine, draw, |draw| {
            let shape = draw.magnitude(1.0..1e4);
            Component::Gamma {
                shape,
                scale: short(draw.magnitude(1e-2..1e3) / shape),
            }
        })
    }

    fn poissons(draw: &mut Draw) -> Self {
        Self::of("Poissons", Support::Counts, draw, |draw| {
            Component::Poisson {
                rate: draw.magnitude(1.0..3e3),
            }
        })
    }

    /// Two to four components, some of them faint.
    fn of(
        label: &'static str,
        support: Support,
        draw: &mut Draw,
        component: fn(&mut Draw) -> Component,
    ) -> Self {
        let mut components = Vec::new();
        let mut terms = Vec::new();
        let mut reach = 0.0f64;
        for _ in 0..draw.from(2..=4) {
            let faintest = draw.pick(&[0.1, 0.1, 1e-9]);
            let weight = draw.magnitude(faintest..1.0);
            let component = component(draw);
            let own = component.tilted(0.0);

            reach = reach.max(own.mean.abs() + 30.0 * own.variance.sqrt());
            terms.push(format!("{weight}*{}", component.density(draw)));
            components.push((weight.ln(), component));
        }
        Self {
            label,
            support,
            density: terms.join(" + "),
            reach,
            components,
        }
    }

    fn wells(draw: &mut Draw) -> Self {
        let span = draw.magnitude(1.0..300.0);
        let first = draw.uniform(-span..span / 2.0);
        let narrowest = span / draw.magnitude(50.0..5e3);
        Wells::new(draw, first, span, narrowest).on_lattice(
            "wells",
            Support::Line,
            narrowest / NODES_PER_DEVIATION,
        )
    }

    fn discrete_wells(draw: &mut Draw) -> Self {
        let span = draw.magnitude(30.0..3e3);
        let first = draw.uniform(0.0..span);
        let narrowest = draw.magnitude(0.5..5.0);
        Wells::new(draw, first, span, narrowest).on_lattice("discrete wells", Support::Counts, 1.0)
    }

    pub fn tilted(&self, t: f64) -> Cumulants {
        let weighted = |(log_weight, component): &(f64, Component)| {
            let own = component.tilted(t);
            Cumulants {
                log_mass: own.log_mass + log_weight,
                ..own
            }
        };
        let parts: Vec<Cumulants> = self.components.iter().map(weighted).collect();

        // Measured from the heaviest part, nothing overflows and a narrow mode keeps its digits.
        let heaviest = *parts
            .iter()
            .max_by(|a, b| a.log_mass.total_cmp(&b.log_mass))
            .unwrap();
        let sum = |term: &dyn Fn(&Cumulants) -> f64| {
            parts
                .iter()
                .map(|part| (part.log_mass - heaviest.log_mass).exp() * term(part))
                .sum::<f64>()
        };
        let mass = sum(&|_| 1.0);
        let shift = sum(&|part| part.mean - heaviest.mean) / mass;
        let offset = |part: &Cumulants| part.mean - heaviest.mean - shift;

        Cumulants {
            log_mass: heaviest.log_mass + mass.ln(),
            mean: heaviest.mean + shift,
            variance: sum(&|part| part.variance + offset(part).powi(2)) / mass,
            third: sum(&|part| {
                part.third + 3.0 * part.variance * offset(part) + offset(part).powi(3)
            }) / mass,
        }
    }
}

/// exp(−stiffness × Π (x − centre)²), which has a mode at each centre and no other.
struct Wells {
    centres: Vec<f64>,
    stiffness: f64,
}

impl Wells {
    fn new(draw: &mut Draw, first: f64, span: f64, narrowest: f64) -> Self {
        let mut centres = vec![first, short(first + span)];
        if draw.pick(&[false, true]) {
            centres.insert(1, short(first + span * draw.uniform(0.1..0.9)));
        }

        let curvature = |centre: &f64| {
            let others = centres.iter().filter(|other| *other != centre);
            2.0 * others
                .map(|other| (centre - other).powi(2))
                .product::<f64>()
        };
        let sharpest = centres.iter().map(curvature).fold(0.0, f64::max);
        Self {
            stiffness: short(1.0 / (sharpest * narrowest * narrowest)),
            centres,
        }
    }

    fn log_density(&self, x: f64) -> f64 {
        -self.stiffness
            * self
                .centres
                .iter()
                .map(|centre| (x - centre).powi(2))
                .product::<f64>()
    }

    /// As point masses at the multiples of `step`: the sum itself, or the trapezoidal rule.
    fn on_lattice(&self, label: &'static str, support: Support, step: f64) -> Mixture {
        let is_outside = |node: &i64| {
            matches!(support, Support::Counts) && *node < 0
                || self.log_density(*node as f64 * step) < -NEGLIGIBLE_LOG
        };
        let [first, last] =
            [0, self.centres.len() - 1].map(|index| (self.centres[index] / step).round() as i64);
        let low = (i64::MIN..first).rev().find(is_outside).unwrap();
        let high = (last + 1..).find(is_outside).unwrap();
        let places = (low..high)
            .filter(|node| !is_outside(node))
            .map(|node| node as f64 * step);

        let squares: Vec<String> = self
            .centres
            .iter()
            .map(|centre| format!("($x - {centre})^2"))
            .collect();
        Mixture {
            label,
            support,
            density: format!("exp(-{:e}*{})", self.stiffness, squares.join("*")),
            reach: low.abs().max(high.abs()) as f64 * step,
            components: places
                .map(|x| (self.log_density(x), Component::Point(x)))
                .collect(),
        }
    }
}

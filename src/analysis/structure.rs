//! What kind of geometry a model has. "Yes" needs a proof, and "no" a witness.

use serde::{Deserialize, Serialize};

use super::flat::AffineCoordinates;
use super::identity::{regular_space, survey};
use crate::data::Design;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Point, Source};
use crate::engine::verify::{
    ALLOWED, Candidates, Effort, Precision, Survey, Target, Trial, compare, draw,
};
use crate::engine::{Engine, Method};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::printer::{decimal, rounded};
use crate::geometry::evaluate::natural_size;
use crate::geometry::symbolic::{Symbolic, budget, with_symbolic};
use crate::geometry::{Indices, Part, Quantity, Query, Tensor, Values};
use crate::numeric::{Random, linear};
use crate::real::{Ball, Big, Field, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::Tape;

const RIEMANN: Part = Part::Is(Quantity::Riemann);
const SCALAR: Part = Part::Is(Quantity::ScalarCurvature);
const CURVATURE: [Part; 3] = [Part::METRIC, RIEMANN, SCALAR];
/// A number this large, against its natural size, is surely not zero.
const CLEAR: f64 = 1e-6;
/// The accuracy asked of the numbers, which is enough to tell that.
const TOLERANCE: f64 = 1e-8;
/// Curvature is not derived beyond this many parameters.
const MAX_CURVED: usize = 8;

/// Whether a model has some property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Property {
    /// `None` if it was neither proved nor refuted.
    pub holds: Option<bool>,
    /// The proof in a few words, or the witness.
    pub reason: String,
}

/// The structure of a model's geometry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Structure {
    format: Version,
    /// Whether Γ, and so Γ̃, has no curvature.
    pub dually_flat: Property,
    /// Whether Γ = 0 in these coordinates.
    pub e_affine: Property,
    /// Whether Γ̃ = 0 in these coordinates.
    pub m_affine: Property,
    /// Whether the distribution is an exponential family, with as many statistics as parameters.
    pub exponential_family: Property,
    /// Whether the distribution is an affine family of mixtures, in some coordinates.
    pub mixture_family: Property,
    /// Whether every Levi-Civita sectional curvature is the same, everywhere.
    pub constant_curvature: Property,
    /// That sectional curvature, if it is constant.
    pub curvature: Option<Expr>,
    /// The affine coordinates, where they were found.
    pub coordinates: Option<AffineCoordinates>,
}

/// R_ijkl less what it would be at a constant sectional curvature.
fn anisotropy<F: Field>(metric: &Tensor<F>, riemann: &Tensor<F>, sectional: &F) -> Tensor<F> {
    let uniform = |at: &[usize]| {
        metric[[at[1], at[2]]].clone() * &metric[[at[0], at[3]]]
            - metric[[at[0], at[2]]].clone() * &metric[[at[1], at[3]]]
    };
    RIEMANN
        .shape()
        .fill_field(metric.dimension(), sectional, |at| {
            riemann.get(at).clone() - uniform(at) * sectional
        })
}

fn sectional<F: Field>(scalar: &Tensor<F>, n: usize) -> F {
    scalar[[]].ratio(1, (n * (n - 1)).max(1) as u32) * &scalar[[]]
}

/// The reason for each property that is proved, in the order of [`Structure`], and the constant curvature.
fn proofs(
    symbolic: &Symbolic<'_>,
    has_coordinates: bool,
) -> ([Option<&'static str>; 6], Option<Expr>) {
    let (algebra, parameters, n) = (
        symbolic.algebra,
        symbolic.parameters(),
        symbolic.domain.dimension,
    );
    let vanishes =
        |tensor: &Tensor<crate::algebra::Exact<'_>>| tensor.entries().iter().all(Field::is_zero);
    let (distribution, is_kl) = match &symbolic.simplified {
        Source::Distribution(distribution, functional) => (Some(distribution), functional.is_kl()),
        _ => (None, false),
    };
    let separated = |is_log: bool| {
        distribution
            .filter(|own| is_log || !own.normalize)
            .and_then(|own| algebra.afresh(budget(n), || symbolic.separated_density(own, is_log)))
    };
    let [exponential, mixture] = [true, false].map(separated);
    let [e_affine, m_affine] =
        [(Part::GAMMA, &exponential), (Part::GAMMA_DUAL, &mixture)].map(|(part, family)| {
            let is_linear = |function: crate::algebra::Exact<'_>| {
                parameters.iter().all(|parameter| {
                    function
                        .derivative(*parameter)
                        .known()
                        .is_some_and(|slope| !slope.depends_on(&parameters))
                })
            };
            let by_family = is_kl
                && family
                    .as_ref()
                    .is_some_and(|family| family.pairs.iter().all(|pair| is_linear(pair.0)));
            by_family
                .then_some("the family is flat in coordinates that are linear in these")
                .or_else(|| {
                    vanishes(&symbolic.primitive(part)).then_some("every component is zero")
                })
        });
    let tensors = |parts: &[Part], alpha: i64| {
        (n <= MAX_CURVED)
            .then(|| symbolic.tensors(parts, &alpha.into()).ok())
            .flatten()
    };
    let flat = match () {
        () if n == 1 => Some("there is one parameter"),
        () if has_coordinates || e_affine.or(m_affine).is_some() => {
            Some("it has affine coordinates")
        }
        () if is_kl && exponential.is_some() | mixture.is_some() => {
            Some("it is an exponential or a mixture family")
        }
        () => tensors(&[RIEMANN], 1)
            .filter(|tensors| vanishes(&tensors[0]))
            .map(|_| "the curvature of Γ is zero"),
    };
    let constant = tensors(&[SCALAR], 0)
        .map(|scalar| sectional(&scalar[0], n))
        .filter(|value| value.is_known() && !value.depends_on(&parameters));
    let is_uniform = |value: &_| {
        n <= 2
            || tensors(&[Part::METRIC, RIEMANN], 0).is_some_and(|both| {
                algebra.afresh(budget(n), || {
                    vanishes(&anisotropy(&both[0], &both[1], value))
                })
            })
    };
    let curvature = if n == 1 {
        Some(0.into())
    } else {
        constant
            .filter(is_uniform)
            .and_then(|value| symbolic.write(value))
    };
    let separates = |family: Option<_>, reason: &'static str| family.map(|_| reason);
    let families = [
        separates(
            exponential,
            "its log density is linear in as many statistics as it has parameters",
        ),
        separates(
            mixture,
            "its density is linear in as many weights as it has parameters",
        ),
    ];
    (
        [
            flat,
            e_affine,
            m_affine,
            families[0],
            families[1],
            curvature
                .as_ref()
                .map(|_| "the Riemann tensor is a constant multiple of that of a sphere"),
        ],
        curvature,
    )
}

fn rough_query<'q>(trial: &'q Trial<'_>, parts: &'q [Part]) -> Query<'q> {
    Query {
        is_rough: trial.precision == Precision::Double,
        tolerance: TOLERANCE,
        ..trial.query(parts)
    }
}

/// Shows that the densities, or their logarithms, at a few points span too many dimensions for an affine family.
fn spans_too_much(engine: &Engine, distribution: &Distribution, is_log: bool) -> Option<String> {
    let (domain, mut random) = (&engine.definition.domain, Random::new(5));
    let (n, names) = (
        domain.dimension,
        [domain.names(), distribution.names()].concat(),
    );
    let points: Vec<Vec<f64>> = (0..n + 2)
        .map(|_| {
            domain
                .sample(&mut random, 1.0)
                .ok()
                .map(|point| point.values)
        })
        .collect::<Option<_>>()?;
    let fixed = [&points[0][..], &domain.sample_design(&mut random).rows[0].0].concat();
    let tape = Tape::compile(
        &[if is_log {
            Scaled::of(&distribution.density).log()
        } else {
            distribution.density.clone()
        }],
        &names,
    );
    let row = |_| {
        let mut place: Vec<Ball> = fixed.iter().map(|value| Ball::exact(*value)).collect();
        for variable in &distribution.variables {
            place.push(draw(variable, &names, &place, &mut random));
        }
        let at = |point: &Vec<f64>| {
            tape.eval(
                &point[..n]
                    .iter()
                    .copied()
                    .chain(place[n..].iter().map(Ball::mid))
                    .map(Big::exact)
                    .collect::<Vec<_>>(),
            )
            .swap_remove(0)
        };
        let mut values: Vec<Big> = points.iter().map(at).collect();
        if is_log {
            let first = std::mem::replace(&mut values[0], Big::exact(1.0));
            values[1..]
                .iter_mut()
                .for_each(|value| *value = value.clone() - &first);
        }
        values
    };
    let is_full = Big::with_bits(256, || {
        let rows: Vec<Vec<Big>> = (0..6 * (n + 2))
            .map(row)
            .filter(|row| row.iter().all(Real::is_valid))
            .collect();
        let gram = (0..n + 2)
            .map(|i| {
                (0..n + 2)
                    .map(|j| Big::exact(0.0).total(rows.iter().map(|row| row[i].clone() * &row[j])))
                    .collect()
            })
            .collect();
        linear::solve(gram, |pivot| {
            pivot
                .sign()
                .filter(|sign| sign.is_ne())
                .map(|_| pivot.log2_size())
        })
        .is_some()
    });
    is_full.then(|| {
        format!(
            "its {} at {} seeded points are affinely independent",
            if is_log { "log densities" } else { "densities" },
            n + 2
        )
    })
}

/// Numbers at a point of a comparison, by whichever route is faster.
fn values_at(engine: &Engine, trial: &Trial<'_>, parts: &[Part], alpha: i64) -> Result<Values> {
    let alpha = alpha.into();
    engine.values(
        &Query {
            alpha: &alpha,
            ..rough_query(trial, parts)
        },
        Method::Auto,
    )
}

/// Checks ψ + φ = η·μ, ∂ψ = μ·∂η and g = ∂η·∂μ against the metric.
fn verify_coordinates(engine: &Engine, own: &AffineCoordinates) -> Result<()> {
    let parameters = engine.definition.domain.parameters();
    let pairing = |term: &dyn Fn(&Expr, &Expr) -> Expr| {
        Expr::sum(
            own.natural
                .iter()
                .zip(&own.expectation)
                .map(|(natural, mean)| term(natural, mean)),
        )
    };

    // Each formula, with the indices that give its size. Those with two are the metric, and the rest vanish.
    let mut claims = vec![(
        &own.potential + &own.dual_potential - pairing(&|natural, mean| natural * mean),
        vec![],
    )];
    for (i, name) in parameters.iter().enumerate() {
        let slope = pairing(&|natural, mean| natural.derivative(name) * mean);
        claims.push((own.potential.derivative(name) - slope, vec![i]));
        for (j, other) in parameters[..=i].iter().enumerate() {
            claims.push((
                pairing(&|natural, mean| natural.derivative(name) * mean.derivative(other)),
                vec![i, j],
            ));
        }
    }
    let (exprs, places): (Vec<Expr>, Vec<Vec<usize>>) = claims.into_iter().unzip();

    let space = regular_space(engine);
    let written = [
        &own.natural[..],
        &own.expectation,
        std::slice::from_ref(&own.potential),
    ]
    .concat();
    let survey = Survey::new(&space, space.model_switches(&engine.definition, &written))?;
    let candidates = Candidates::new(exprs, space.names());

    let outcome = compare(&survey, Effort::ROUTINE, |trial| {
        let values = values_at(engine, trial, &[Part::METRIC], 0)?;
        let target = |at: &Vec<usize>| {
            let value = if at.len() == 2 {
                *values.tensors[0].get(at)
            } else {
                0.0
            };
            Target::within(
                ALLOWED,
                value,
                at.iter().map(|index| values.units[*index]).sum(),
            )
        };
        let targets: Vec<Target> = places.iter().map(target).collect();
        candidates.require(trial, &targets, |_| "the affine coordinates".into())
    });
    outcome.require_agreement("the affine coordinates")
}

/// The first witness that `search` finds, at an ordinary point, in another branch or far out.
fn witness(
    survey: &Survey<'_>,
    mut search: impl FnMut(&Trial<'_>) -> Result<Option<String>>,
) -> Option<String> {
    let outcome = compare(survey, Effort::WARY, |trial| match search(trial)? {
        Some(witness) => Err(Error::new(ErrorKind::Disagreement, witness)),
        None => Ok(()),
    });
    outcome
        .refutation
        .map(|failure| failure.error.message().into())
}

/// An entry of `tensor` that is surely not zero, in words. `what` qualifies its name.
fn non_zero(
    engine: &Engine,
    trial: &Trial<'_>,
    part: Part,
    tensor: &Tensor<f64>,
    units: &[f64],
    what: &str,
) -> Option<String> {
    let domain = &engine.definition.domain;
    let is_clear =
        |at: &Indices| tensor.get(at).abs() > CLEAR * natural_size(part, at, units).exp2();
    let at = part.shape().distinct(domain.dimension).find(is_clear)?;

    let names: Vec<&str> = at
        .iter()
        .map(|index| &*domain.symbols[*index].name)
        .collect();
    let value = decimal(rounded(*tensor.get(&at), 6));
    Some(format!(
        "at {}, {}[{}]{what} is {value}",
        trial.place(),
        part.quantity(),
        names.join(",")
    ))
}

/// A witness that `part` does not vanish.
fn not_vanishing(
    engine: &Engine,
    survey: &Survey<'_>,
    part: Part,
    alpha: i64,
    what: &str,
) -> Option<String> {
    witness(survey, |trial| {
        let values = values_at(engine, trial, &[part], alpha)?;
        Ok(non_zero(
            engine,
            trial,
            part,
            &values.tensors[0],
            &values.units,
            what,
        ))
    })
}

/// A witness that the sectional curvature changes with the point or with the plane.
fn varying_curvature(engine: &Engine, survey: &Survey<'_>) -> Option<String> {
    let n = engine.definition.domain.dimension;
    let mut first: Option<(f64, Point, Design)> = None;

    witness(survey, |trial| {
        // Curvature that depends only on the constants is still constant, so those stay as they first were.
        let (point, design) = match &first {
            Some((_, start, design)) => (
                Point::new([&trial.point.values[..n], &start.values[n..]].concat()),
                design,
            ),
            None => (trial.point.clone(), &trial.design),
        };
        let query = Query {
            point: &point,
            design: Some(design),
            ..rough_query(trial, &CURVATURE)
        };
        let values = engine.values(&query, Method::Auto)?;
        let scalar = values.tensors[2][[]];

        let Some((start, origin, _)) = &first else {
            first = Some((scalar, point, trial.design.clone()));
            let balls: Vec<Tensor<Ball>> = values
                .tensors
                .iter()
                .map(|tensor| tensor.map(|value| Ball::exact(*value)))
                .collect();
            let rest = anisotropy(&balls[0], &balls[1], &sectional(&balls[2], n)).map(Ball::mid);
            return Ok(non_zero(
                engine,
                trial,
                RIEMANN,
                &rest,
                &values.units,
                " less its isotropic part",
            ));
        };
        let [here, there] =
            [origin, &point].map(|point| engine.definition.domain.describe(&point.values));
        let [a, b] = [*start, scalar].map(|value| decimal(rounded(value, 6)));
        let differs = (start - scalar).abs() > CLEAR * start.abs().max(1.0);
        Ok(differs.then(|| format!("the scalar curvature is {a} at {here}, and {b} at {there}")))
    })
}

/// Verified affine coordinates, where they can be found.
pub(crate) fn affine_coordinates(engine: &Engine) -> Result<Option<AffineCoordinates>> {
    let find = || {
        let found = with_symbolic(&engine.definition, true, |symbolic| {
            Ok(symbolic.affine_coordinates(&engine.definition))
        })?;
        found
            .iter()
            .try_for_each(|coordinates| verify_coordinates(engine, coordinates))
            .map(|()| found)
    };
    engine.affine.get_or_init(find).clone()
}

/// Whether the Levi-Civita curvature of a surface is proved never to be positive.
pub(crate) fn is_never_convex(engine: &Engine) -> bool {
    let sign = |symbolic: &Symbolic<'_>| Ok(symbolic.tensors(&[SCALAR], &0.into())?[0][[]].sign());
    engine.definition.domain.dimension == 2
        && with_symbolic(&engine.definition, false, sign)
            .is_ok_and(|sign| sign.is_some_and(|sign| sign.is_le()))
}

pub(crate) fn structure(engine: &Engine) -> Result<Structure> {
    let n = engine.definition.domain.dimension;
    match engine.shown_formulas(&[Part::GAMMA, Part::GAMMA_DUAL], &0.into()) {
        Err(error) if error.kind() != ErrorKind::NotComputed => return Err(error),
        _ => {}
    }

    let coordinates = affine_coordinates(engine)?;
    let (proved, curvature) = with_symbolic(&engine.definition, false, |symbolic| {
        Ok(proofs(symbolic, coordinates.is_some()))
    })?;

    let space = regular_space(engine);
    let survey = survey(engine, &space)?;
    let family = |is_log: bool| {
        engine
            .definition
            .distribution()
            .map_or(Some("the model has no distribution".into()), |own| {
                spans_too_much(engine, own, is_log)
            })
    };
    let refutations: [&dyn Fn() -> Option<String>; 6] = [
        &|| not_vanishing(engine, &survey, RIEMANN, 1, " at α = 1"),
        &|| not_vanishing(engine, &survey, Part::GAMMA, 0, ""),
        &|| not_vanishing(engine, &survey, Part::GAMMA_DUAL, 0, ""),
        &|| family(true),
        &|| family(false),
        &|| varying_curvature(engine, &survey),
    ];
    let [
        dually_flat,
        e_affine,
        m_affine,
        exponential_family,
        mixture_family,
        constant_curvature,
    ] = std::array::from_fn(|index| match proved[index] {
        Some(reason) => Property {
            holds: Some(true),
            reason: reason.into(),
        },
        None => refutations[index]().map_or(
            Property {
                holds: None,
                reason: "no proof and no counterexample was found".into(),
            },
            |reason| Property {
                holds: Some(false),
                reason,
            },
        ),
    });
    if curvature.is_some() && n > 1 {
        engine.formulas(&[SCALAR], &0.into())?;
    }
    Ok(Structure {
        format: Version,
        dually_flat,
        e_affine,
        m_affine,
        exponential_family,
        mixture_family,
        constant_curvature,
        curvature,
        coordinates,
    })
}

//! Derivatives in an order or a shape, on any enclosure.
//!
//! Each of these functions is a sum or an integral of positive terms, and differentiating brings down a logarithm from
//! each. So the derivative of order m is at most the function times Tᵐ, where the *reach* T bounds the m-th root of
//! that logarithm's moment. Jensen's inequality gives it from an exponential moment: E|s|ᵐ ≤ (m + log E exp|s|)ᵐ.
//! Off the real axis the terms are no longer positive, and the bound grows by the *cancellation* among them.

use super::elementary::{SMALL, abs, is_positive, power};
use super::reduced::reduced_bessel_k;
use crate::expr::Func;
use crate::tape::enclosure::range::fixed_shapes;
use crate::tape::enclosure::traits::Enclosure;

/// The most that a power series cancels by, where its terms fall by [`SMALL`] or faster.
const SERIES_CANCELLATION: f64 = 8.0;
/// The cumulant of order m is a sum of fewer than m! times this to the power m − 1 products of moments.
const CUMULANT_GROWTH: f64 = 1.5;

/// The kind of a Bessel function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::tape::enclosure) enum BesselKind {
    First,
    Second,
}

/// What a variant of a Bessel function is, as far as its derivatives in the order go.
#[derive(Clone, Copy)]
pub(in crate::tape::enclosure) struct Bessel {
    pub kind: BesselKind,
    pub is_logarithm: bool,
}

impl Bessel {
    pub(in crate::tape::enclosure) fn of(function: Func) -> Option<Self> {
        let (kind, is_logarithm) = match function {
            Func::BesselI | Func::ScaledBesselI => (BesselKind::First, false),
            Func::BesselK | Func::ScaledBesselK => (BesselKind::Second, false),
            Func::LogBesselI => (BesselKind::First, true),
            Func::LogBesselK => (BesselKind::Second, true),
            _ => return None,
        };
        Some(Self { kind, is_logarithm })
    }

    /// A bound on the derivative of order `count`, over the function unless that is a logarithm.
    pub(in crate::tape::enclosure) fn bound<E: Enclosure>(
        self,
        count: u32,
        order: E,
        x: E,
        cancellation: f64,
    ) -> E {
        let reach = match self.kind {
            BesselKind::First => reach_of_i(count, order, x),
            BesselKind::Second => reach_of_k(count, order, x),
        };
        if !self.is_logarithm {
            return power(reach, count) * E::number(cancellation);
        }

        let products: f64 = (2..=count)
            .map(|k| f64::from(k) * CUMULANT_GROWTH)
            .product();
        power(reach * E::number(cancellation), count) * E::number(products)
    }
}

/// `call`, which is a [`Func::Derivative`], of `arguments`.
pub(super) fn derivative<E: Enclosure>(call: Func, arguments: &[E]) -> E {
    let (function, index) = call.split();
    let count = index.order() as u32;
    let is_point = fixed_shapes(arguments.iter().map(|own| own.real_part())).is_some();

    let by_reach = match (function, arguments) {
        (Func::LogReducedBesselK, [shift, k, x]) => return reduced_bessel_k(call, *shift, *k, *x),
        (Func::GammaQ, _) if !E::IS_REAL => {
            return -derivative(Func::GammaP.with_index(index), arguments);
        }
        _ if is_point => None,
        (_, [order, x]) if let Some(bessel) = Bessel::of(function) => {
            of_bessel(function, bessel, count, *order, *x)
        }
        (Func::GammaP | Func::GammaQ | Func::BetaInc, _) => {
            of_distribution(function, count, arguments)
        }
        _ => None,
    };
    by_reach.unwrap_or_else(|| E::locally(call, arguments))
}

/// On the real axis, or for I on a wide disc near 0.
fn of_bessel<E: Enclosure>(
    function: Func,
    bessel: Bessel,
    count: u32,
    order: E,
    x: E,
) -> Option<E> {
    let next = (order + E::number(1.0)).real_part().low();
    if !is_positive(x) || (bessel.kind == BesselKind::First && next <= 0.0) {
        return None;
    }

    let has_fast_series =
        bessel.kind == BesselKind::First && x.modulus().high().powi(2) / (4.0 * next) <= SMALL;
    let cancellation = cancellation(x, has_fast_series)?;
    let ratio = bessel.bound(count, order, x, cancellation) * E::within(1.0);
    Some(if bessel.is_logarithm {
        ratio
    } else {
        E::apply(function, &[order, x]) * ratio
    })
}

/// `None` for a disc that is left to its local rule.
fn cancellation<E: Enclosure>(x: E, has_fast_series: bool) -> Option<f64> {
    if E::IS_REAL {
        Some(1.0)
    } else {
        (x.is_wide() && has_fast_series).then_some(SERIES_CANCELLATION)
    }
}

/// A real function that is at least the modulus of `x`.
fn size<E: Enclosure>(x: E) -> E {
    if E::IS_REAL {
        abs(x)
    } else {
        E::number(x.modulus().high())
    }
}

/// The term k of I brings down log(x/2) − ψ(ν + k + 1), and the mean of k is less than 1 + x/2. Each further polygamma
/// function adds less than 1 + 1/(ν + 1).
fn reach_of_i<E: Enclosure>(count: u32, order: E, x: E) -> E {
    let one = E::number(1.0);
    let half = x * E::number(0.5);
    let of_digamma = (size(order) + size(half) + E::number(3.0)).ln_abs();
    let of_polygammas = (one + size((order + one).recip())) * E::number(f64::from(2 * count));
    size(half.ln_abs()) + of_digamma + of_polygammas
}

/// K brings down t, and E exp|t| is at most 2 K_(|ν|+1)/K_ν, which is less than 2 + (4|ν| + 2)/x. On a disc, the
/// integrand's modulus is that at the real part.
fn reach_of_k<E: Enclosure>(count: u32, order: E, x: E) -> E {
    let reciprocal = if E::IS_REAL {
        x.recip()
    } else {
        size(x.within_reciprocal())
    };
    let two = E::number(2.0);
    let moment = two + (size(order) * E::number(4.0) + two) * reciprocal;
    moment.ln_abs() + E::number(count.into())
}

/// A gamma or beta distribution function F, or its complement, on the real axis or on a wide disc near 0.
///
/// It brings down the score s. With ρ half the least of 1 and the shapes, E exp(ρ|s|) is less than e³, and so less
/// than e³/F given an event of probability F.
fn of_distribution<E: Enclosure>(function: Func, count: u32, arguments: &[E]) -> Option<E> {
    let (x, shapes) = arguments.split_last()?;
    if !shapes.iter().copied().all(is_positive) {
        return None;
    }

    let second_shape = shapes.get(1).map_or(0.0, |own| own.modulus().high());
    let has_fast_series = is_positive(*x) && x.modulus().high() * (second_shape + 1.0) <= SMALL;
    let cancellation = cancellation(*x, has_fast_series)?;

    // The bound rises with F, so the greatest F serves where its order of magnitude is not known.
    let mut value = E::apply(function, arguments);
    if !value.real_part().is_defined() {
        return None;
    }
    if E::IS_REAL && !(value.is_wide() && is_positive(value)) {
        value = E::number(value.real_part().high().clamp(f64::MIN_POSITIVE, 1.0));
    }

    let add_reciprocal = |sum: E, shape: &E| sum + size(shape.recip());
    let scale = shapes.iter().fold(E::number(1.0), add_reciprocal) * E::number(2.0);
    let spread = size(value.ln_abs()) * E::number(2.0) + E::number(f64::from(3 * count + 3));
    Some(value * power(spread * scale, count) * E::within(cancellation))
}

//! The pieces of collocation, on models whose geodesics are known.

use std::f64::consts::PI;

use nalgebra::{DVector, dvector};

use super::axis::Axis;
use super::collocation::Joints;
use super::curve::Curve;
use super::element::Element;
use super::newton::Newton;
use super::setup::{Heading, in_space};
use super::space::Space;
use super::span::Span;
use super::value::Value;
use super::work::Work;
use crate::budget::Budget;
use crate::definition::{Definition, ModelFile, Point};
use crate::engine::{Engines, Request};
use crate::error::Error;

const HALF_PLANE: &str = "parameters = ['x', 'y > 0']\nmetric = [['1/y^2', '0'], ['0', '1/y^2']]";
/// In latitude and a longitude that is not periodic, so that a path may run on along the equator.
const SPHERE: &str = "parameters = ['-1 < u < 1', 'v']\nmetric = [['1', '0'], ['0', 'cos(u)^2']]";

fn engines(file: &str) -> Engines {
    Engines::new(Definition::read(&ModelFile::from_toml(file).unwrap()).unwrap())
}

/// Runs `test` in the chart whose origin is `start`.
fn with_space(file: &str, start: &[f64], test: impl Fn(&Space<'_>)) {
    let request = Request::new(&engines(file), Point::new(start)).unwrap();
    let task = |space: &Space<'_>| {
        test(space);
        Ok(())
    };
    in_space(&request, Heading::Along(&[]), task).unwrap();
}

#[test]
fn an_axis_is_inverted_by_its_coordinate_and_has_the_right_derivatives() {
    const STEP: f64 = 1e-4;

    let engines = engines(
        "parameters = ['a', 'b > 1', 'c < 4', '1 < d < 4']\npotential = 'a^2 + b^2 + c^2 + d^2'",
    );
    for symbol in &engines.domain().symbols {
        let axis = Axis::new(symbol, Value::double(2.0), None).unwrap();
        assert_eq!(axis.value(0.0), 2.0);

        for u in [-3.0, 0.4, 2.5] {
            let back = axis
                .nearest_coordinate(&axis.exact_value(u).unwrap())
                .unwrap();
            assert!((back - u).abs() < 1e-13, "{}: {back}", symbol.name);

            let [before, here, after] = [u - STEP, u, u + STEP].map(|u| axis.value(u));
            let first = (after - before) / (2.0 * STEP);
            let second = (after - 2.0 * here + before) / (STEP * STEP);
            let derivatives = axis.derivatives(u);
            assert!((derivatives.first / first - 1.0).abs() < 1e-7);
            assert!((derivatives.second_over_first - second / first).abs() < 1e-4);
        }
    }
}

#[test]
fn an_element_and_its_parts_hold_a_polynomial_exactly() {
    let curve = |t: f64| dvector![t.powi(12) - t, 3.0 + t * t];
    let element = Element::through(Span::between(0.2, 1.0), curve);
    let halves = Curve::new(element.halves());

    for t in [0.2, 0.37, 0.81, 1.0] {
        assert!((halves.place(t) - curve(t)).amax() < 1e-14);
        let velocity = dvector![12.0 * t.powi(11) - 1.0, 2.0 * t];
        assert!((halves.velocity(t) - velocity).amax() < 1e-11);
    }
}

/// One step of Newton's method that holds both ends. Returns the sum of the elements' corrections.
fn newton_step(space: &Space<'_>, curve: &mut Curve) -> f64 {
    let linearised = space.linearise(&curve.elements, 0.0).unwrap();
    let joints = Joints::solve(&linearised.condensed, &DVector::zeros(2)).unwrap();

    let mut length = 0.0;
    for (index, element) in curve.elements.iter_mut().enumerate() {
        length += linearised.correct(
            index,
            element,
            joints.correction(index),
            joints.correction(index + 1),
        );
    }
    length
}

#[test]
fn newton_converges_quadratically_to_the_semicircle() {
    with_space(HALF_PLANE, &[-0.6, 0.8], |space| {
        let mut curve = Curve::line(&dvector![1.2, 0.0]);
        let steps: Vec<f64> = (0..4).map(|_| newton_step(space, &mut curve)).collect();
        assert!(steps[0] > 0.1, "{steps:?}");
        assert!(
            steps[1] < steps[0].powi(2) && steps[2] < steps[1].powi(2),
            "{steps:?}"
        );

        for t in [0.1, 0.5, 0.8] {
            let point = space.chart.point(&curve.place(t));
            assert!((point[0].hypot(point[1]) - 1.0).abs() < 1e-10);
        }
        assert!((curve.length() - 4f64.ln()).abs() < 1e-10);
    });
}

#[test]
fn the_equator_has_a_conjugate_point_only_past_the_antipode() {
    with_space(SPHERE, &[0.0, 0.0], |space| {
        for longitude in [3.0, 3.3] {
            let end = dvector![0.0, longitude];
            let relaxed = space.relax(Curve::line(&end), &end, Newton::PATH).unwrap();
            assert_eq!(relaxed.has_conjugate_point, longitude > PI);
        }
    });
}

#[test]
fn shortening_comes_near_a_geodesic_that_is_far_from_the_line() {
    with_space(HALF_PLANE, &[0.0, 1.0], |space| {
        let line = |t: f64| dvector![100.0 * t, 0.0];
        let polygon = space.shorten(space.first_polygon(&line, &[]).unwrap(), 1e-5);

        let distance = 2.0 * 50f64.asinh();
        assert!(
            (polygon.length() / distance - 1.0).abs() < 0.05,
            "{}",
            polygon.length()
        );
    });
}

#[test]
fn shooting_corrects_a_wrong_velocity() {
    with_space(HALF_PLANE, &[-0.6, 0.8], |space| {
        let end = dvector![1.2, 0.0];
        let curve = space.shoot_at(end.clone(), &end).unwrap();
        assert!((curve.end() - end).amax() < 1e-5);
        assert!((curve.length() - 4f64.ln()).abs() < 1e-5);
    });
}

#[test]
fn effort_scales_a_search_but_never_weakens_its_checks() {
    let limits = |effort: f64| {
        let read = || {
            let work = Work::new(2, 0);
            let for_check = work.checking(work.long_check(), || work.left());
            Ok::<_, Error>([work.left(), for_check])
        };
        Budget::new().effort(effort).run(read).unwrap()
    };

    let [search, check] = limits(1.0);
    assert_eq!(limits(0.5), [search / 2, check]);
    assert_eq!(limits(2.0), [2 * search, 2 * check]);
}

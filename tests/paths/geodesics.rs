//! Geodesics, distances and transport.

use std::f64::consts::PI;

use crate::common::{assert_all_close, assert_close, json, numbers, refusal};
use crate::model;
use divgeo::{Method, Model};

#[test]
fn the_logarithm_undoes_the_exponential_at_any_length() {
    for (name, alpha) in [
        ("gamma", 0.0),
        ("beta", 0.0),
        ("weibull", 0.5),
        ("cauchy", -1.0),
    ] {
        let model = model(name);
        let start = model.at(&[2.3, 1.7]).unwrap().alpha(alpha).unwrap();
        for (length, angle) in [(1.0, 0.5f64), (2.0, 2.0), (4.0, 3.5), (8.0, 5.0)]
            .into_iter()
            .take(if alpha == 0.0 { 4 } else { 1 })
        {
            let frame = start
                .metric()
                .unwrap()
                .cholesky()
                .unwrap()
                .l()
                .transpose()
                .try_inverse()
                .unwrap();
            let velocity = frame * divgeo::nalgebra::dvector![angle.cos(), angle.sin()] * length;
            let end = model.at(&start.exp(velocity.as_slice()).unwrap()).unwrap();
            assert_all_close(&start.log(&end).unwrap(), velocity.as_slice(), 1e-7);
            assert!(
                alpha != 0.0 || (start.distance(&end).unwrap() - length).abs() < 1e-8,
                "{name} at {length}"
            );
        }
    }
}

#[test]
fn paths_need_no_closed_form() {
    let gamma = model("gamma");
    let (from, to) = (
        gamma.at(&[2.0, 1.0]).unwrap(),
        gamma.at(&[3.0, 0.9]).unwrap(),
    );
    assert_close(
        from.clone().method(Method::Numeric).distance(&to).unwrap(),
        from.distance(&to).unwrap(),
        1e-8,
    );
}

/// By Clairaut's relation, no geodesic joins the first pair: those that go far enough meet ν = 0.
#[test]
fn a_search_through_costly_points_ends() {
    assert!(
        refusal("distance rice --from nu=1,sigma=1 --to nu=4,sigma=2")
            .contains("no geodesic was found")
    );
    let rice = model("rice");
    let (from, to) = (rice.at(&[1.0, 1.0]).unwrap(), rice.at(&[3.0, 1.0]).unwrap());
    assert_all_close(
        &from.exp(&from.log(&to).unwrap()).unwrap(),
        &[3.0, 1.0],
        1e-7,
    );
}

#[test]
fn equal_steps_of_length_are_equally_long() {
    let poisson = model("poisson");
    let line = poisson
        .at(&[1.0])
        .unwrap()
        .alpha(-1)
        .unwrap()
        .geodesic(&poisson.at(&[9.0]).unwrap())
        .unwrap();
    assert_all_close(
        &[
            line.point(0.5)[0],
            line.point_by_length(0.5)[0],
            line.length(),
        ],
        &[5.0, 4.0, 4.0],
        1e-9,
    );
}

#[test]
fn the_sphere_goes_the_short_way_round_and_turns_vectors() {
    let found = json("distance sphere --from theta=1,phi=-3 --to theta=2,phi=2.5");
    assert_close(
        found["distance"].as_f64().unwrap(),
        (1f64.cos() * 2f64.cos() + 1f64.sin() * 2f64.sin() * 5.5f64.cos()).acos(),
        1e-9,
    );
    assert_eq!(
        (
            &found["known_shortest"],
            &json("distance normal --from mu=0,sigma=1 --to mu=1,sigma=1")["known_shortest"]
        ),
        (&false.into(), &true.into())
    );
    // Round the circle of latitude at 60° from the pole, a vector turns by half a turn.
    assert_all_close(
        &numbers(&json("transport sphere --curve theta=pi/3,phi=2*pi*t --vector 1,0")["vector"]),
        &[-1.0, 0.0],
        1e-9,
    );
}

#[test]
fn paths_that_fail_name_the_cause() {
    assert!(refusal("geodesic bernoulli --from p=0.5 --velocity 1 --alpha -1").contains("domain"));
    assert!(
        refusal("distance tests/reference/models/redundant_softmax.toml --from u=0,v=0,w=0 --to u=1,v=0,w=0")
            .contains("singular")
    );
    assert!(refusal("distance binomial --from p=0.1,n=3 --to p=0.2,n=4").contains("constant"));
}

#[track_caller]
fn distance(arguments: &str) -> f64 {
    json(&format!("distance {arguments}"))["distance"]
        .as_f64()
        .unwrap()
}

#[test]
fn distances_reach_far_and_close_to_the_edge() {
    let on_sphere =
        |p: [f64; 3], q: [f64; 3]| 2.0 * (0..3).map(|k| (p[k] * q[k]).sqrt()).sum::<f64>().acos();
    let normal = |gap: f64, s: f64, t: f64| {
        2f64.sqrt() * (1.0 + (gap * gap + 2.0 * (s - t).powi(2)) / (4.0 * s * t)).acosh()
    };
    let cases = [
        (
            "bernoulli --from p=0.01 --to p=0.99",
            on_sphere([0.01, 0.99, 0.0], [0.99, 0.01, 0.0]),
        ),
        (
            "bernoulli --from p=0.5 --to p=1e-6",
            on_sphere([0.5, 0.5, 0.0], [1e-6, 1.0 - 1e-6, 0.0]),
        ),
        (
            "poisson --from lambda=1e-3 --to lambda=1e4",
            2.0 * (100.0 - 1e-3f64.sqrt()),
        ),
        (
            "categorical(3) --from p1=0.02,p2=0.02 --to p1=0.96,p2=0.02",
            on_sphere([0.02, 0.02, 0.96], [0.96, 0.02, 0.02]),
        ),
        (
            "normal --from mu=0,sigma=0.1 --to mu=50,sigma=0.1",
            normal(50.0, 0.1, 0.1),
        ),
        (
            "normal --from mu=0,sigma=1e-4 --to mu=5000,sigma=0.1",
            normal(5000.0, 1e-4, 0.1),
        ),
        (
            "sphere --from theta=0.5,phi=0 --to theta=0.5,phi=3.1",
            (0.5f64.cos().powi(2) + 0.5f64.sin().powi(2) * 3.1f64.cos()).acos(),
        ),
    ];
    cases
        .into_iter()
        .for_each(|(arguments, expected)| assert_close(distance(arguments), expected, 1e-9));
    let mixed =
        json("geodesic normal --from mu=0,sigma=1 --to mu=10,sigma=0.1 --steps 2 --alpha -1");
    assert_all_close(
        &numbers(&mixed["points"][1]),
        &[5.0, 25.505f64.sqrt()],
        1e-8,
    );
}

#[test]
fn a_path_steps_over_no_bump_and_no_jump() {
    // The expected values are from mpmath's quadrature.
    let softplus = "--parameters x --potential x^2/2+log(1+exp(100*x)) --from x=-7 --to x=13";
    assert_close(distance(softplus), 22.945_109_067, 1e-9);
    let bump = "--parameters 0<x<1 --metric [[1+1e6*exp(-1e8*(x-0.37)^2)]] --from x=0.1 --to x=0.9";
    assert_close(distance(bump), 1.049_908_415_8, 1e-9);
    for command in [
        "distance --from x=0 --to x=1",
        "transport --curve x=t --vector 1",
    ] {
        assert!(
            refusal(&format!(
                "{command} --parameters x --metric [[if(x<0.37,1,4)]]"
            ))
            .contains("jumps")
        );
    }
}

#[test]
fn the_shortest_way_round_a_torus_is_found() {
    let skew = "--parameters 0<=u<1,0<=v<1 --periodic u,v --metric [[1,2.9],[2.9,8.5]] --from u=0,v=0 --to u=0,v=0.5";
    assert_close(distance(skew), 0.225f64.sqrt(), 1e-9);
    // The outer equator is a geodesic of length 9, but it passes a conjugate point.
    let ring = "--parameters 0<=u<2*pi,0<=v<2*pi --periodic u,v --metric [[1,0],[0,(2+cos(u))^2]]";
    assert_close(
        distance(&format!("{ring} --from u=0,v=0 --to u=0,v=3")),
        7.46,
        1e-3,
    );
}

#[test]
fn a_distance_is_the_sum_of_its_halves() {
    let gamma = Model::from_catalogue("gamma_mean").unwrap();
    let (from, to) = (
        gamma.at(&[1.7, 2.3]).unwrap(),
        gamma
            .at(&[0.881_669_284_957_907_8, 15.611_434_286_603_73])
            .unwrap(),
    );
    let middle = gamma.at(&from.geodesic(&to).unwrap().point(0.5)).unwrap();
    assert_close(
        from.distance(&to).unwrap(),
        from.distance(&middle).unwrap() + middle.distance(&to).unwrap(),
        1e-10,
    );
}

/// The length of `RIDGE` from 0 to 3, from mpmath's quadrature.
const OVER_RIDGE: f64 = 5.128_936_886_358_43;
const RIDGE: &str = "1+10000/(1+(100*(t-1.3))^20)";

#[test]
fn a_narrow_ridge_is_found_in_any_dimension() {
    let line = format!("--parameters t --metric [[{RIDGE}]] --from t=0");
    assert_close(distance(&format!("{line} --to t=3")), OVER_RIDGE, 1e-9);
    assert_close(
        numbers(
            &json(&format!(
                "geodesic {line} --velocity {OVER_RIDGE} --steps 1"
            ))["points"],
        )[1],
        3.0,
        1e-8,
    );

    let plane =
        format!("--parameters t,y --metric [[{RIDGE},0],[0,1]] --from t=0,y=0 --to t=3,y=4");
    assert_close(distance(&plane), OVER_RIDGE.hypot(4.0), 1e-9);
}

/// The metric (1 + f′)² has the length of its line plus the rise of f.
#[test]
fn a_step_adds_its_height_however_it_is_spelt() {
    let slopes = [
        ("1e4*exp(-(1e4*(t-0.7))^2)", PI.sqrt()),
        ("1e-3*exp(-(1e3*(t-2.2))^2)", 1e-6 * PI.sqrt()),
        ("1e3*exp(-1e3*abs(t-1.5))", 2.0),
        ("100*max(0,1-100*abs(t-1.3))", 1.0),
        ("100*(tanh(1e4*(t-1.3))-tanh(1e4*(t-1.31)))", 2.0),
        ("if(abs(t-2)<0.001,1e3*cos(500*pi*(t-2))^2,0)", 1.0),
    ];
    for (slope, rise) in slopes {
        let found = distance(&format!(
            "--parameters t --metric [[(1+{slope})^2]] --from t=0 --to t=3"
        ));
        assert_close(found, 3.0 + rise, 1e-9);
    }
}

#[test]
fn a_step_in_a_density_is_found_by_quadrature_too() {
    let density = "normal_pdf(x, t + 1/(1 + exp(-1000*(t - 1.3))), 1)";
    let model = Model::from_density(density)
        .parameters(["t"])
        .support("x in (-inf, inf)")
        .build()
        .unwrap();
    for method in [Method::Auto, Method::Numeric] {
        let from = model.at(&[0.0]).unwrap().method(method);
        assert_close(
            from.distance(&model.at(&[3.0]).unwrap()).unwrap(),
            4.0,
            1e-9,
        );
    }
}

#[test]
fn what_cannot_be_crossed_is_found_however_narrow() {
    let obstacles = [
        ("--metric [[if(abs(t-1.3)<0.001,1.01,1)]]", "jumps"),
        ("--metric [[if(t<1.31,1,1.5)]]", "jumps"),
        ("--metric [[1+1e-20/(t-1.3)^2]]", "pole"),
        ("--metric [[(t-1.3)^2]]", "singular"),
        ("--metric [[1-2*exp(-(1e4*(t-1.3))^2)]]", "not positive"),
        ("--metric [[1+1e40/(1+(1e20*(t-1.3))^20)]]", "faster than"),
        ("--metric [[1]] --constraints (t-1.3)^2>1e-8", "outside"),
    ];
    for (model, cause) in obstacles {
        let message = refusal(&format!(
            "distance --parameters t {model} --from t=0 --to t=3"
        ));
        assert!(message.contains(cause), "{model}: {message}");
    }
}

/// Along a vertical line of the half-plane a vector keeps its angle, and along a level one it turns steadily.
#[test]
fn transport_follows_a_narrow_excursion_of_a_typed_curve() {
    let carried =
        json("transport normal --curve mu=t,sigma=1/(1+1000*exp(-(1000*(t-0.37))^2)) --vector 1,0");
    let angle = (1.0 + PI.sqrt()) / 2f64.sqrt();
    assert_all_close(
        &numbers(&carried["vector"]),
        &[angle.cos(), -angle.sin() / 2f64.sqrt()],
        1e-8,
    );
}

#[test]
fn typed_decimals_are_taken_as_written() {
    let cases = [
        (
            "normal --from mu=1700000000.001,sigma=0.001 --to mu=1700000000.002,sigma=0.001",
            2f64.sqrt() * 2f64.ln(),
        ),
        (
            "normal --from mu=0,sigma=1 --to mu=0,sigma=1.00000000000000000001",
            2f64.sqrt() * 1e-20,
        ),
        (
            "bernoulli --from p=0.999999999999 --to p=0.99999999999999",
            1.8e-6,
        ),
        ("bernoulli --from p=0.5 --to p=1-1e-20", PI / 2.0 - 2e-10),
        (
            "--parameters t --metric [[1/(t-1700000000)^2]] --from t=1700000000.001 --to t=1700000000.003",
            3f64.ln(),
        ),
        (
            "sphere --from theta=pi/2,phi=pi-1e-12 --to theta=pi/2,phi=2e-12-pi",
            3e-12,
        ),
    ];
    cases
        .into_iter()
        .for_each(|(arguments, expected)| assert_close(distance(arguments), expected, 1e-9));

    let carried =
        |route: &str| numbers(&json(&format!("transport normal {route} --vector 1,0"))["vector"]);
    assert_all_close(
        &carried("--curve mu=1700000000.001+t/1000,sigma=0.001"),
        &carried("--curve mu=t,sigma=1"),
        1e-9,
    );
    assert_all_close(
        &carried("--from mu=1700000000.001,sigma=0.001 --to mu=1700000000.002,sigma=0.002"),
        &carried("--from mu=0,sigma=1 --to mu=1,sigma=2"),
        1e-9,
    );
}

#[test]
fn only_a_smooth_surface_is_known_to_have_unique_geodesics() {
    let is_known = |metric: &str| {
        let line =
            format!("distance --parameters x,y --metric {metric} --from x=1,y=0.8 --to x=2,y=0.9");
        json(&line)["known_shortest"].as_bool().unwrap()
    };
    assert!(is_known("[[exp(2*y),0],[0,1]]"));
    assert!(is_known("[[1+x^2+y^2,0],[0,1+x^2+y^2]]"));
    assert!(!is_known("[[exp(2*min(y,0)),0],[0,1]]"));
    assert!(!is_known("[[1/sqrt(x^2+y^2),0],[0,1/sqrt(x^2+y^2)]]"));
    assert!(!is_known("[[1,0],[0,x^2]]"));
}

#[test]
fn a_path_passes_over_a_pole() {
    let polar = "--parameters r>0,0<=a<2*pi --periodic a --from r=1,a=0 --to r=4,a=pi --metric";
    assert_close(
        distance("sphere --from theta=1,phi=-pi/2 --to theta=1,phi=pi/2"),
        2.0,
        1e-9,
    );
    assert_close(
        distance("sphere --from theta=2.5,phi=0 --to theta=2,phi=3.1415926535"),
        2.0 * PI - 4.5,
        1e-9,
    );
    assert_close(
        distance(&format!("{polar} [[1,0],[0,sinh(r)^2]]")),
        5.0,
        1e-9,
    );
    assert_close(distance(&format!("{polar} [[1/(4*r),0],[0,r]]")), 3.0, 1e-9);
    // The way round the tip of a cone is shorter than the way over it.
    assert_close(
        distance(&format!("{polar} [[1,0],[0,r^2/4]]")),
        17f64.sqrt(),
        1e-9,
    );

    let carried = json("transport sphere --from theta=1,phi=0 --to theta=1,phi=-pi --vector 1,2");
    assert_all_close(&numbers(&carried["vector"]), &[-1.0, -2.0], 1e-9);
    let shot = json("geodesic sphere --from theta=1,phi=1 --velocity -1.5,0 --steps 1");
    assert_all_close(&numbers(&shot["points"][1]), &[0.5, 1.0 - PI], 1e-8);
}

#[test]
fn antipodes_and_their_neighbours_are_joined() {
    assert_close(
        distance("sphere --from theta=1,phi=-2 --to theta=pi-1,phi=pi-2"),
        PI,
        1e-9,
    );
    let miss = 1e-5 * 1f64.hypot(1f64.sin());
    assert_close(
        distance("sphere --from theta=1,phi=0 --to theta=pi-1.00001,phi=pi-0.00001"),
        PI - miss,
        1e-9,
    );
}

/// The expected values are from mpmath's quadrature of the metric along a radius.
#[test]
fn von_mises_distances_run_along_a_radius() {
    assert_close(
        distance("von_mises --from mu=0,kappa=2 --to mu=0,kappa=3"),
        0.332_757_117_888_371_7,
        1e-9,
    );
    assert_close(
        distance("von_mises --from mu=0,kappa=2 --to mu=-pi,kappa=3"),
        2.663_860_291_217_7,
        1e-9,
    );
}

#[test]
fn a_distance_in_many_parameters_is_found() {
    let file =
        "parameters = ['a[1..n]']\nsizes = { n = 32 }\npotential = 'sum(i in 1..n, exp(a[i]))'";
    let model = Model::from_toml(file).unwrap();
    let found = model
        .at(&[0.0; 32])
        .unwrap()
        .distance(&model.at(&[1.0; 32]).unwrap())
        .unwrap();
    assert_close(found, 2.0 * 0.5f64.exp_m1() * 32f64.sqrt(), 1e-9);
}

#[test]
fn a_path_on_a_density_that_is_not_normalised_says_so() {
    let cut =
        "--parameters mu,sigma>0 --support \"x in (-10, 10)\" --density normal_pdf(x,mu,sigma)";
    assert!(
        refusal(&format!(
            "distance {cut} --from mu=0,sigma=1 --to mu=0,sigma=3"
        ))
        .contains("not normalised")
    );
}

#[test]
fn a_search_that_goes_astray_is_tried_from_the_other_end() {
    let factor = "4/(1+x^2+y^2)^2";
    let line = format!(
        "distance --parameters x,y --metric [[{factor},0],[0,{factor}]] --from x=3,y=0 --to x=-2,y=0.5"
    );
    // The chord between the two points of the sphere.
    let chord = 2.0 * (25.25f64 / (10.0 * 5.25)).sqrt();
    crate::common::assert_close(
        json(&line)["distance"].as_f64().unwrap(),
        2.0 * (chord / 2.0).asin(),
        1e-9,
    );
}

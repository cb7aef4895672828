//! The optimiser on the user's own losses.

use divgeo::{Direction, ErrorKind, Expr, Model, Optimiser, StepSize};

use crate::common::{assert_all_close, assert_close};
use crate::{column, model, sample};

#[test]
fn every_optimiser_reaches_the_maximum_likelihood() {
    let gamma = model("gamma");
    let data = column("x", sample(200, |share| -(1.0 - share).ln() + share));
    let expected = gamma.fit(&data).run().unwrap().estimate;

    for direction in [
        Direction::NaturalGradient,
        Direction::ConjugateGradient,
        Direction::Newton { alpha: 0.0 },
        Direction::Newton { alpha: 1.0 },
    ] {
        let descent = gamma
            .optimiser()
            .data(&data)
            .direction(direction)
            .minimise_log_loss(&[5.0, 0.3])
            .unwrap();
        assert!(
            descent.converged && descent.path.len() < 60,
            "{direction:?}"
        );
        assert_all_close(descent.point(), &expected, 1e-7);
    }

    let noisy = gamma
        .optimiser()
        .data(&data)
        .batch(50)
        .step(StepSize::Rate(0.05))
        .iterations(400)
        .minimise_log_loss(&[5.0, 0.3])
        .unwrap();
    assert_all_close(noisy.point(), &expected, 0.15);
}

#[test]
fn a_step_of_set_divergence_has_that_divergence() {
    let beta = model("beta");
    let optimiser = beta
        .optimiser()
        .step(StepSize::Divergence(1e-6))
        .iterations(1);
    let loss = |point: &[f64]| (point[0] - point[1], vec![1.0, -1.0]);
    let descent = optimiser.minimise_with(loss, &[2.0, 3.0]).unwrap();

    let divergence = beta.divergence(&descent.path[0], descent.point()).unwrap();
    assert_close(divergence, 1e-6, 1e-2);
}

#[test]
fn the_natural_path_does_not_depend_on_the_coordinates() {
    let plain = model("normal");
    let logarithmic = plain.to_builder().unconstrained().build().unwrap();

    // How far apart the last sigma is in the two models, after the same time in so many steps.
    let gap = |direction: Direction, steps: usize| {
        let end = |model: &Model, start: f64| {
            let optimiser = model.optimiser().direction(direction).iterations(steps);
            let optimiser = optimiser.step(StepSize::Rate(0.5 / steps as f64));
            let descent = optimiser.minimise("(mu - 2)^2 + (sigma - 0.5)^2", &[0.0, start]);
            descent.unwrap().point()[1]
        };
        (end(&plain, 2.0) - end(&logarithmic, 2f64.ln()).exp()).abs()
    };

    let coarse = gap(Direction::NaturalGradient, 50);
    let fine = gap(Direction::NaturalGradient, 500);
    assert!(fine < coarse / 8.0 && fine < 1e-3, "{coarse} {fine}");
    assert!(gap(Direction::Gradient, 500) > 0.1);
}

#[test]
fn a_descent_tells_a_minimum_from_a_saddle() {
    let normal = model("normal");
    let descend = |loss: &str| normal.optimiser().minimise(loss, &[0.0, 2.0]).unwrap();
    let saddle = descend("log(sigma)^2 - mu^2");
    assert!(saddle.converged && !saddle.is_minimum);
    assert!(descend("log(sigma)^2 + mu^2").is_minimum);
}

#[test]
fn an_optimiser_outlives_what_it_was_made_from() {
    fn prepared() -> Optimiser {
        model("poisson")
            .optimiser()
            .data(&column("k", vec![1.0, 4.0]))
    }

    let optimiser = prepared();
    let descent = std::thread::spawn(move || optimiser.minimise_log_loss(&[1.0]));
    assert_close(descent.join().unwrap().unwrap().point()[0], 2.5, 1e-8);
}

#[test]
fn a_loss_is_taken_as_a_tree_with_its_sharing() {
    // Written out in full, this would have 2⁴⁰ leaves. It vanishes only where mu = 1.
    let mut residual = Expr::symbol("mu") - 1;
    for _ in 0..40 {
        residual = &residual / 2 + residual.tanh() / 2;
    }
    let loss = residual.pow(2) + Expr::symbol("sigma").log().pow(2);

    let descent = model("normal").optimiser().minimise(&loss, &[1.1, 2.0]);
    assert_all_close(descent.unwrap().point(), &[1.0, 1.0], 1e-8);
}

#[test]
fn bad_settings_and_starts_are_refused() {
    let optimiser = || model("normal").optimiser();
    let refusal =
        |optimiser: Optimiser, start: &[f64]| optimiser.minimise("mu^2", start).unwrap_err().kind();

    for bad in [
        optimiser().step(StepSize::Rate(0.0)),
        optimiser().step(StepSize::Divergence(f64::NAN)),
        optimiser().damping(-1.0),
        optimiser().batch(0),
    ] {
        assert_eq!(refusal(bad, &[1.0, 1.0]), ErrorKind::Input);
    }
    assert_eq!(refusal(optimiser(), &[1.0]), ErrorKind::Input);
    assert_eq!(refusal(optimiser(), &[1.0, -1.0]), ErrorKind::Outside);
}

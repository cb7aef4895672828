//! A perceptron with two hidden units, trained by plain and by natural gradient. It writes `perceptron.svg`.
//!
//! Where the two units are equal the metric loses rank. Plain gradient descent stalls on the plateau near there;
//! the natural gradient takes long steps in the directions that the metric finds short, and leaves it.

use std::error::Error;

use divgeo::{Data, Descent, Direction, Model, Quantity, StepSize};
use plotters::prelude::*;

const STEPS: usize = 1500;

/// The mean squared error at each step of both methods.
fn train() -> divgeo::Result<[Vec<f64>; 2]> {
    let network =
        Model::from_density("normal_pdf(y, f, 1)").define("f", "v1*tanh(w1*x) + v2*tanh(w2*x)");
    let model = network
        .parameters(["v1", "w1", "v2", "w2"])
        .covariates(["x"])
        .support("y in (-inf, inf)")
        .build()?;

    // The teacher has one slow unit and one fast.
    let x: Vec<f64> = (1..=40).map(|index| f64::from(index) / 10.0).collect();
    let y = x
        .iter()
        .map(|x| (0.4 * x).tanh() + (3.0 * x).tanh())
        .collect();
    let data = Data::new([("x", x), ("y", y)])?;

    for (place, point) in [
        ("at the teacher", [1.0, 0.4, 1.0, 3.0]),
        ("at equal units", [1.0, 1.1, 1.0, 1.1]),
    ] {
        let rank = model
            .at(&point)?
            .data(&data)?
            .evaluate(&[Quantity::Metric])?
            .rank;
        println!("The metric has rank {rank} {place}.");
        assert_eq!(rank, if point[1] == point[3] { 2 } else { 4 });
    }

    let run = |direction: Direction, rate: f64| {
        let optimiser = model
            .optimiser()
            .data(&data)
            .direction(direction)
            .step(StepSize::Rate(rate))
            .damping(1e-4)
            .iterations(STEPS)
            .tolerance(1e-5);
        optimiser
            .minimise("(y - f)^2/2", &[0.2, 0.5, 0.2, 0.500_001])
            .map(|Descent { losses, .. }| losses.iter().map(|loss| 2.0 * loss).collect::<Vec<_>>())
    };
    let plain = run(Direction::Gradient, 0.1)?;
    let natural = run(Direction::NaturalGradient, 0.1)?;

    let last = |errors: &[f64]| errors[errors.len() - 1];
    println!(
        "Plain gradient: error {:.1e} after {} steps. Natural gradient: {:.1e} after {}.",
        last(&plain),
        plain.len() - 1,
        last(&natural),
        natural.len() - 1
    );
    assert!(last(&plain) > 0.9 * plain[STEPS / 3] && last(&natural) < 1e-4 * last(&plain));
    Ok([plain, natural])
}

fn main() -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new("perceptron.svg", (720, 460)).into_drawing_area();
    page.fill(&WHITE)?;

    let mut builder = ChartBuilder::on(&page);
    builder
        .caption(
            "Leaving the plateau near equal hidden units",
            ("sans-serif", 22),
        )
        .margin(14)
        .x_label_area_size(48)
        .y_label_area_size(72);
    let mut chart =
        builder.build_cartesian_2d((1.0..STEPS as f64).log_scale(), (1e-9..3.0).log_scale())?;

    let mut mesh = chart.configure_mesh();
    mesh.x_desc("step")
        .y_desc("mean squared error")
        .x_label_formatter(&|step| format!("{step}"))
        .y_label_formatter(&|error| format!("{error:.0e}"));
    mesh.label_style(("sans-serif", 16))
        .light_line_style(TRANSPARENT)
        .bold_line_style(RGBColor(235, 235, 235))
        .draw()?;

    let pens = [
        ("plain gradient", RGBColor(213, 94, 0)),
        ("natural gradient", RGBColor(0, 114, 178)),
    ];
    for (errors, (name, colour)) in train()?.into_iter().zip(pens) {
        let points: Vec<(f64, f64)> = (1..)
            .map(f64::from)
            .zip(errors)
            .filter(|point| point.1 > 1e-9)
            .collect();
        chart
            .draw_series([PathElement::new(points, colour.stroke_width(2))])?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerLeft)
        .label_font(("sans-serif", 16))
        .draw()?;
    Ok(page.present()?)
}

#[test]
fn runs() {
    train().unwrap();
}

//! Pictures.

use crate::common::stdout;
use crate::model;

#[test]
fn every_kind_of_plot_is_labelled_svg() {
    let ends = "--from mu=0,sigma=1 --to mu=2,sigma=2";
    for (flags, label) in [
        ("", "Circles"),
        ("--kind curvature", "−1 throughout"),
        ("--kind jeffreys --axes sigma", "√det g"),
        (ends, "α = −1 (m)"),
        (&format!("{ends} --kind densities"), "t = 0.5"),
    ] {
        let svg = stdout(&format!("plot normal {flags} --name a<b&c"));
        assert!(
            svg.starts_with("<svg")
                && svg.contains(label)
                && svg.contains("a&lt;b&amp;c")
                && !svg.contains("NaN"),
            "{flags}"
        );
    }
}

#[test]
fn a_plot_refuses_the_points_of_a_model_of_another_size() {
    let point = model("poisson").at(&[1.0]).unwrap();
    let plot = model("normal").plot();
    let pictures = [
        plot.clone().at(&point).ellipses(),
        plot.clone().at(&point).curvature(),
        plot.geodesics(&point, &point, &[0]),
        plot.densities(&point, &point),
    ];
    for picture in pictures {
        assert!(picture.unwrap_err().message().contains("another model"));
    }
}

//! The library's side of the benchmarks. `benches/compare.py` runs it beside the peers; alone, it prints JSON lines.
//!
//! Arguments: a task, or none for all. `distances` takes its ends as a JSON list of `[model, from, to]`.

use std::hint::black_box;
use std::time::Instant;

use divgeo::{Data, Method, Model, Quantity, Result};
use serde_json::json;

const POINTS: usize = 100_000;

/// The median time of `work`, in seconds.
fn seconds<T>(repeats: usize, mut work: impl FnMut() -> T) -> f64 {
    let mut time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..repeats).map(&mut time).collect();
    times.sort_by(f64::total_cmp);
    times[repeats / 2]
}

/// Numbers spread evenly over (0, 1), in a different order for each stream.
fn spread(stream: usize) -> impl Iterator<Item = f64> {
    let step = [2.0f64, 3.0, 5.0, 7.0, 11.0, 13.0][stream].sqrt();
    (1..).map(move |index| (f64::from(index) * step).fract())
}

fn points(model: &Model, count: usize) -> Vec<f64> {
    let column = |(axis, [low, high]): (usize, [f64; 2])| {
        let (low, high) = if high.is_finite() {
            (-0.8, 0.8)
        } else if low.is_finite() {
            (0.5, 5.0)
        } else {
            (-2.0, 2.0)
        };
        spread(axis)
            .take(count)
            .map(move |share| low + share * (high - low))
    };
    model
        .ranges()
        .into_iter()
        .enumerate()
        .flat_map(column)
        .collect()
}

fn kernels(is_parallel: bool) -> Result<()> {
    for name in if is_parallel {
        ["beta", "student_t", "von_mises"]
    } else {
        ["normal", "gamma", "bivariate_normal"]
    } {
        let model = Model::from_catalogue(name)?;
        let (kernel, points) = (model.kernel(&Quantity::DEFAULT)?, points(&model, POINTS));
        let mut out = vec![0.0; kernel.outputs() * POINTS];
        kernel.eval(&points, &mut out)?;
        let first: Vec<f64> = points.iter().chain(&out).copied().step_by(POINTS).collect();
        let serial = seconds(31, || kernel.eval(&points, &mut out));
        let other = if is_parallel {
            seconds(31, || kernel.eval_parallel(&points, &mut out))
        } else {
            seconds(31, || black_box(&mut out).fill(black_box(1.5)))
        };
        let [own, other] = [serial, other].map(|time| time * 1e9 / POINTS as f64);
        println!(
            "{}",
            json!({ "model": name, "ns": own, if is_parallel { "parallel_ns" } else { "fill_ns" }: other, "first_row": first })
        );
    }
    Ok(())
}

fn christoffel() -> Result<()> {
    for name in ["gamma_mean", "beta"] {
        let model = Model::from_catalogue(name)?;
        let at = model
            .at(if name == "beta" {
                &[2.3, 1.7]
            } else {
                &[1.7, 2.3]
            })?
            .method(Method::Numeric);
        let (numeric, exact) = (
            at.get(Quantity::Christoffel)?,
            at.clone()
                .method(Method::Symbolic)
                .get(Quantity::Christoffel)?,
        );
        let error = numeric
            .entries()
            .iter()
            .zip(exact.entries())
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f64::max);
        println!(
            "{}",
            json!({ "model": name, "seconds": seconds(101, || at.get(Quantity::Christoffel)), "error": error })
        );
    }
    Ok(())
}

fn distances(ends: &str) -> Result<()> {
    for (name, from, to) in serde_json::from_str::<Vec<(String, Vec<f64>, Vec<f64>)>>(ends)
        .expect("a list of [model, from, to]")
    {
        let model = Model::from_catalogue(&name)?;
        let distance = || model.at(&from)?.distance(&model.at(&to)?);
        println!(
            "{}",
            json!({ "model": name, "distance": distance()?, "seconds": seconds(21, distance) })
        );
    }
    Ok(())
}

/// A perceptron with 50 weights, trained on 1,000 rows.
fn network() -> Result<()> {
    let model = Model::from_density(
        "normal_pdf(y, c + d*x1 + sum(i in 1..12, v[i]*tanh(a[i]*x1 + b[i]*x2 + w[i])), 1)",
    )
    .parameters(["c", "d", "v[1..12]", "a[1..12]", "b[1..12]", "w[1..12]"])
    .covariates(["x1", "x2"])
    .support("y in (-inf, inf)")
    .build()?;
    let [x1, x2] = [0, 1].map(|stream| {
        spread(stream)
            .take(1000)
            .map(|share| 4.0 * share - 2.0)
            .collect::<Vec<_>>()
    });
    let y = x1.iter().zip(&x2).map(|(a, b)| (a * b).sin()).collect();
    let (data, start) = (
        Data::new([("x1", x1), ("x2", x2), ("y", y)])?,
        spread(2)
            .take(50)
            .map(|share| 2.0 * share - 1.0)
            .collect::<Vec<_>>(),
    );
    let (began, descent) = (
        Instant::now(),
        model
            .optimiser()
            .data(&data)
            .damping(1e-4)
            .iterations(30)
            .minimise_log_loss(&start)?,
    );
    let squared_error = |loss: f64| 2.0 * loss - std::f64::consts::TAU.ln();
    let errors = [descent.losses[0], descent.losses[descent.losses.len() - 1]].map(squared_error);
    println!(
        "{}",
        json!({ "steps": descent.path.len() - 1, "seconds": began.elapsed().as_secs_f64(), "squared_errors": errors })
    );
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"))
        .collect();
    let wants = |task: &str| arguments.first().is_none_or(|first| first == task);
    let ends = arguments.get(1).map_or(
        r#"[["gamma", [2, 1], [7, 0.5]], ["beta", [1, 10], [10, 1]]]"#,
        String::as_str,
    );
    let tasks: [(&str, &dyn Fn() -> Result<()>); 5] = [
        ("kernels", &|| kernels(false)),
        ("parallel", &|| kernels(true)),
        ("christoffel", &christoffel),
        ("distances", &|| distances(ends)),
        ("network", &network),
    ];
    tasks
        .iter()
        .filter(|task| wants(task.0))
        .try_for_each(|task| task.1())
}

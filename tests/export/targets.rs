//! The languages, and the tools that run them.
//!
//! Rust always runs. The others run where they are installed, or must if `DIVGEO_REQUIRE_TOOLS` lists their tool.

use clap::ValueEnum;
use divgeo::Language;

use crate::common::{has_module, is_installed};
use crate::programs::Call::{self, Arrays, Gradient, Jit, Singly};

/// PyTorch often has an interpreter of its own.
const TORCH_PYTHON: &str = "${DIVGEO_TORCH_PYTHON:-python3}";

#[derive(Clone)]
pub struct Target {
    /// As it is given to `--to`.
    pub name: &'static str,
    pub extension: &'static str,
    /// Its name in `DIVGEO_REQUIRE_TOOLS`.
    tool: &'static str,
    /// A shell command that succeeds if it is installed.
    probe: String,
    pub calls: &'static [Call],
    /// The number of models that it takes by default, which is less where compiling is slow.
    pub share: usize,
}

impl Target {
    pub fn all() -> Vec<Self> {
        let target = |name, extension, tool, probe: &str, calls, share| Self {
            name,
            extension,
            tool,
            probe: probe.into(),
            calls,
            share,
        };

        vec![
            target(
                "jax",
                "py",
                "python3",
                &has_module("python3", "jax"),
                &[Arrays, Jit, Gradient][..],
                1,
            ),
            target("julia", "jl", "julia", "julia --version", &[Singly], 3),
            target(
                "torch",
                "py",
                "torch",
                &has_module(TORCH_PYTHON, "torch"),
                &[Arrays, Gradient],
                3,
            ),
            target(
                "stan",
                "stan",
                "stanc",
                "stanc --version",
                &[Singly, Gradient],
                4,
            ),
            target(
                "r",
                "R",
                "Rscript",
                "Rscript --version",
                &[Arrays, Singly],
                3,
            ),
            target(
                "python",
                "py",
                "python3",
                &has_module("python3", "scipy"),
                &[Arrays, Singly],
                8,
            ),
            target("rust", "rs", "rustc", "rustc --version", &[Singly], 6),
            target("c", "c", "cc", "cc --version", &[Singly], 14),
        ]
    }

    pub fn named(name: &str) -> Self {
        Self::all()
            .into_iter()
            .find(|own| own.name == name)
            .unwrap()
    }

    pub fn language(&self) -> Language {
        Language::from_str(self.name, true).unwrap()
    }

    /// The interpreter of one of the Python targets, as a shell word.
    pub fn python(&self) -> &'static str {
        if self.name == "torch" {
            TORCH_PYTHON
        } else {
            "python3"
        }
    }

    pub fn is_installed(&self) -> bool {
        is_installed(self.tool, &self.probe)
    }
}

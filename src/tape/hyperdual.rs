//! Mixed partial derivatives, up to the fourth, as further nodes of a graph.
//!
//! Each node is taken at inputs shifted by nilpotent ε₁…ε₄, one for each derivative, and the coefficient of their
//! product follows from its operands' by the hyper-dual [`rule`]. Coefficients are remembered by node and directions,
//! so that all derivatives share their lower orders.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dual::rule;
use super::graph::{Graph, Id, Kind, ONE, Op, Wire, ZERO};
use super::program::Tape;
use crate::error::{Error, Hint, Result};
use crate::expr::{Expr, Func, Name, Node};

/// The most symbols that can be differentiated in: one bit of a mask each.
pub(crate) const MAX_ACTIVE: usize = 128;

/// The inputs to differentiate in, sorted, with repeats.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Seeds([u8; 4], u8);

impl Seeds {
    fn all(&self) -> &[u8] {
        &self.0[..self.1 as usize]
    }

    /// Those whose bit is set.
    fn subset(self, bits: u8) -> Self {
        let mut chosen = Self::default();
        for (_, seed) in self
            .all()
            .iter()
            .enumerate()
            .filter(|(index, _)| bits >> index & 1 == 1)
        {
            (chosen.0[chosen.1 as usize], chosen.1) = (*seed, chosen.1 + 1);
        }
        chosen
    }
}

impl std::hash::Hash for Seeds {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(u32::from_le_bytes(self.0)) << 8 | u64::from(self.1));
    }
}

/// Gives the derivatives of inputs that are themselves functions of the active ones.
pub(crate) type Jets<'a> = &'a dyn Fn(usize, &[u8]) -> Wire;

pub(crate) struct Differentiator<'a> {
    jets: Option<(usize, Jets<'a>)>,
    graph: Graph,
    source: Tape,
    /// The active inputs on which each node of `source` depends.
    masks: Vec<u128>,
    values: Vec<Id>,
    coefficients: FxHashMap<(Id, Seeds), Id>,
    series: FxHashMap<(Id, usize), Id>,
    /// A function's derivatives so far, in placeholder arguments.
    templates: FxHashMap<Kind, Vec<Expr>>,
}

const PLACEHOLDERS: [&str; 3] = ["#0", "#1", "#2"];

/// Rewrites powers whose exponent varies, and refuses derivatives in an order or shape.
fn differentiable(expr: &Expr, active: &[Name]) -> Result<Expr> {
    let mut refused = None;
    let rewritten = expr.rewrite(&mut |expr| match expr.node() {
        Node::Power([base, exponent]) if exponent.mentions_any(active) => {
            (exponent * base.log()).exp()
        }
        Node::Call(function, arguments)
            if !matches!(function, Func::If(_)) && function.definition(arguments).is_none() =>
        {
            if arguments[..arguments.len() - 1]
                .iter()
                .any(|shape| shape.mentions_any(active))
            {
                refused = Some(function.name().trim_start_matches("log_"));
            }
            expr
        }
        _ => expr,
    });
    refused.map_or(Ok(rewritten), |name| {
        let error = Error::input(format!(
            "`{name}` cannot be differentiated in its order or shape"
        ));
        Err(error.with_hint(Hint::MakeConstant(None)))
    })
}

impl<'a> Differentiator<'a> {
    /// Prepares to differentiate `exprs` in the first `active` of `names`, each of which stands for its wire.
    pub(crate) fn new(
        graph: &Graph,
        exprs: &[Expr],
        names: &[Name],
        wires: &[Wire],
        active: usize,
    ) -> Result<Self> {
        Self::composite(graph, exprs, names, wires, active, None)
    }

    /// As [`Differentiator::new`], where the inputs from a given one on have the given derivatives.
    pub(crate) fn composite(
        graph: &Graph,
        exprs: &[Expr],
        names: &[Name],
        wires: &[Wire],
        active: usize,
        jets: Option<(usize, Jets<'a>)>,
    ) -> Result<Self> {
        let first_jet = jets.map_or(names.len(), |jets| jets.0);
        let varying = [&names[..active], &names[first_jet..]].concat();
        let exprs = exprs
            .iter()
            .map(|expr| differentiable(expr, &varying))
            .collect::<Result<Vec<_>>>()?;
        let source = Tape::compile_keeping_markers(&exprs, names);
        let (mut masks, mut values): (Vec<u128>, Vec<Id>) = (Vec::new(), Vec::new());
        for op in source.ops() {
            let mask = op
                .operands()
                .iter()
                .fold(0, |mask, operand| mask | masks[*operand as usize]);
            let mut operands: SmallVec<[Id; 3]> = op
                .operands()
                .iter()
                .map(|operand| values[*operand as usize])
                .collect();
            // At a switch that moves with the inputs there is no derivative, so there the choice is undefined.
            let strict_sign = |id: Id| graph.wire(id).apply(Func::Sign).recip().id;
            if matches!(op.kind, Kind::Select(_)) && masks[op.slots[0] as usize] != 0 {
                operands[0] = strict_sign(operands[0]);
            }
            values.push(match op.kind {
                Kind::Input(index) => wires[index as usize].id,
                Kind::Number(index) => graph.number(source.number(index).clone()).id,
                Kind::Call(Func::Sign, _) if mask != 0 => strict_sign(operands[0]),
                kind => graph.make(kind, &operands),
            });
            masks.push(match op.kind {
                Kind::Input(index) if (index as usize) < active => 1 << index,
                Kind::Input(index) if index as usize >= first_jet => u128::MAX,
                Kind::Call(Func::Frozen | Func::Estimate, _) => 0,
                _ => mask,
            });
        }
        let (coefficients, series, templates) = Default::default();
        Ok(Self {
            jets,
            graph: graph.clone(),
            source,
            masks,
            values,
            coefficients,
            series,
            templates,
        })
    }

    /// The derivative of expression number `output` in the active inputs `seeds`, of which there are at most four.
    pub(crate) fn derivative(&mut self, output: usize, seeds: &[usize]) -> Wire {
        let mut sorted = Seeds(
            std::array::from_fn(|index| seeds.get(index).map_or(0, |seed| *seed as u8)),
            seeds.len() as u8,
        );
        sorted.0[..seeds.len()].sort_unstable();
        let id = self.coefficient(self.source.outputs()[output], sorted);
        self.graph.wire(id)
    }

    /// The slopes of all the functions that were differentiated. A zero coefficient can hide an infinite slope,
    /// so the derivatives stand only where all of these are defined.
    pub(crate) fn slopes(&mut self) -> Vec<Wire> {
        let (mut pending, mut seen, mut slopes) = (
            self.source.outputs().to_vec(),
            vec![false; self.masks.len()],
            Vec::new(),
        );
        while let Some(node) = pending.pop() {
            if self.masks[node as usize] == 0 || std::mem::replace(&mut seen[node as usize], true) {
                continue;
            }
            let op = self.source.ops()[node as usize];
            match op.kind {
                Kind::Select(_) => {
                    slopes.push(self.values[node as usize]);
                    let taken = op.slots[1..].iter().find(|branch| {
                        self.values[**branch as usize] == self.values[node as usize]
                    });
                    match taken.filter(|_| {
                        self.values[op.slots[1] as usize] != self.values[op.slots[2] as usize]
                    }) {
                        Some(branch) => pending.push(*branch),
                        None => {
                            slopes.push(self.condition(op));
                            pending.extend(&op.slots[1..]);
                        }
                    }
                    continue;
                }
                Kind::Recip | Kind::Call(..) => slopes.extend([
                    self.values[node as usize],
                    self.function_derivative(node, 1),
                ]),
                _ => {}
            }
            pending.extend(op.operands());
        }
        slopes.into_iter().map(|id| self.graph.wire(id)).collect()
    }

    fn condition(&self, select: Op) -> Id {
        let value = self.graph.wire(self.values[select.slots[0] as usize]);
        if self.masks[select.slots[0] as usize] == 0 {
            value.id
        } else {
            value.apply(Func::Sign).recip().id
        }
    }

    fn coefficient(&mut self, node: Id, seeds: Seeds) -> Id {
        if seeds.1 == 0 {
            return self.values[node as usize];
        }
        if seeds
            .all()
            .iter()
            .any(|seed| self.masks[node as usize] >> seed & 1 == 0)
        {
            return ZERO;
        }
        if let Some(known) = self.coefficients.get(&(node, seeds)) {
            return *known;
        }
        let op = self.source.ops()[node as usize];
        let id = match op.kind {
            Kind::Input(index)
                if let Some((first, jets)) = self.jets.filter(|jets| index as usize >= jets.0) =>
            {
                jets(index as usize - first, seeds.all()).id
            }
            Kind::Input(_) => [ZERO, ONE][usize::from(seeds.1 == 1)],
            Kind::Add | Kind::Sub | Kind::Neg => {
                let parts: SmallVec<[Id; 3]> = op
                    .operands()
                    .iter()
                    .map(|operand| self.coefficient(*operand, seeds))
                    .collect();
                self.graph.make(op.kind, &parts)
            }
            Kind::Select(_) => {
                let parts = [
                    self.condition(op),
                    self.coefficient(op.slots[1], seeds),
                    self.coefficient(op.slots[2], seeds),
                ];
                self.graph.make(op.kind, &parts)
            }
            _ => self.nonlinear(node, op, seeds),
        };
        self.coefficients.insert((node, seeds), id);
        id
    }

    fn nonlinear(&mut self, node: Id, op: Op, seeds: Seeds) -> Id {
        let (rule, last, mut sum) = (
            rule(seeds.all().len()),
            op.operands()[op.operands().len() - 1],
            ZERO,
        );
        let reach = |operand: Id| {
            seeds.all().iter().rev().fold(0, |bits, seed| {
                bits << 1 | (self.masks[operand as usize] >> seed & 1) as u8
            })
        };
        let (operands, terms) = if op.kind == Kind::Mul {
            ([op.slots[0], last], &rule.product)
        } else {
            ([last; 2], &rule.function)
        };
        let reaches = operands.map(reach);
        for term in terms.iter().filter(|term| {
            term.iter()
                .zip(reaches)
                .all(|(bits, reach)| bits & !reach == 0)
        }) {
            let mut product = ONE;
            for (place, bits) in term.iter().enumerate() {
                if product != ZERO {
                    let factor = self.coefficient(operands[place.min(1)], seeds.subset(*bits));
                    product = self.graph.make(Kind::Mul, &[product, factor]);
                }
            }
            if op.kind != Kind::Mul && product != ZERO {
                let slope = self.function_derivative(node, term.len());
                product = self.graph.make(Kind::Mul, &[product, slope]);
            }
            sum = self.graph.make(Kind::Add, &[sum, product]);
        }
        sum
    }

    /// The derivative of this order of the function at `node`.
    #[inline(never)] // Keeps its temporaries out of the recursion's frames.
    fn function_derivative(&mut self, node: Id, order: usize) -> Id {
        if let Some(known) = self.series.get(&(node, order)) {
            return *known;
        }
        let op = self.source.ops()[node as usize];
        let names = &PLACEHOLDERS[..op.operands().len()];
        let arguments: Vec<Expr> = names.iter().map(|name| Expr::symbol(name)).collect();
        let derivatives = self
            .templates
            .entry(op.kind)
            .or_insert_with(|| match op.kind {
                Kind::Call(function, _) => vec![function.derivative(&arguments)],
                _ => vec![-arguments[0].pow(-2)],
            });
        while derivatives.len() < order {
            derivatives.push(derivatives[derivatives.len() - 1].derivative(names[names.len() - 1]));
        }
        let wires: Vec<Wire> = op
            .operands()
            .iter()
            .map(|operand| self.graph.wire(self.values[*operand as usize]))
            .collect();
        let names: Vec<Name> = names.iter().map(|name| Name::from(*name)).collect();
        let id = self
            .graph
            .compile(&derivatives[order - 1..order], &names, &wires)[0]
            .id;
        self.series.insert((node, order), id);
        id
    }
}

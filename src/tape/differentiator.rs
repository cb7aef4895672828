//! Mixed partial derivatives, up to the fourth, as further nodes of a graph.
//!
//! This is forward-mode automatic differentiation, done once on the graph and not at each point. A node's derivative
//! follows from its operands' by the product and chain [`rules`], and is the coefficient that hyper-dual
//! arithmetic would compute. Each is remembered, so that all derivatives share their lower orders.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::binder::with_fixed_ends;
use super::graph::{Graph, Wire};
use super::op::{Id, Kind, ONE, Op, ZERO};
use super::program::Tape;
use super::rules::{self, MAX_ORDER, Subset};
use crate::error::Result;
use crate::expr::functions::{MAX_ARITY, MultiIndex, placeholders};
use crate::expr::{Expr, Func, Name, Node};

/// Some of the *active* inputs, which are those that derivatives are taken in, with one bit for each.
type InputSet = u128;

/// The most symbols that can be differentiated in.
pub(crate) const MAX_ACTIVE: usize = InputSet::BITS as usize;

/// Terms of the chain rule: a derivative of the outer function, and the product of inner ones that it multiplies.
type ChainTerms = SmallVec<[(MultiIndex, Id); 2]>;

/// The inputs that one derivative is taken in, sorted, with repeats.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Seeds {
    inputs: [u8; MAX_ORDER],
    order: u8,
}

impl Seeds {
    fn new(inputs: &[usize]) -> Self {
        let mut seeds = Self::default();
        for input in inputs {
            seeds.push(*input as u8);
        }
        seeds.inputs[..inputs.len()].sort_unstable();
        seeds
    }

    fn push(&mut self, input: u8) {
        self.inputs[self.order()] = input;
        self.order += 1;
    }

    fn order(self) -> usize {
        self.order.into()
    }

    fn all(&self) -> &[u8] {
        &self.inputs[..self.order()]
    }

    /// The lower derivative that keeps the differentiations at the positions in `subset`.
    fn subset(self, subset: Subset) -> Self {
        let mut chosen = Self::default();
        for (index, input) in self.all().iter().enumerate() {
            if subset >> index & 1 == 1 {
                chosen.push(*input);
            }
        }
        chosen
    }

    /// The positions of the differentiations that are in one of `inputs`.
    fn within(self, inputs: InputSet) -> Subset {
        let is_within = |input: &u8| (inputs >> input & 1) as Subset;
        let from_last = self.all().iter().rev();
        from_last.fold(0, |subset, input| subset << 1 | is_within(input))
    }
}

/// One word hashes faster than the fields would.
impl std::hash::Hash for Seeds {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(u32::from_le_bytes(self.inputs)) << 8 | u64::from(self.order));
    }
}

/// `jets(k, inputs)` is the derivative, in the active `inputs`, of the k-th *dependent* input: one that is itself a
/// function of the active ones.
pub(crate) type Jets<'a> = &'a dyn Fn(usize, &[u8]) -> Wire;

/// Adds the derivatives of some expressions to a graph, as they are asked for.
///
/// The expressions are first compiled apart, as the `source`. The graph may give two names the same wire, as it does
/// the two points of a divergence, and must not cancel them against each other before they are differentiated.
pub(crate) struct Differentiator<'a> {
    graph: Graph,
    source: Tape,
    /// The first input that is a function of the active ones, as all later ones are. Without any, it is past the last.
    first_dependent: usize,
    jets: Option<Jets<'a>>,
    /// For each node of `source`, the active inputs on which it depends.
    dependencies: Vec<InputSet>,
    /// For each node of `source`, its value in `graph`.
    values: Vec<Id>,
    derivatives: FxHashMap<(Id, Seeds), Id>,
    /// The derivatives of each node's own function, at its arguments.
    function_derivatives: FxHashMap<(Id, MultiIndex), Id>,
    /// The derivatives of each function so far, as formulas in placeholders.
    templates: FxHashMap<(Kind, MultiIndex), Expr>,
}

/// Rewrites powers whose exponent varies, and binders so that they can be differentiated under the sign.
fn differentiable(expr: &Expr, varying: &[Name]) -> Expr {
    expr.rewrite(&mut |expr| match expr.node() {
        Node::Power([base, exponent]) if exponent.mentions_any(varying) => {
            (exponent * base.log()).exp()
        }
        Node::Binder(closure, parts) if expr.mentions_any(varying) => {
            let within = |body: &Expr| differentiable(body, varying);
            with_fixed_ends(&closure.opened(parts), varying, &within)
        }
        _ => expr,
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
        dependent: Option<(usize, Jets<'a>)>,
    ) -> Result<Self> {
        let (first_dependent, jets) = dependent.unzip();
        let first_dependent = first_dependent.unwrap_or(names.len());
        let varying = [&names[..active], &names[first_dependent..]].concat();
        let exprs = exprs.iter().map(|expr| differentiable(expr, &varying));
        let exprs: Vec<Expr> = exprs.collect();

        let mut differentiator = Self {
            graph: graph.clone(),
            source: Tape::compile_keeping_markers(&exprs, names),
            first_dependent,
            jets,
            dependencies: Vec::new(),
            values: Vec::new(),
            derivatives: FxHashMap::default(),
            function_derivatives: FxHashMap::default(),
            templates: FxHashMap::default(),
        };
        for node in 0..differentiator.source.ops().len() {
            let op = differentiator.source.ops()[node];
            let value = differentiator.copy_to_graph(op, wires);
            let inputs = differentiator.dependencies_of(op, active);
            differentiator.values.push(value);
            differentiator.dependencies.push(inputs);
        }
        Ok(differentiator)
    }

    /// The value of `op`, whose operands have been copied already.
    fn copy_to_graph(&self, op: Op, wires: &[Wire]) -> Id {
        let operands = op.operands().iter().map(|operand| self.value(*operand));
        let mut operands: SmallVec<[Id; MAX_ARITY]> = operands.collect();

        match op.kind {
            Kind::Input(index) => wires[index as usize].id,
            Kind::Number(index) => self.graph.number(self.source.number(index).clone()).id,
            Kind::Call(Func::Sign, _) if self.varies(op.slots[0]) => self.switch(op.slots[0]),
            Kind::Select(_) => {
                operands[0] = self.switch(op.slots[0]);
                self.graph.make(op.kind, &operands)
            }
            kind => self.graph.make(kind, &operands),
        }
    }

    /// The active inputs on which `op` depends. A dependent input counts as depending on all.
    fn dependencies_of(&self, op: Op, active: usize) -> InputSet {
        match op.kind {
            Kind::Input(index) if (index as usize) < active => 1 << index,
            Kind::Input(index) if index as usize >= self.first_dependent => InputSet::MAX,
            Kind::Call(Func::Frozen | Func::Estimate, _) => 0,
            _ => {
                let operands = op.operands().iter();
                operands.fold(0, |set, operand| set | self.dependencies[*operand as usize])
            }
        }
    }

    fn value(&self, node: Id) -> Id {
        self.values[node as usize]
    }

    fn varies(&self, node: Id) -> bool {
        self.dependencies[node as usize] != 0
    }

    /// What a choice by the sign of `node` is made on. If the node varies, there is no derivative where it is zero, so
    /// the choice is by 1/sign, which is undefined there.
    fn switch(&self, node: Id) -> Id {
        if self.varies(node) {
            let sign = self.graph.wire(self.value(node)).apply(Func::Sign);
            sign.recip().id
        } else {
            self.value(node)
        }
    }

    /// The derivative of expression number `output` in the active `inputs`, of which there are at most four.
    pub(crate) fn derivative(&mut self, output: usize, inputs: &[usize]) -> Wire {
        let id = self.derivative_of(self.source.outputs()[output], Seeds::new(inputs));
        let derivative = self.graph.wire(id);

        #[cfg(test)]
        let derivative = super::tests::spoilt(derivative, inputs.len());
        derivative
    }

    /// The slopes of all the functions that were differentiated. A zero coefficient can hide an infinite slope,
    /// so the derivatives stand only where all of these are defined.
    pub(crate) fn slopes(&mut self) -> Vec<Wire> {
        let mut pending = self.source.outputs().to_vec();
        let mut is_seen = vec![false; self.values.len()];
        let mut slopes = Vec::new();

        while let Some(node) = pending.pop() {
            if !self.varies(node) || is_seen[node as usize] {
                continue;
            }
            is_seen[node as usize] = true;

            let op = self.source.ops()[node as usize];
            match op.kind {
                Kind::Select(_) => {
                    slopes.push(self.value(node));
                    if let Some(branch) = self.settled_branch(node, op) {
                        pending.push(branch);
                    } else {
                        slopes.push(self.switch(op.slots[0]));
                        pending.extend(&op.operands()[1..]);
                    }
                }
                Kind::Recip | Kind::Call(..) => {
                    slopes.push(self.value(node));
                    for (position, operand) in op.operands().iter().enumerate() {
                        if self.varies(*operand) {
                            let index = MultiIndex::default().raised(position);
                            slopes.push(self.function_derivative(node, index));
                        }
                    }
                    pending.extend(op.operands());
                }
                Kind::Binder => slopes.push(self.value(node)),
                _ => pending.extend(op.operands()),
            }
        }
        slopes.into_iter().map(|id| self.graph.wire(id)).collect()
    }

    /// The branch that the choice at `node` always takes, if the graph could settle its condition.
    fn settled_branch(&self, node: Id, choice: Op) -> Option<Id> {
        let [_, yes, no, _] = choice.slots;
        if self.value(yes) == self.value(no) {
            return None;
        }
        let is_taken = |branch: &Id| self.value(*branch) == self.value(node);
        [yes, no].into_iter().find(is_taken)
    }

    fn derivative_of(&mut self, node: Id, seeds: Seeds) -> Id {
        if seeds.order() == 0 {
            return self.value(node);
        }
        let inputs = self.dependencies[node as usize];
        if seeds.all().iter().any(|input| inputs >> input & 1 == 0) {
            return ZERO;
        }
        if let Some(known) = self.derivatives.get(&(node, seeds)) {
            return *known;
        }

        let op = self.source.ops()[node as usize];
        let derivative = match op.kind {
            Kind::Input(index) => self.input_derivative(index as usize, seeds),
            Kind::Number(_) | Kind::Constant(_) => ZERO,
            // Ends that move have been made to stand still, so this is never needed.
            Kind::Variable(_) => self.graph.make(Kind::Recip, &[ZERO]),
            Kind::Binder => {
                let [variable, body, ..] = op.slots;
                let parts = [self.value(variable), self.derivative_of(body, seeds)];
                self.graph.make(op.kind, &parts)
            }
            Kind::Add | Kind::Sub | Kind::Neg => {
                let operands = op.operands().iter();
                let parts = operands.map(|operand| self.derivative_of(*operand, seeds));
                let parts: SmallVec<[Id; MAX_ARITY]> = parts.collect();
                self.graph.make(op.kind, &parts)
            }
            Kind::Select(_) => {
                let [condition, yes, no, _] = op.slots;
                let parts = [
                    self.switch(condition),
                    self.derivative_of(yes, seeds),
                    self.derivative_of(no, seeds),
                ];
                self.graph.make(op.kind, &parts)
            }
            Kind::Mul => self.product_rule(op.slots[0], op.slots[1], seeds),
            Kind::Recip | Kind::Call(..) => self.chain_rule(node, op, seeds),
        };
        self.derivatives.insert((node, seeds), derivative);
        derivative
    }

    /// The derivative of an input that depends on all of `seeds`.
    fn input_derivative(&self, input: usize, seeds: Seeds) -> Id {
        match (self.jets, input.checked_sub(self.first_dependent)) {
            (Some(jets), Some(dependent)) => jets(dependent, seeds.all()).id,
            _ if seeds.order() == 1 => ONE,
            _ => ZERO,
        }
    }

    /// Leibniz's rule: ∂_S(ab) = Σ ∂_T a ∂_(S∖T) b, over the subsets T of the differentiations S in `seeds`.
    fn product_rule(&mut self, left: Id, right: Id, seeds: Seeds) -> Id {
        let in_left = seeds.within(self.dependencies[left as usize]);
        let in_right = seeds.within(self.dependencies[right as usize]);

        let mut sum = ZERO;
        for &subset in rules::leibniz(seeds.order()) {
            let complement = rules::all(seeds.order()) & !subset;
            if subset & !in_left != 0 || complement & !in_right != 0 {
                continue;
            }

            let first = self.derivative_of(left, seeds.subset(subset));
            if first != ZERO {
                let second = self.derivative_of(right, seeds.subset(complement));
                let term = self.graph.make(Kind::Mul, &[first, second]);
                sum = self.graph.make(Kind::Add, &[sum, term]);
            }
        }
        sum
    }

    /// Faà di Bruno's formula: ∂_S f(a) = Σ f⁽ᵏ⁾(a) Π ∂_B a, over the partitions of `seeds` into k blocks B. Here f is
    /// the function at `node`. If it has several arguments, each block goes to each of them in turn.
    fn chain_rule(&mut self, node: Id, op: Op, seeds: Seeds) -> Id {
        let mut sum = ZERO;
        for partition in rules::faa_di_bruno(seeds.order()) {
            let mut terms: ChainTerms = smallvec![(MultiIndex::default(), ONE)];
            for block in partition {
                terms = self.times_block(&terms, op, seeds.subset(*block));
                if terms.is_empty() {
                    break;
                }
            }

            for (index, inner) in terms {
                let outer = self.function_derivative(node, index);
                let term = self.graph.make(Kind::Mul, &[inner, outer]);
                sum = self.graph.make(Kind::Add, &[sum, term]);
            }
        }
        sum
    }

    /// Each of `terms` times the derivative in `block` of each operand of `op`, apart from those that are zero.
    fn times_block(&mut self, terms: &ChainTerms, op: Op, block: Seeds) -> ChainTerms {
        let mut products = ChainTerms::new();
        for (position, operand) in op.operands().iter().enumerate() {
            let factor = self.derivative_of(*operand, block);
            if factor == ZERO {
                continue;
            }
            for (index, inner) in terms {
                let product = self.graph.make(Kind::Mul, &[*inner, factor]);
                products.push((index.raised(position), product));
            }
        }
        products
    }

    /// The derivative `index` of the function at `node`.
    #[inline(never)] // Keeps its temporaries out of the recursion's frames.
    fn function_derivative(&mut self, node: Id, index: MultiIndex) -> Id {
        if let Some(known) = self.function_derivatives.get(&(node, index)) {
            return *known;
        }

        let op = self.source.ops()[node as usize];
        let (names, symbols) = placeholders(op.operands().len());
        let template = self.template(op.kind, &names, &symbols, index);

        let arguments = op.operands().iter().map(|operand| self.value(*operand));
        let wires: Vec<Wire> = arguments.map(|id| self.graph.wire(id)).collect();
        let derivative = self.graph.compile(&[template], &names, &wires)[0].id;

        self.function_derivatives.insert((node, index), derivative);
        derivative
    }

    /// The derivative `index` of a function or the reciprocal, as a formula in `symbols`, which have these `names`.
    fn template(
        &mut self,
        kind: Kind,
        names: &[Name],
        symbols: &[Expr],
        index: MultiIndex,
    ) -> Expr {
        if let Some(known) = self.templates.get(&(kind, index)) {
            return known.clone();
        }

        // The first argument is left until last, since differentiating in an order only raises a multi-index.
        let position = index.positions().next().expect("there is a derivative");
        let mut lower = index;
        lower.0[position] -= 1;

        let template = match kind {
            _ if lower.order() > 0 => {
                let before = self.template(kind, names, symbols, lower);
                before.derivative_or_undefined(&names[position])
            }
            Kind::Call(function, _) => function.derivative_in(symbols, position),
            _ => -symbols[0].pow(-2),
        };
        self.templates.insert((kind, index), template.clone());
        template
    }
}

//! Loops for JAX, which cannot branch on a value while it traces.

use super::Python;
use crate::export::code::dialect::Dialect;
use crate::export::code::languages::square;
use crate::export::code::lines::Lines;
use crate::export::code::tree::{Binding, Operator, Statement, Term, each_statement};

impl Python {
    /// A loop that JAX can compile: a function for one turn, from the variables that it changes to their next values.
    pub(super) fn traced_loop(
        &self,
        counter: &str,
        bounds: [&Term; 2],
        body: &[Statement],
        lines: &mut Lines,
    ) {
        let this: &dyn Dialect = self;
        let mut own: Vec<&str> = Vec::new();
        let mut carried: Vec<&str> = Vec::new();
        each_statement(body, &mut |statement| {
            if let Statement::Assign {
                target, binding, ..
            } = statement
            {
                let name = &*target.name;
                if *binding != Binding::Again {
                    own.push(name);
                } else if !own.contains(&name) && !carried.contains(&name) {
                    carried.push(name);
                }
            }
        });
        let state = format!("[{}]", carried.join(", "));

        lines.blank();
        lines.opening(&format!("def _turn({counter}, {}):", carried.join(", ")));
        lines.indented(|lines| {
            let mut done = "False";
            for statement in body {
                if let Statement::If { test, .. } = statement {
                    let test = if done == "False" {
                        test.clone()
                    } else {
                        Term::binary(Operator::Or, Term::variable(done), test.clone())
                    };
                    done = "_done";
                    self.followed_by("_done =", &test, lines);
                } else {
                    self.statement(statement, lines);
                }
            }
            lines.code(&format!("return {done}, {state}"));
        });
        lines.blank();

        let [first, last] = bounds.map(|own| this.text(own));
        lines.code(&format!(
            "{state} = _loop(_turn, {first}, {last}, {state}, {})",
            square(&self.parameters)
        ));
    }
}

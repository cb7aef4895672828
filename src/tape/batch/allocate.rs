//! Register allocation by linear scan (Poletto and Sarkar 1999). Nothing is ever spilled: the aim is to use few blocks,
//! so that they all stay in the cache.

use super::instruction::{Instruction, Program, Register};

/// Renumbers the registers, giving each to another value once its last reader has run.
pub(super) fn reuse_registers(program: &mut Program) {
    let mut last_use: Vec<Option<usize>> = vec![None; program.register_count as usize];
    for (index, instruction) in program.instructions.iter().enumerate() {
        for register in instruction.reads.iter().chain(&instruction.writes) {
            last_use[*register as usize] = Some(index);
        }
    }

    let mut pool = Pool::default();
    let mut renumbered: Vec<Register> = vec![0; last_use.len()];

    // Constants are filled only once, so they keep their registers throughout.
    for constant in &mut program.constants {
        let old = constant.register as usize;
        constant.register = pool.take();
        renumbered[old] = constant.register;
        last_use[old] = None;
    }

    for (index, Instruction { reads, writes, .. }) in program.instructions.iter_mut().enumerate() {
        // Results get their registers before the operands give theirs up, so the two never overlap.
        for register in writes.iter() {
            renumbered[*register as usize] = pool.take();
        }

        for register in reads.iter_mut().chain(writes) {
            let old = *register as usize;
            *register = renumbered[old];
            if last_use[old] == Some(index) {
                last_use[old] = None;
                pool.free.push(*register);
            }
        }
    }
    program.register_count = pool.size;
}

#[derive(Default)]
struct Pool {
    free: Vec<Register>,
    size: Register,
}

impl Pool {
    /// The register that was freed last, which is likeliest to be in the cache, or else a new one.
    fn take(&mut self) -> Register {
        self.free.pop().unwrap_or_else(|| {
            self.size += 1;
            self.size - 1
        })
    }
}

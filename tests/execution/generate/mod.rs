//! A seeded generator of GLSL compute programs whose results are defined to the bit.
//!
//! Every variable is initialised, and every index, shift and divisor is forced into range. Loop counters are read-only
//! in their bodies. Each invocation writes only its own slots. Float arithmetic happens only in `precise` temporaries,
//! on values from 0.1 to 2, so nothing becomes infinite or denormal. Each function folds what it computes into `sum`.
//!
//! What a loop reads from a storage buffer is never kept. Lavapipe 22 loses such a value for the invocations that leave
//! the loop ahead of the others, so inputs come from a uniform buffer.

mod expressions;
mod functions;
mod idioms;
mod loops;
pub mod places;
mod statements;
mod types;
mod vectors;

use std::ops::RangeInclusive;
use std::rc::Rc;

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use self::functions::Function;
use self::types::{BOOL, INT, Member, Scalar, Struct, Type, UINT};

pub const WORKGROUPS: u32 = 2;
const INVOCATIONS: usize = 8;
/// Output words for each invocation. The first is for the final `sum`.
const SLOTS: usize = 8;
/// In statements, after a driver has inlined and unrolled. Its compile time follows this.
const MAIN_BUDGET: usize = 45;
const IDIOMS_EACH: usize = 3;

pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: crate::support::seeded(seed),
        text: String::new(),
        indent: 0,
        names: 0,
        structs: Vec::new(),
        functions: Vec::new(),
        variables: Vec::new(),
        repeatable: Vec::new(),
        context: Context::default(),
        spent: 0,
    };
    generator.declarations();
    for _ in 0..generator.between(1..=4) {
        generator.function();
    }
    generator.main(seed as usize);
    generator.text
}

#[derive(Clone)]
struct Variable {
    /// Any expression that can be indexed or selected from.
    name: String,
    ty: Type,
    is_writable: bool,
}

/// Where in a function the generator is.
#[derive(Clone, Default)]
struct Context {
    /// `None` in `main`.
    function: Option<Function>,
    may_return: bool,
    may_break: bool,
    may_continue: bool,
    nesting: usize,
    /// How often the enclosing loops run this code, less one.
    repeats: usize,
    /// What `spent` may grow to.
    budget: usize,
}

struct Generator {
    rng: ChaCha8Rng,
    text: String,
    indent: usize,
    names: usize,
    structs: Vec<Type>,
    functions: Vec<Function>,
    /// Those in scope.
    variables: Vec<Variable>,
    /// Expressions without calls whose variables are still in scope.
    repeatable: Vec<(Scalar, String)>,
    context: Context,
    spent: usize,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.random_range(0..limit as u32) as usize
    }

    fn between(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.indent), line.as_ref());
    }

    /// Writes `head { body } tail`. What `body` declares or changes in the context ends with it.
    fn braces(&mut self, head: &str, tail: &str, body: impl FnOnce(&mut Self)) {
        let (variables, repeatable, context) = (
            self.variables.len(),
            self.repeatable.len(),
            self.context.clone(),
        );
        self.line(format!("{head} {{").trim_start());
        self.indent += 1;
        self.context.nesting += 1;
        body(self);
        self.indent -= 1;
        self.line(format!("}}{tail}"));
        self.variables.truncate(variables);
        self.repeatable.truncate(repeatable);
        self.context = context;
    }

    fn add_variable(&mut self, name: &str, ty: &Type, is_writable: bool) {
        self.variables.push(Variable {
            name: name.into(),
            ty: ty.clone(),
            is_writable,
        });
    }

    fn integer_type(&mut self) -> Scalar {
        self.pick(&[Scalar::Int, Scalar::Uint])
    }

    fn scalar_type(&mut self) -> Scalar {
        self.pick(&[
            Scalar::Int,
            Scalar::Int,
            Scalar::Uint,
            Scalar::Uint,
            Scalar::Float,
            Scalar::Bool,
        ])
    }

    fn element_type(&mut self) -> Type {
        match self.below(7) {
            0 | 1 if !self.structs.is_empty() => self.pick(&self.structs.clone()),
            2 => Type::Vector(self.scalar_type(), self.between(2..=4)),
            _ => Type::Scalar(self.scalar_type()),
        }
    }

    /// A type of at most `max_size` scalars.
    fn any_type(&mut self, max_size: usize) -> Type {
        loop {
            let element = self.element_type();
            let ty = if self.one_in(5) {
                Type::Array(Rc::new(element), self.between(2..=4))
            } else {
                element
            };
            if ty.size() <= max_size {
                return ty;
            }
        }
    }

    /// Writes the members of a new struct or block, of which at least one is read.
    fn members(&mut self, name: String, head: &str, tail: &str) -> Type {
        let count = self.between(2..=4);
        let surely_read = self.below(count);
        let member = |index| {
            let is_read = index == surely_read || self.one_in(2);
            // glslang emits an invalid OpCopyLogical for an aggregate in a block that holds a `bool`.
            let suits = |ty: &Type| head == "struct" || !ty.contains(&BOOL, true);
            let ty = std::iter::repeat_with(|| self.any_type(6))
                .find(suits)
                .unwrap();
            Member {
                name: format!("m{index}"),
                ty,
                is_read,
            }
        };
        let members: Vec<Member> = (0..count).map(member).collect();
        self.braces(&format!("{head} {name}"), tail, |this| {
            members
                .iter()
                .for_each(|member| this.line(format!("{} {};", member.ty, member.name)));
        });
        Type::Struct(Rc::new(Struct { name, members }))
    }

    fn declarations(&mut self) {
        self.line("#version 450");
        self.line("#extension GL_EXT_control_flow_attributes : require");
        self.line(format!("layout(local_size_x = {INVOCATIONS}) in;"));
        let (count, steps, flag) = (self.below(4), self.below(3), self.one_in(2));
        self.line(format!(
            "layout(constant_id = 0) const int COUNT = {count};"
        ));
        self.line(format!(
            "layout(constant_id = 1) const uint STEPS = {steps}u;"
        ));
        self.line(format!("layout(constant_id = 2) const bool FLAG = {flag};"));
        for (name, ty) in [("COUNT", INT), ("STEPS", UINT), ("FLAG", BOOL)] {
            self.add_variable(name, &ty, false);
        }
        for _ in 0..self.between(1..=3) {
            let name = self.fresh("S");
            let record = self.members(name, "struct", ";");
            self.structs.push(record);
        }

        self.line("layout(binding = 0) readonly buffer Source { uint words[]; } source;");
        self.line("layout(binding = 3) uniform Table { uvec4 rows[32]; } table;");
        self.line("layout(binding = 1) buffer Results { uint words[]; } results;");
        let block = self.members(
            "Parameters".into(),
            "layout(binding = 2) uniform",
            " parameters;",
        );
        for (selector, ty, _) in block.parts().iter().filter(|(_, _, is_read)| *is_read) {
            self.add_variable(&format!("parameters{selector}"), ty, false);
        }
        self.line(
            "layout(push_constant) uniform Pushed { uint unused; int used; uvec2 spare; } pushed;",
        );
        self.add_variable("pushed.used", &INT, false);
        self.line(format!("shared uint tile[{INVOCATIONS}];"));
        self.line("shared uint total;");
        self.line(idioms::HELPERS);

        for _ in 0..self.below(4) {
            let (name, ty) = (self.fresh("g"), self.any_type(12));
            let value = self.literal(&ty);
            self.line(format!("{ty} {name} = {value};"));
            self.add_variable(&name, &ty, true);
        }
    }

    /// Consecutive values of `turn` go round the idioms.
    fn main(&mut self, turn: usize) {
        self.braces("void main()", "", |this| {
            this.context = Context {
                budget: this.spent + MAIN_BUDGET,
                ..Context::default()
            };
            let globals = this.variables.clone();
            this.line("uint sum = source.words[gl_GlobalInvocationID.x];");
            let locals = this.variables.len();
            for _ in 0..2 {
                let (name, scalar) = (this.fresh("v"), this.integer_type());
                let input = this.input();
                this.line(format!("{scalar} {name} = {scalar}({input});"));
                this.add_variable(&name, &Type::Scalar(scalar), true);
            }
            // Every invocation must reach each barrier, so `main` returns early only after the last.
            if this.one_in(3) {
                this.statements(3);
                this.exchange();
            }
            this.statements(4);
            (0..IDIOMS_EACH).for_each(|nth| this.idiom(IDIOMS_EACH * turn + nth));
            for function in this
                .functions
                .clone()
                .iter()
                .rev()
                .filter(|function| !function.was_called())
            {
                this.call_statement(function);
            }
            this.context.may_return = true;
            this.context.budget = this.context.budget.max(this.spent + 10);
            this.statements(8);
            this.observe_from(locals);
            for global in globals.iter().filter(|global| global.is_writable) {
                this.observe(&global.name, &global.ty);
            }
            this.line(format!("{} = sum;", result_slot(0)));
        });
    }

    /// Passes values between invocations through shared memory.
    fn exchange(&mut self) {
        let head = self.pick(&[
            "",
            "for (int turn = 0; turn < 2; ++turn)",
            "for (uint turn = 0u; turn < STEPS; ++turn)",
        ]);
        self.braces(head, "", |this| {
            let (value, distance) = (this.value(&UINT, 2), this.between(1..=INVOCATIONS - 1));
            let neighbour =
                format!("tile[(gl_LocalInvocationIndex + {distance}u) % {INVOCATIONS}u]");
            this.line(format!("tile[gl_LocalInvocationIndex] = {value};"));
            this.line("if (gl_LocalInvocationIndex == 0u) total = sum;");
            this.line("barrier();");
            this.line(format!("{neighbour} ^= sum;"));
            this.line("atomicAdd(total, sum);");
            this.line("barrier();");
            this.line("sum = sum * 31u + tile[gl_LocalInvocationIndex] + total;");
            this.line("barrier();");
        });
    }
}

fn result_slot(slot: usize) -> String {
    format!("results.words[gl_GlobalInvocationID.x * {SLOTS}u + {slot}u]")
}

//! Loops. All end within a few iterations.

use super::Generator;
use super::expressions::COMPARISONS;
use super::types::{BOOL, Scalar, Type, UINT};

const MAX_TRIPS: usize = 6;

/// A counter's whole life, in GLSL.
struct Counter {
    name: String,
    scalar: Scalar,
    start: String,
    test: String,
    step: String,
    /// At most.
    trips: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    For,
    While,
    /// The test is a `break` at the top of the body.
    Endless,
    /// The counter steps before each test.
    Do,
}

fn holds(scalar: Scalar, left: u32, comparison: &str, right: u32) -> bool {
    let order = if scalar == Scalar::Int {
        (left as i32).cmp(&(right as i32))
    } else {
        left.cmp(&right)
    };
    match comparison {
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "==" => order.is_eq(),
        _ => order.is_ne(),
    }
}

impl Generator {
    pub fn any_loop(&mut self) {
        let form = self.pick(&[
            Form::For,
            Form::For,
            Form::For,
            Form::While,
            Form::Endless,
            Form::Do,
        ]);
        let counter = if self.one_in(3) {
            self.variable_counter(form)
        } else {
            self.constant_counter(form)
        };
        match self.below(12) {
            0 => self.braces("do", " while (false);", |this| {
                (this.context.may_break, this.context.may_continue) = (true, true);
                this.jump();
                this.body();
            }),
            1 => self.write_loop(form, &counter, |_| {}),
            2 | 3 => self.second_counter(form, &counter),
            4 | 5 => self.invariant_exit(form, &counter),
            6 => self.write_loop(form, &counter, |this| {
                this.body();
                this.line("break;");
            }),
            _ => self.write_loop(form, &counter, |this| {
                if this.one_in(2) {
                    this.observe(&counter.name, &Type::Scalar(counter.scalar));
                }
                this.body();
            }),
        }
    }

    /// Draws counters until one ends soon when simulated, which it may do by wrapping around.
    fn constant_counter(&mut self, form: Form) -> Counter {
        let (name, scalar) = (self.fresh("i"), self.integer_type());
        let wanted = if self.one_in(3) { 0..=1 } else { 2..=MAX_TRIPS };
        loop {
            let edge: u32 = self.pick(&[0, 0, 0x8000_0000]);
            let start = if self.one_in(3) {
                0
            } else {
                edge.wrapping_add(self.below(11) as u32).wrapping_sub(5)
            };
            let size: u32 = self.pick(&[1, 1, 1, 2, 3, 0x4000_0000, 0x6000_0001]);
            let is_down = self.one_in(3);
            let step = if is_down { size.wrapping_neg() } else { size };
            let after = |steps: usize| start.wrapping_add(step.wrapping_mul(steps as u32));
            let bound = after(self.below(MAX_TRIPS)).wrapping_add(self.pick(&[0, 0, 1, u32::MAX]));
            let (comparison, is_mirrored) = (self.pick(&COMPARISONS), self.one_in(4));
            let goes_on = |value| match is_mirrored {
                true => holds(scalar, bound, comparison, value),
                false => holds(scalar, value, comparison, bound),
            };
            let ends =
                (usize::from(form == Form::Do)..=MAX_TRIPS).find(|&steps| !goes_on(after(steps)));
            let Some(trips) = ends.filter(|trips| wanted.contains(trips)) else {
                continue;
            };
            let bound = scalar.literal(bound);
            let test = if is_mirrored {
                format!("{bound} {comparison} {name}")
            } else {
                format!("{name} {comparison} {bound}")
            };
            let step = format!(
                "{name} {}= {}",
                if is_down { '-' } else { '+' },
                scalar.literal(size)
            );
            return Counter {
                name,
                scalar,
                start: scalar.literal(start),
                test,
                step,
                trips,
            };
        }
    }

    /// Counts up to a specialization constant, or to something that is evaluated anew for each test.
    fn variable_counter(&mut self, form: Form) -> Counter {
        let name = self.fresh("i");
        let (scalar, test) = match self.below(6) {
            0 => (Scalar::Int, format!("{name} < COUNT")),
            // A `do` loop would step past a bound of zero.
            1 if form == Form::Do => (Scalar::Uint, format!("{name} < STEPS")),
            1 => (Scalar::Uint, format!("{name} != STEPS")),
            2 => (Scalar::Int, format!("{name} < COUNT - 1")),
            3 => (
                Scalar::Int,
                format!("{name} < 3 && {}", self.value(&BOOL, 1)),
            ),
            _ => {
                let bound = self
                    .call_returning(&UINT)
                    .unwrap_or_else(|| self.value(&UINT, 1));
                (Scalar::Uint, format!("{name} < ({bound} & 3u)"))
            }
        };
        Counter {
            step: format!("++{name}"),
            name,
            scalar,
            start: scalar.literal(0),
            test,
            trips: 3,
        }
    }

    fn write_loop(&mut self, form: Form, counter: &Counter, body: impl FnOnce(&mut Self)) {
        let Counter {
            name,
            scalar,
            start,
            test,
            step,
            trips,
        } = counter;
        let ty = Type::Scalar(*scalar);
        let hint = self.pick(&["", "", "", "", "[[dont_unroll]] ", "[[unroll]] "]);
        let mut declaration = format!("{ty} {name} = {start}");
        let outlives = form != Form::For || self.one_in(3);
        if outlives {
            self.line(format!("{};", std::mem::take(&mut declaration)));
        }
        let (head, tail) = match form {
            Form::For => {
                let call = if self.one_in(4) {
                    self.call_returning(&UINT)
                } else {
                    None
                };
                let more = call.map_or(String::new(), |call| format!(", sum += {call}"));
                (
                    format!("{hint}for ({declaration}; {test}; {step}{more})"),
                    String::new(),
                )
            }
            Form::While => (format!("{hint}while ({test})"), String::new()),
            Form::Endless => (format!("{hint}for (;; {step})"), String::new()),
            Form::Do => (format!("{hint}do"), format!(" while ({step}, {test});")),
        };
        let steps_first = self.one_in(2);
        self.braces(&head, &tail, |this| {
            this.add_variable(name, &ty, false);
            this.context.repeats = (this.context.repeats + 1) * trips.max(&1) - 1;
            this.context.may_break = true;
            // `continue` would skip a step at the end of the body.
            this.context.may_continue = form != Form::While || steps_first;
            match form {
                Form::Endless => this.line(format!("if (!({test})) break;")),
                Form::While if steps_first => this.line(format!("{step};")),
                _ => {}
            }
            body(this);
            if form == Form::While && !steps_first {
                this.line(format!("{step};"));
            }
        });
        if outlives && !self.one_in(3) {
            self.add_variable(name, &ty, true);
        }
    }

    /// A loop that steps another variable, and often does nothing else.
    fn second_counter(&mut self, form: Form, counter: &Counter) {
        let ty = Type::Scalar(counter.scalar);
        let (start, amount) = (self.value(&ty, 0), self.literal(&ty));
        let other = self.define_variable(&ty, &start);
        let change = match self.below(5) {
            0 => format!("= {} * {amount}", counter.name),
            1 => format!("+= {}", counter.name),
            _ => format!("{}= {amount}", self.pick(&["+", "+", "-", "*"])),
        };
        self.write_loop(form, counter, |this| {
            if this.one_in(3) {
                this.body();
            }
            this.line(format!("{other} {change};"));
        });
    }

    /// A loop that leaves in its first iteration or not at all, or on a flag that the first iteration sets.
    fn invariant_exit(&mut self, form: Form, counter: &Counter) {
        let (flag, condition) = (self.fresh("stop"), self.branch_condition());
        self.line(format!("bool {flag} = {condition};"));
        self.write_loop(form, counter, |this| {
            let exits_first = this.one_in(2);
            if exits_first {
                this.line(format!("if ({flag}) break;"));
            }
            this.body();
            if !exits_first {
                this.line(format!("if ({flag}) break;"));
            }
            if this.one_in(3) {
                this.line(format!("{flag} = true;"));
            }
        });
    }
}

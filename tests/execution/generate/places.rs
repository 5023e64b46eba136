//! A second, small generator, of programs that are translated and never run.
//!
//! They use the same few locals, lanes and buffer words in and after nested control flow. The main generator cannot,
//! because lavapipe loses what a loop reads from a storage buffer.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

const PLACES: [&str; 6] = ["a", "b", "q.x", "q.y", "v[id]", "v[id + 8u]"];
const MAX_NESTING: usize = 3;

pub fn program(seed: u64) -> String {
    let mut generator = Generator(crate::support::seeded(seed));
    let statements: Vec<String> = (0..3).map(|_| generator.statement(0, false)).collect();
    format!(
        "#version 450
        layout(binding = 0) buffer Data {{ uint v[]; }};
        void main() {{
            uint id = gl_GlobalInvocationID.x, a = v[id], b = v[id + 8u], n = v[id + 16u];
            uvec2 q = uvec2(a, b);
            {}
            v[id] = a + b * 5u + q.x * 7u + q.y;
        }}",
        statements.join("\n")
    )
}

struct Generator(ChaCha8Rng);

impl Generator {
    fn below(&mut self, limit: u32) -> u32 {
        self.0.random_range(0..limit)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.0).unwrap()
    }

    fn value(&mut self) -> String {
        match self.below(4) {
            0 => self.pick(&PLACES).into(),
            1 => format!("{} * 3u + {}", self.pick(&PLACES), self.pick(&PLACES)),
            2 => format!("{} ^ {}u", self.pick(&PLACES), self.below(9)),
            _ => format!("{}u", self.below(5)),
        }
    }

    fn condition(&mut self) -> String {
        format!("(({}) & 2u) != 0u", self.value())
    }

    fn block(&mut self, nesting: usize, in_loop: bool) -> String {
        let statements: Vec<String> = (0..=self.below(3))
            .map(|_| self.statement(nesting + 1, in_loop))
            .collect();
        format!("{{ {} }}", statements.join(" "))
    }

    fn statement(&mut self, nesting: usize, in_loop: bool) -> String {
        let k = format!("k{nesting}");
        match if nesting < MAX_NESTING {
            self.below(6)
        } else {
            0
        } {
            0 | 1 => format!("{} = {};", self.pick(&PLACES), self.value()),
            2 => {
                let jumps: &[&str] = if in_loop {
                    &["break", "continue"]
                } else {
                    &["return"]
                };
                format!("if ({}) {};", self.condition(), self.pick(jumps))
            }
            3 => {
                let (then, otherwise) =
                    (self.block(nesting, in_loop), self.block(nesting, in_loop));
                format!("if ({}) {then} else {otherwise}", self.condition())
            }
            4 => format!(
                "for (uint {k} = 0u; {k} < (n & 3u); {k}++) {}",
                self.block(nesting, true)
            ),
            _ => format!(
                "{{ uint {k} = n & 3u; do {} while ({k}-- != 0u); }}",
                self.block(nesting, true)
            ),
        }
    }
}

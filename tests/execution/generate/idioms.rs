//! Statements that are shaped to reach one pass each, beside near misses that the pass has to leave alone.
//!
//! Each reads `x` and `y`, which vary between invocations, and folds its result into `sum`.

use super::types::UINT;
use super::{Generator, SLOTS, result_slot};

/// What the idioms call. `LATER` is a global that they can overwrite.
pub const HELPERS: &str = "uint LATER = 5u;
struct Mixed { uint plain; uint cells[4]; uint other; };
uint less(uint a, uint b) { return a - b; }
uint peek() { return LATER; }
uint early(uint a, uint b, inout uint c) { if (a % 3u == 0u) return b; c ^= a; if (b % 2u == 0u) { c += 9u; return a - b; } return c; }
uint nested(uint a, inout uint c) { if (a % 2u == 0u) { if (c % 3u == 0u) return a; c += 5u; } c ^= a; return c * 3u; }
uint picked(uint a, uint b, inout uint c) { switch (a % 4u) { case 0u: return b; case 1u: c += b; return a; } c *= 3u; return c - b; }
void leaves(uint a, inout uint c) { if (a % 2u == 0u) { if (c % 3u == 0u) return; c += a; } else if (a % 3u == 0u) { c ^= 5u; return; } }
uint fresh(uint a) { uint cells[2] = uint[](3u, 4u); cells[a & 1u] += a; if (a % 4u == 1u) cells[0] *= 5u; return cells[0] - cells[1]; }";

/// `@` stands for an operator, `#` for a small number, `?` for a condition, and `$A` and `$B` for result slots.
const IDIOMS: &[&str] = &[
    // inline
    "sum += less(x, y) * #u + less(y, #u) * less(#u, x);",
    "for (uint n = 0u; n < 2u + (x & 1u); ++n) sum = sum * 3u + early(x + n, y, y);",
    "for (uint n = 0u; n < 2u + (y & 1u); ++n) sum = sum * 3u + fresh(x + n);",
    "for (uint n = 0u; n < 2u + (x & 1u); ++n) { sum = sum * 3u + picked(x + n, sum, y); leaves(y + n, sum); }",
    // inline-switch
    "for (uint n = 0u; n < 2u + (x & 1u); ++n) sum = sum * 3u + nested(x + n, y);",
    // memory
    "uvec2 a[6]; a[4].x = x; a[4].y = #u; a[1] = uvec2(y); if (?) a[4].y = y; for (uint n = 0u; n < (x & 3u); ++n) a[1].x += a[4].y;
     uvec2 r = a[4] * 3u + a[1]; sum += r.x * 5u + r.y;",
    // selects
    "uint r = x; if (?) r = x @ y; sum ^= r; if (!(?)) { r = y @ #u; } else { r = r @ x; } sum += r * 7u;",
    "uvec2 r = uvec2(x, y); uint s = #u; if (?) { s = y; } else { r = r.yx @ r; } sum += r.x * 3u + r.y * 5u + s;",
    // dead-stores
    "uint a[4] = uint[](x, y, 1u, 2u); sum += a[y & 3u]; a[1] = x @ y; if (?) sum += a[x & 3u]; a[1] = #u; a[2] = y;
     a[x & 3u] = 9u; if (?) a[2] = x; sum = sum * 3u + a[1] + a[y & 3u] * 5u + a[2]; a[0] = 1u;",
    "LATER = x; if (?) { LATER = y; } else { LATER = #u; } sum += peek(); LATER = sum; if (?) LATER = x; sum ^= peek() * 3u; LATER = y;",
    "uint a[2] = uint[](x, y); for (uint n = 0u; n < 3u; ++n) { sum = sum * 3u + a[(n + x) & 1u]; a[0] = sum; a[1] = n; }",
    "$A = x; $A = y; sum += $B; $A = sum; $B = #u; $A = $A @ x;",
    // split
    "Mixed m; m.plain = x; m.other = y; m.cells[0] = 1u; m.cells[1] = x; m.cells[2] = y; m.cells[3] = #u;
     for (uint n = 0u; n < 2u; ++n) { m.cells[(x + n) & 3u] += m.other; m.plain = m.plain * 3u + m.cells[y & 3u]; m.other ^= m.cells[n]; }
     sum += m.plain - m.other;",
    // inputs
    "sum += gl_LocalInvocationID.x * #u + gl_WorkGroupID.x * 11u + gl_NumWorkGroups.x * 13u; if (?) sum ^= gl_NumWorkGroups.y;",
    // values
    "uint r = $A; $B = x; sum += r * 3u + $A; LATER = y; sum ^= $A;",
    "bool p = ?; bool yes = true; bool no = false; sum += uint(p == no) + 2u * uint(p != no) + 4u * uint(p == yes) + 8u * uint(bool(uint(p)))
     + 16u * uint(uint(p) == 0u) + 32u * uint(!(x < y)) + 64u * uint(!(int(x) >= int(y))) + 128u * uint(x <= x) + (!p ? x : y) + (x ^ x) + (y & y);",
    "uvec3 k = uvec3(#u, #u, #u); ivec3 j = ivec3(#, -#, 1); uvec3 zero = uvec3(0u); uvec3 r = (k @ uvec3(-j)) @ (uvec3(x, y, 3u) @ zero);
     sum += r.x + r.y * 3u + r.z * 5u + uint(any(lessThan(k, k.yzx))) + 2u * uint(all(greaterThan(j, ivec3(0))));",
    "float f = #.5; float g = 0.1; int i = -#; precise vec2 r = vec2(f * f - float(i), f + g) * vec2(float(x & 7u) + g);
     sum += floatBitsToUint(r.x) + 3u * floatBitsToUint(r.y) + uint(f < #.0);",
    // vectorise
    "uvec3 a = uvec3(x, y, 7u) * sum; uvec3 b = a.zxy ^ y; uvec3 r = uvec3(a.x - b.x, a.y - b.y, a.z - b.z); r ^= r.yzx * 3u; sum += r[x % 3u];",
];

impl Generator {
    pub fn idiom(&mut self, number: usize) {
        let (x, y) = (self.input(), self.value(&UINT, 1));
        let mut text = String::new();
        for character in IDIOMS[number % IDIOMS.len()].chars() {
            match character {
                '@' => text += self.pick(&["+", "-", "*", "^", "|", "&"]),
                '#' => text += &self.between(1..=9).to_string(),
                '?' if text.ends_with(['(', '=']) || text.ends_with("= ") => {
                    text += self.pick(&[
                        "x % 3u == 1u",
                        "(y & 2u) != 0u",
                        "x < y",
                        "(x ^ y) % 5u > 1u",
                    ]);
                }
                _ => text.push(character),
            }
        }
        // The two slots are the same one for some invocations.
        let slot = self.between(1..=SLOTS - 2);
        let other = result_slot(slot).replace("u]", "u + (x & 1u)]");
        let text = text.replace("$A", &result_slot(slot)).replace("$B", &other);
        self.line(format!(
            "{{ uint x = {x}; uint y = sum * 5u + {y}; {text} }}"
        ));
    }
}

//! Reads a value that the user has given as the bits of a constant's type.

use crate::options::SpecializedValue as Value;
use crate::spirv::{Inst, Op};

/// The error continues a sentence that starts with the constant's name.
pub fn bits_of(ty: Inst<'_>, value: &Value) -> Result<u64, String> {
    // Vulkan passes a boolean as a 32-bit integer.
    let width = if ty.op == Op::TypeBool {
        32
    } else {
        ty.bit_width().clamp(1, 64)
    };
    let kind = match ty.op {
        Op::TypeBool => "a boolean".into(),
        Op::TypeFloat => format!("a {width}-bit float"),
        _ => format!(
            "a {width}-bit {} integer",
            if ty.is_signed() { "signed" } else { "unsigned" }
        ),
    };
    match value {
        Value::Bytes(bytes) if bytes.len() == width as usize / 8 => {
            let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
            let bits = if cfg!(target_endian = "big") {
                bytes.iter().fold(0, append)
            } else {
                bytes.iter().rfold(0, append)
            };
            Ok(if ty.op == Op::TypeBool {
                (bits != 0).into()
            } else {
                bits
            })
        }
        Value::Bytes(bytes) => Err(format!(
            "is {kind}, and its value has {} bytes rather than {}",
            bytes.len(),
            width / 8
        )),
        Value::Text(text) => parse(ty, width, text.trim())
            .ok_or_else(|| format!("is {kind}, which cannot hold {text:?}")),
    }
}

fn parse(ty: Inst<'_>, width: u32, text: &str) -> Option<u64> {
    match ty.op {
        Op::TypeBool => [["false", "0"], ["true", "1"]]
            .iter()
            .position(|words| words.contains(&&*text.to_lowercase()))
            .map(|bit| bit as u64),
        // A float with an encoding operand is not an IEEE one.
        Op::TypeFloat if ty.operands().len() == 1 => {
            parse_float(width, text.strip_suffix(['f', 'F']).unwrap_or(text))
        }
        Op::TypeInt => {
            let number = parse_integer(text.strip_suffix(['u', 'U']).unwrap_or(text))?;
            let range = if ty.is_signed() {
                -(1 << (width - 1))..1 << (width - 1)
            } else {
                0..1 << width
            };
            range.contains(&number).then_some(number as u64)
        }
        _ => None,
    }
}

fn parse_integer(text: &str) -> Option<i128> {
    match text.to_lowercase().split_once("0x") {
        Some((sign @ ("" | "-" | "+"), digits)) => {
            i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()
        }
        _ => text.parse().ok(),
    }
}

/// Rounds to the nearest float. A number that would become infinite or zero does not fit.
fn parse_float(width: u32, text: &str) -> Option<u64> {
    let wide = text.parse::<f64>().ok().filter(|wide| wide.is_finite())?;
    let bits = match width {
        64 => wide.to_bits(),
        32 => text
            .parse::<f32>()
            .ok()
            .filter(|single| single.is_finite())?
            .to_bits()
            .into(),
        16 => half_bits(wide)?,
        _ => return None,
    };
    (bits << (65 - width) != 0 || wide == 0.0).then_some(bits)
}

fn half_bits(value: f64) -> Option<u64> {
    const LEAST_EXPONENT: i32 = -14;
    const INFINITY: u64 = 0x7C00;
    let exponent = (((value.to_bits() >> 52) & 0x7FF) as i32 - 1023).clamp(LEAST_EXPONENT, 16);
    // The significand includes its leading one, which carries into the exponent's field.
    let significand = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even() as u64;
    let magnitude = (((exponent - LEAST_EXPONENT) as u64) << 10).saturating_add(significand);
    (magnitude < INFINITY).then_some(magnitude | u64::from(value.is_sign_negative()) << 15)
}

#[cfg(test)]
mod tests {
    use super::parse_float;

    #[test]
    fn halves_round_to_the_nearest_and_refuse_what_does_not_fit() {
        let halves = [
            "1", "-2", "0.333333", "65504", "65519", "6e-8", "-0", "2049", "2051", "65520", "1e-9",
            "inf",
        ];
        let expected = [
            0x3C00, 0xC000, 0x3555, 0x7BFF, 0x7BFF, 1, 0x8000, 0x6800, 0x6802,
        ]
        .map(Some)
        .into_iter()
        .chain([None; 3]);
        assert_eq!(
            halves.map(|text| parse_float(16, text)).to_vec(),
            Vec::from_iter(expected)
        );
    }
}

//! Reads a value that the user has given as the bits of a constant's type.

use crate::options::SpecializedValue as Value;
use crate::spirv::{Inst, Op};

/// Vulkan passes a boolean as a 32-bit integer.
const BOOL_WIDTH: u32 = 32;

/// The error continues a sentence that starts with the constant's name.
pub fn bits_of(ty: Inst<'_>, value: &Value) -> Result<u64, String> {
    let width = match ty.op {
        Op::TypeBool => BOOL_WIDTH,
        _ => ty.bit_width().clamp(1, 64),
    };
    let kind = describe(ty, width);
    match value {
        Value::Bytes(bytes) => {
            let given = bytes.len();
            let expected = width as usize / 8;
            if given != expected {
                return Err(format!(
                    "is {kind}, and its value has {given} bytes rather than {expected}"
                ));
            }
            let bits = from_native_bytes(bytes);
            match ty.op {
                Op::TypeBool => Ok(u64::from(bits != 0)),
                _ => Ok(bits),
            }
        }
        Value::Text(text) => parse(ty, width, text.trim())
            .ok_or_else(|| format!("is {kind}, which cannot hold {text:?}")),
    }
}

fn describe(ty: Inst<'_>, width: u32) -> String {
    match ty.op {
        Op::TypeBool => "a boolean".into(),
        Op::TypeFloat => format!("a {width}-bit float"),
        _ if ty.is_signed() => format!("a {width}-bit signed integer"),
        _ => format!("a {width}-bit unsigned integer"),
    }
}

/// Reads up to eight bytes in the host's byte order.
fn from_native_bytes(bytes: &[u8]) -> u64 {
    let append = |bits: u64, &byte: &u8| (bits << 8) | u64::from(byte);
    if cfg!(target_endian = "big") {
        bytes.iter().fold(0, append)
    } else {
        bytes.iter().rfold(0, append)
    }
}

fn parse(ty: Inst<'_>, width: u32, text: &str) -> Option<u64> {
    match ty.op {
        Op::TypeBool => match text.to_lowercase().as_str() {
            "false" | "0" => Some(0),
            "true" | "1" => Some(1),
            _ => None,
        },
        // A float with an encoding operand is not an IEEE one.
        Op::TypeFloat if ty.operands().len() == 1 => {
            parse_float(width, text.strip_suffix(['f', 'F']).unwrap_or(text))
        }
        Op::TypeInt => {
            let number = parse_integer(text.strip_suffix(['u', 'U']).unwrap_or(text))?;
            let value_count: i128 = 1 << width;
            let range = if ty.is_signed() {
                -value_count / 2..value_count / 2
            } else {
                0..value_count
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
    let double: f64 = text.parse().ok()?;
    if !double.is_finite() {
        return None;
    }
    let bits = match width {
        64 => double.to_bits(),
        32 => parse_single(text)?,
        16 => half_bits(double)?,
        _ => return None,
    };

    let sign_bit = 1 << (width - 1);
    let has_become_zero = bits & !sign_bit == 0 && double != 0.0;
    if has_become_zero { None } else { Some(bits) }
}

/// Parses the text itself, since going through a double would round twice.
fn parse_single(text: &str) -> Option<u64> {
    let single: f32 = text.parse().ok()?;
    single.is_finite().then_some(single.to_bits().into())
}

/// The nearest 16-bit float, unless that is infinite.
fn half_bits(value: f64) -> Option<u64> {
    const FRACTION_BITS: i32 = 10;
    const MIN_EXPONENT: i32 = -14;
    const INFINITE_EXPONENT: i32 = 16;
    const INFINITY: u64 = 0x7C00;
    const SIGN: u64 = 0x8000;

    let exponent = exponent_of(value).clamp(MIN_EXPONENT, INFINITE_EXPONENT);
    let scale = 2f64.powi(FRACTION_BITS - exponent);
    let significand = (value.abs() * scale).round_ties_even() as u64;

    // The significand includes its leading one, which carries into the exponent's field.
    let exponent_field = ((exponent - MIN_EXPONENT) as u64) << FRACTION_BITS;
    let magnitude = exponent_field.saturating_add(significand);
    if magnitude >= INFINITY {
        return None;
    }
    let sign = if value.is_sign_negative() { SIGN } else { 0 };
    Some(sign | magnitude)
}

fn exponent_of(value: f64) -> i32 {
    const FRACTION_BITS: u32 = 52;
    const BIAS: i32 = 1023;

    (value.abs().to_bits() >> FRACTION_BITS) as i32 - BIAS
}

#[cfg(test)]
mod tests {
    use super::parse_float;

    #[test]
    fn halves_round_to_the_nearest_and_refuse_what_does_not_fit() {
        let cases = [
            ("1", Some(0x3C00)),
            ("-2", Some(0xC000)),
            ("0.333333", Some(0x3555)),
            ("65504", Some(0x7BFF)),
            ("65519", Some(0x7BFF)),
            ("6e-8", Some(0x0001)),
            ("-0", Some(0x8000)),
            ("2049", Some(0x6800)),
            ("2051", Some(0x6802)),
            ("65520", None),
            ("1e-9", None),
            ("inf", None),
        ];
        for (text, expected) in cases {
            assert_eq!(parse_float(16, text), expected, "{text}");
        }
    }
}

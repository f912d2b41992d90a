//! Plain loops, shaped so that the compiler vectorises them.

use serde::{Deserialize, Serialize};

use super::cpu::Cpu;

/// Adding this rounds a small float to an integer, which is left in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;

/// Floats may not be summed in another order, so a reduction keeps this many partial results.
/// Rows are a multiple of it.
const LANES: usize = 32;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Activation {
    Gelu,
    Silu,
}

impl Activation {
    pub fn apply(self, cpu: Cpu, values: &mut [f32]) {
        cpu.vectorized(
            #[inline(always)]
            || match self {
                Activation::Gelu => {
                    for value in values {
                        *value = gelu(*value)
                    }
                }
                Activation::Silu => {
                    for value in values {
                        *value = silu(*value)
                    }
                }
            },
        )
    }

    /// Each row holds `width` values and then their gates. Writes the products.
    pub fn apply_gated(self, cpu: Cpu, rows: &[f32], width: usize, products: &mut [f32]) {
        cpu.vectorized(
            #[inline(always)]
            || {
                for (row, products) in rows.chunks_exact(2 * width).zip(products.chunks_exact_mut(width)) {
                    let (values, gates) = row.split_at(width);
                    let triples = products.iter_mut().zip(values).zip(gates);
                    match self {
                        Activation::Gelu => {
                            for ((product, &value), gate) in triples {
                                *product = gelu(value) * gate
                            }
                        }
                        Activation::Silu => {
                            for ((product, &value), gate) in triples {
                                *product = silu(value) * gate
                            }
                        }
                    }
                }
            },
        )
    }
}

/// The normal distribution's integral as the sigmoid of a polynomial; the result is within 1e-4.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    let square = lesser(x * x, 49.0);
    x / (1.0 + exp(-x * (1.595_015_8 + square * (0.074_011_29 - square * 0.000_703_033_6))))
}

#[inline(always)]
fn silu(x: f32) -> f32 {
    x / (1.0 + exp(-x))
}

/// Good to 1e-4. Levels off beyond ±40, which keeps slow subnormal numbers out of later products.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let power = lesser(greater(x, -40.0), 40.0) * std::f32::consts::LOG2_E;
    let whole = power + ROUNDER;
    let rest = (power - (whole - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0))));
    f32::from_bits(series.to_bits().wrapping_add(whole.to_bits() << 23))
}

/// One instruction, where `f32::max` takes three for the sake of NaN.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The lowest and the highest value.
#[inline(always)]
pub fn range(row: &[f32]) -> (f32, f32) {
    // As integers that sort as the floats do, because those may be compared in any order.
    let ordered = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    let mut lowest = i32::MAX;
    let mut highest = i32::MIN;
    for value in row {
        let key = ordered(value.to_bits() as i32);
        lowest = lowest.min(key);
        highest = highest.max(key);
    }
    (f32::from_bits(ordered(lowest) as u32), f32::from_bits(ordered(highest) as u32))
}

#[inline(always)]
fn mean_of(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for chunk in row.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] += term(chunk[lane]);
        }
    }
    sums.iter().sum::<f32>() / row.len() as f32
}

pub fn layer_norm(cpu: Cpu, rows: &mut [f32], gains: &[f32], biases: &[f32], epsilon: f32) {
    cpu.vectorized(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(gains.len()) {
                let mean = mean_of(row, |value| value);
                let variance = mean_of(row, |value| (value - mean) * (value - mean));
                let scale = (variance + epsilon).sqrt().recip();
                for ((value, gain), bias) in row.iter_mut().zip(gains).zip(biases) {
                    *value = (*value - mean) * scale * gain + bias;
                }
            }
        },
    )
}

pub fn add(cpu: Cpu, sums: &mut [f32], terms: &[f32]) {
    cpu.vectorized(
        #[inline(always)]
        || {
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += term;
            }
        },
    )
}

/// `length` values of a buffer that is about to be overwritten, starting on a cache line. The
/// buffer never shrinks, so that no time goes to clearing it again.
pub fn sized(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    const LINE: usize = 16;
    if buffer.len() < length + LINE {
        *buffer = vec![0.0; length + LINE];
    }
    let start = buffer.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
    &mut buffer[start..start + length]
}

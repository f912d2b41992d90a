//! Reads tensors from a safetensors file, one at a time, as `f32`.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::{Error, Result};

pub struct Tensors {
    path: PathBuf,
    map: Mmap,
    header: Metadata,
}

impl Tensors {
    pub fn open(path: &Path) -> Result<Tensors> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        // SAFETY: we never write to a model's source file, and it is mapped only while it is converted.
        let map = unsafe { Mmap::map(&file) }.map_err(Error::io("map", path))?;
        let (_, header) = SafeTensors::read_metadata(&map).map_err(|cause| {
            Error::unsupported(match cause {
                SafeTensorError::MetadataIncompleteBuffer => {
                    format!("{} is cut short, or longer than its header says", path.display())
                }
                cause => format!("{} is not a safetensors file: {cause}", path.display()),
            })
        })?;
        Ok(Tensors { path: path.to_owned(), map, header })
    }

    /// A model saved with a task head has the encoder's names under a prefix.
    fn entry(&self, name: &str) -> Option<&TensorInfo> {
        ["", "bert.", "model."].iter().find_map(|prefix| self.header.info(&format!("{prefix}{name}")))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        if self.entry(name).is_some_and(|entry| entry.shape != shape) {
            return Err(self.invalid(name, "does not have the shape that config.json gives"));
        }
        self.read_rows(name, 0..shape[0], shape[1..].iter().product())
    }

    pub fn read_rows(&self, name: &str, rows: Range<usize>, width: usize) -> Result<Vec<f32>> {
        let entry = self.entry(name).ok_or_else(|| self.invalid(name, "is missing"))?;
        if entry.shape.get(1).unwrap_or(&1) != &width || entry.shape.first() < Some(&rows.end) {
            return Err(self.invalid(name, "does not have the shape that config.json gives"));
        }
        let data = &self.map[self.map.len() - self.header.data_len()..];
        let tensor = &data[entry.data_offsets.0..entry.data_offsets.1];
        let row_bytes = width * entry.dtype.bitsize() / 8;
        let bytes = tensor
            .get(rows.start * row_bytes..rows.end * row_bytes)
            .ok_or_else(|| self.invalid(name, "is cut short"))?;
        // The data may lie at any address, so it is decoded and not cast.
        let halves = bytes.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half));
        let values: Vec<f32> = match entry.dtype {
            Dtype::BF16 => halves.map(from_bf16).collect(),
            Dtype::F16 => halves.map(from_f16).collect(),
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float)).collect(),
            _ => return Err(self.invalid(name, "is not of 16- or 32-bit floats")),
        };
        if !values.iter().all(|value| value.is_finite()) {
            return Err(self.invalid(name, "holds values that are not numbers"));
        }
        Ok(values)
    }

    fn invalid(&self, name: &str, problem: &str) -> Error {
        Error::unsupported(format!("the tensor `{name}` in {} {problem}", self.path.display()))
    }
}

pub fn from_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

pub fn to_bf16(value: f32) -> u16 {
    ((value.to_bits() + 0x8000) >> 16) as u16
}

fn from_f16(bits: u16) -> f32 {
    if bits & 0x7c00 == 0x7c00 {
        return f32::NAN;
    }
    // The exponents' biases differ by 112. Multiplying also gets subnormal numbers right.
    let magnitude = f32::from_bits(u32::from(bits & 0x7fff) << 13) * f32::from_bits((127 + 112) << 23);
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

#[test]
fn half_precision_floats_are_widened_exactly() {
    assert_eq!([0x3c00, 0xc100, 0x7bff, 0x0001, 0].map(from_f16), [1.0, -2.5, 65504.0, 1.0 / 16_777_216.0, 0.0]);
    assert_eq!(from_bf16(to_bf16(-2.5)), -2.5);
}

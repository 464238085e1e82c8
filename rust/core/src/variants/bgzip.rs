//! bgzip: a series of gzip members of at most 64 KiB, each of which states its own length and so can be inflated apart
//! from the others (section 4.1 of the SAM specification).

use libdeflater::Decompressor;

use crate::memory::Grow;
use crate::{Error, Result, parallel};

/// The most bytes that a block holds, packed or not.
pub const BLOCK_BYTES: usize = 1 << 16;
const MAGIC: [u8; 4] = [0x1f, 0x8b, 8, 4];
const FIXED_HEADER: usize = 12;

#[derive(Debug, Default, PartialEq)]
pub struct Inflated {
    pub consumed: usize,
    pub written: usize,
    /// Whether the last block was empty, as that of a whole file is.
    pub at_end_mark: bool,
}

fn damaged() -> Error {
    Error::Input("it is damaged, or is bgzip joined to other data. Download or compress it again.".into())
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte))
}

/// The block that `packed` starts with, if all of it is there.
fn first_block(packed: &[u8]) -> Result<Option<&[u8]>> {
    let Some((header, rest)) = packed.split_first_chunk::<FIXED_HEADER>() else { return Ok(None) };
    if header[..4] != MAGIC {
        return Err(damaged());
    }
    let Some(mut fields) = rest.get(..little_endian(&header[10..])) else { return Ok(None) };
    loop {
        match *fields {
            [b'B', b'C', 2, 0, low, high, ..] => {
                let len = little_endian(&[low, high]) + 1;
                return if len > FIXED_HEADER { Ok(packed.get(..len)) } else { Err(damaged()) };
            }
            [_, _, low, high, ..] => fields = fields.get(4 + little_endian(&[low, high])..).unwrap_or_default(),
            _ => return Err(damaged()),
        }
    }
}

/// Inflates as many of the first blocks of `packed` as are whole and fit in `out`, and checks their sums.
pub fn inflate(packed: &[u8], mut out: &mut [u8]) -> Result<Inflated> {
    let (mut done, mut blocks) = (Inflated::default(), Vec::new());
    while let Some(block) = first_block(&packed[done.consumed..])? {
        let size = little_endian(&block[block.len() - 4..]);
        if size > BLOCK_BYTES {
            return Err(damaged());
        }
        let Some(place) = out.split_off_mut(..size) else { break };
        blocks.add((block, place));
        done = Inflated { consumed: done.consumed + block.len(), written: done.written + size, at_end_mark: size == 0 };
    }
    let sound = parallel::map_with(blocks, done.written, Decompressor::new, |inflater, (block, place)| {
        inflater.gzip_decompress(block, place) == Ok(place.len())
    });
    if sound.contains(&false) { Err(damaged()) } else { Ok(done) }
}

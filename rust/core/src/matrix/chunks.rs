//! The compressed chunks of an HDF5 array. HDF5 itself unpacks them on one core, with a slower inflater.

use libdeflater::Decompressor;

use crate::parallel;

/// Unpacks zlib streams of one size into consecutive parts of `out`, and says whether all were sound.
pub fn inflate_chunks(chunks: &[&[u8]], out: &mut [u8]) -> bool {
    let (total, size) = (out.len(), out.len() / chunks.len().max(1));
    let inflate = |inflater: &mut Decompressor, (chunk, place): (&&[u8], &mut [u8])| {
        inflater.zlib_decompress(chunk, place) == Ok(size)
    };
    size > 0
        && !parallel::map_with(chunks.iter().zip(out.chunks_mut(size)), total, Decompressor::new, inflate)
            .contains(&false)
}

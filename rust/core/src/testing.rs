//! Helpers for the tests.

use proptest::test_runner::{Config, RngSeed};

use crate::column::{NumberType, Numbers, Texts};

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn texts(ids: &[impl AsRef<str>]) -> Texts {
    let (mut ends, mut data) = (vec![0], Vec::new());
    for id in ids {
        data.extend_from_slice(id.as_ref().as_bytes());
        ends.push(data.len() as i64);
    }
    Texts::owned("ids", ends, data)
}

pub(crate) fn integers(values: &[i64]) -> Numbers {
    Numbers::owned("scores", NumberType::I64, values.to_vec().into(), None)
}

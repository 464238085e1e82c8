//! Sums over bins of predicted risk, from which calibration error, the Brier score and net benefit all follow.

use super::binner::{Binner, Block};
use crate::column::{BLOCK, Numbers, blocks};
use crate::simd::{sum_pairs, vectorized};
use crate::{Result, parallel};

/// Rows and events share one float: each row adds 1, and each event this much more.
const EVENT: f64 = (1u64 << 26) as f64;
/// Interleaved copies of the sums, so that a run of rows in one bin does not wait for each addition in turn.
const LANES: usize = 4;

/// Sums that add across batches.
#[derive(Clone, Debug, Default)]
pub struct BinSums {
    pub rows: Vec<u64>,
    pub events: Vec<u64>,
    pub risk: Vec<f64>,
    pub squared_error: f64,
}

/// The sums over the rows that have both an outcome and a risk. Every value is checked on the way.
pub fn bin_sums(labels: &Numbers, risks: &Numbers, edges: &[f64]) -> Result<BinSums> {
    let binner = Binner::new(labels, risks, edges)?;
    let n_bins = binner.n_bins;
    let parts = parallel::map(parallel::spans(risks.len(), n_bins * LANES), risks.len(), |span| {
        let (mut sums, mut squared_error) = (vec![[[0.0; 2]; LANES]; n_bins + 1], 0.0);
        let (mut block, mut terms) = (Block::default(), [[0.0; 2]; BLOCK]);
        for rows in blocks(span) {
            let len = rows.len();
            let lacking = binner.read(rows, &mut block)?;
            vectorized!({
                let (risks, outcomes) = (&block.risks[..len], &block.outcomes[..len]);
                squared_error += sum_pairs(risks, outcomes, |risk, outcome| (risk - f64::from(outcome)).powi(2));
                if n_bins == 1 {
                    let events = outcomes.iter().map(|&outcome| u16::from(outcome)).sum::<u16>();
                    let tally = (len - lacking) as f64 + EVENT * f64::from(events);
                    add_terms(&mut sums, &[0], &[[sum_pairs(risks, risks, |risk, _| risk), tally]]);
                } else {
                    for ((term, &risk), &outcome) in terms.iter_mut().zip(risks).zip(outcomes) {
                        *term = [risk, if outcome == 0 { 1.0 } else { 1.0 + EVENT }];
                    }
                    add_terms(&mut sums, &block.bins[..len], &terms[..len]);
                }
            });
        }
        Ok((sums, squared_error))
    });
    let mut all =
        BinSums { rows: vec![0; n_bins], events: vec![0; n_bins], risk: vec![0.0; n_bins], squared_error: 0.0 };
    for part in parts {
        let (sums, squared_error) = part?;
        all.squared_error += squared_error;
        for (bin, lanes) in sums[..n_bins].iter().enumerate() {
            for &[risk, tally] in lanes {
                all.risk[bin] += risk;
                all.rows[bin] += tally as u64 % EVENT as u64;
                all.events[bin] += tally as u64 / EVENT as u64;
            }
        }
    }
    Ok(all)
}

#[inline(always)]
fn add_terms(sums: &mut [[[f64; 2]; LANES]], bins: &[u32], terms: &[[f64; 2]]) {
    let mut add = |bin: u32, lane: usize, term: [f64; 2]| {
        let sum = &mut sums[bin as usize][lane];
        *sum = [sum[0] + term[0], sum[1] + term[1]];
    };
    let ((bin_groups, bin_rest), (term_groups, term_rest)) = (bins.as_chunks::<LANES>(), terms.as_chunks::<LANES>());
    for (bins, terms) in bin_groups.iter().zip(term_groups) {
        for lane in 0..LANES {
            add(bins[lane], lane, terms[lane]);
        }
    }
    bin_rest.iter().zip(term_rest).for_each(|(&bin, &term)| add(bin, 0, term));
}

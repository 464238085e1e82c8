//! Calibration intercept and slope: unpenalised logistic fits of the outcome on the logit of the risk.

use crate::column::{BLOCK, Numbers, blocks};
use crate::prediction::binner::{Binner, Block};
use crate::{Result, Scratch, parallel};

/// Risks are kept this far from 0 and 1, which have no logit. A confident miss thus counts heavily against a model.
pub const LOGIT_CLIP: f64 = 1e-10;
const SPAN: usize = 128 * BLOCK;
const MAX_ITERATIONS: usize = 100;
/// The code of a row that lacks its outcome or its risk.
const SKIP: u8 = 2;

/// Both are NaN when the likelihood has no maximum.
#[derive(Clone, Copy, Debug)]
pub struct Coefficient {
    pub value: f64,
    pub variance: f64,
}

const NO_FIT: Coefficient = Coefficient { value: f64::NAN, variance: f64::NAN };

pub struct CalibrationLine {
    /// With the slope held at 1.
    pub intercept: Coefficient,
    /// With its own free intercept.
    pub slope: Coefficient,
    pub clipped: u64,
}

struct Data {
    logits: Scratch<f64>,
    outcomes: Scratch<u8>,
}

/// The log-likelihood at one point, with its gradient and the information matrix.
#[derive(Clone, Copy, Default)]
struct Local {
    likelihood: f64,
    gradient: [f64; 2],
    /// The entries for intercept², intercept × slope and slope².
    information: [f64; 3],
}

pub fn calibration_line(labels: &Numbers, risks: &Numbers) -> Result<CalibrationLine> {
    let (binner, len) = (Binner::new(labels, risks, &[0.0, 1.0])?, risks.len());
    let mut data = Data { logits: Scratch::zeroed(len)?, outcomes: Scratch::zeroed(len)? };
    let spans = data.logits.chunks_mut(SPAN).zip(data.outcomes.chunks_mut(SPAN)).enumerate();
    let parts = parallel::map(spans, len, |(span, (logits, outcomes))| {
        let (mut block, mut clipped, mut ranges) = (Block::default(), 0, [(f64::INFINITY, f64::NEG_INFINITY); 3]);
        for rows in blocks(0..logits.len()) {
            binner.read(span * SPAN + rows.start..span * SPAN + rows.end, &mut block)?;
            for (at, row) in rows.enumerate() {
                let risk = block.risks[at].clamp(LOGIT_CLIP, 1.0 - LOGIT_CLIP);
                logits[row] = (risk / (1.0 - risk)).ln();
                outcomes[row] = if block.bins[at] == 0 { block.outcomes[at] } else { SKIP };
                clipped += u64::from(risk != block.risks[at] && outcomes[row] != SKIP);
                let (low, high) = &mut ranges[usize::from(outcomes[row])];
                (*low, *high) = (low.min(risk), high.max(risk));
            }
        }
        Ok((clipped, ranges))
    });
    let parts: Vec<_> = parts.into_iter().collect::<Result<_>>()?;
    let range = |class: usize| {
        let widen = |(low, high): (f64, f64), (other_low, other_high)| (low.min(other_low), high.max(other_high));
        parts.iter().map(|part| part.1[class]).fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    };
    let (negatives, positives) = (range(0), range(1));
    let both_classes = negatives.0 <= negatives.1 && positives.0 <= positives.1;
    // Unless the classes overlap, the likelihood keeps rising with the size of the slope.
    let overlapping = positives.0 < negatives.1 && negatives.0 < positives.1;
    let intercept = if both_classes { data.maximise([0.0, 1.0], 0) } else { NO_FIT };
    let slope = if overlapping { data.maximise([intercept.value, 1.0], 1) } else { NO_FIT };
    Ok(CalibrationLine { intercept, slope, clipped: parts.iter().map(|part| part.0).sum() })
}

impl Data {
    /// Newton's method with step halving. Returns coefficient `wanted`; the slope is free only if that is the one.
    fn maximise(&self, mut point: [f64; 2], wanted: usize) -> Coefficient {
        let mut here = self.evaluate(point);
        for _ in 0..MAX_ITERATIONS {
            let ([g0, g1], [i00, i01, i11]) = (here.gradient, here.information);
            let determinant = i00 * i11 - i01 * i01;
            let (step, variance) = match wanted {
                0 => ([g0 / i00, 0.0], 1.0 / i00),
                _ => ([(i11 * g0 - i01 * g1) / determinant, (i00 * g1 - i01 * g0) / determinant], i00 / determinant),
            };
            // Twice the likelihood still to be gained; the step's size in standard errors is its square root.
            let gain = step[0] * g0 + step[1] * g1;
            if !(gain.is_finite() && variance > 0.0) {
                break;
            }
            if gain < 1e-14 {
                return Coefficient { value: point[wanted] + step[wanted], variance };
            }
            // Where the likelihood is nearly flat, a full step would leap to where every risk rounds to 0 or 1.
            let mut scale = ((4.0 + point[0].abs() + point[1].abs()) / step[0].abs().max(step[1].abs())).min(1.0);
            for _ in 0..MAX_ITERATIONS {
                let trial = [point[0] + scale * step[0], point[1] + scale * step[1]];
                let there = self.evaluate(trial);
                if there.likelihood >= here.likelihood - 1e-11 * here.likelihood.abs() {
                    (point, here) = (trial, there);
                    break;
                }
                scale /= 2.0;
            }
        }
        NO_FIT
    }

    fn evaluate(&self, [intercept, slope]: [f64; 2]) -> Local {
        let spans = self.logits.chunks(SPAN).zip(self.outcomes.chunks(SPAN));
        let parts = parallel::map(spans, self.logits.len(), |(logits, outcomes)| {
            let mut sums = Local::default();
            for (logits, outcomes) in logits.chunks(BLOCK).zip(outcomes.chunks(BLOCK)) {
                // Each factor is at most 2, so a block's product cannot overflow and one logarithm serves it.
                let mut product = 1.0;
                for (&logit, &outcome) in logits.iter().zip(outcomes).filter(|(_, outcome)| **outcome != SKIP) {
                    let sign = 2.0 * f64::from(outcome) - 1.0;
                    let margin = sign * (intercept + slope * logit);
                    let odds = (-margin.abs()).exp();
                    let likelier = 1.0 / (1.0 + odds);
                    let residual = sign * likelier * std::hint::select_unpredictable(margin > 0.0, odds, 1.0);
                    let weight = odds * likelier * likelier;
                    product *= 1.0 + odds;
                    sums.add(&Local {
                        likelihood: margin.min(0.0),
                        gradient: [residual, residual * logit],
                        information: [weight, weight * logit, weight * logit * logit],
                    });
                }
                sums.likelihood -= product.ln();
            }
            sums
        });
        let mut all = Local::default();
        parts.iter().for_each(|part| all.add(part));
        all
    }
}

impl Local {
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.likelihood += other.likelihood;
        self.gradient = std::array::from_fn(|i| self.gradient[i] + other.gradient[i]);
        self.information = std::array::from_fn(|i| self.information[i] + other.information[i]);
    }
}

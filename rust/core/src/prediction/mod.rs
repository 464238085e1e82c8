//! Statistics of predicted risks against binary outcomes.

mod auc;
pub(crate) mod binner;
mod bins;
mod bootstrap;
mod design;
mod discrimination;
pub mod distributions;
mod even;
mod fused;
mod gaps;
mod interval;
mod ordered;
mod paired;
mod placements;
mod resampler;
mod sample;
mod thresholds;

pub use auc::{Detail, discriminate, discriminate_cells};
pub use binner::check_probabilities;
pub use bins::{BinSums, bin_sums};
pub use bootstrap::{Bootstrap, RiskReplicate, RowVariances};
pub use design::{MIN_CLUSTERS, Spread};
pub use discrimination::{Discrimination, Figures, Multiply};
pub use gaps::{BinGaps, bin_gaps};
pub use interval::AucLimits;
pub use ordered::{Ordered, Replicate, Workspace};
pub use paired::{Comparison, compare};
pub use resampler::{Resampler, units};
pub use sample::Sample;
pub use thresholds::count_cells;

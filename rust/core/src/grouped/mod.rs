//! Work on the rows of each group: ranks, and how well scores put the true rows first.

mod batch;
mod bootstrap;
mod counts;
mod curves;
mod evaluate;
mod grouping;
mod items;
mod lanes;
mod moments;
mod pairs;
mod rank;
mod steps;
mod top;

pub use bootstrap::Bootstrap;
pub use curves::Curves;
pub use evaluate::{Evaluation, Groups, Plan, evaluate};
pub use grouping::Grouping;
pub use items::{codes_of_integers, first_rows, label_codes};
pub use moments::Moments;
pub use pairs::t_tails;
pub use rank::{Method, Rule, rank_across, rank_along, rank_groups};

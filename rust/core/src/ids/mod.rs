//! Gene ids: finding the controls among them, and the rows that repeat one.

mod collapse;
mod condense;
mod dates;
mod factorize;
mod groups;
mod hashing;
mod index;
mod links;
mod matcher;
mod numbering;
mod runs;
mod spelling;
mod suspects;
#[cfg(test)]
mod tests;
mod token_table;
mod totals;

pub use collapse::{Duplicates, PartialScores};
pub use condense::GeneRows;
pub use factorize::{NO_ID, factorize};
pub use groups::Groups;
pub use index::{GeneIndex, IdRules};
pub use links::Links;
pub use matcher::{IdScan, Matcher};
pub(crate) use spelling::is_no_id_mark;
pub use spelling::{NO_ID_MARKS, loose_form};

//! Gene ids: finding the controls among them, and the rows that repeat one.

mod collapse;
mod dates;
mod factorize;
mod groups;
mod hashing;
mod matcher;
mod spelling;
#[cfg(test)]
mod tests;

pub use collapse::{Collapse, collapse};
pub use factorize::{NO_ID, factorize};
pub use groups::Groups;
pub use matcher::{Matcher, Scan, ScanOptions};
pub use spelling::{NO_ID_MARKS, loose_form};

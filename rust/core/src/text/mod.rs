//! Text: lines into cells, cells into numbers, blocks of lines into columns, and ids that nearly match.

mod near;
mod numbers;
mod parser;
mod rows;
mod split;

pub use near::near_misses;
pub use numbers::{MISSING_MARKS, NumberFormat, SPREADSHEET_ERRORS, decimal_marks};
pub use parser::{Cells, Parser};
pub use rows::{Column, Fault, FaultKind, Plan, Rule};
pub use split::{Dialect, Row, Rows, is_comment, split_rows};

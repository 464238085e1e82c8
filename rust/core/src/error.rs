//! Everything that can be wrong with a kernel's input, in the words that users see.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{name} {rule}, but row {row} (counting from 0) is {value}. {remedy}")]
    BadValue { name: String, rule: &'static str, row: usize, value: String, remedy: &'static str },
    #[error("{first} has {first_len} rows and {second} has {second_len}. They must have the same length.")]
    UnequalLengths { first: String, first_len: usize, second: String, second_len: usize },
    #[error(
        "{name} has {len} rows, and the limit in memory is 2147483647. Save it as Parquet and pass the path, so that it is streamed."
    )]
    TooManyRows { name: String, len: usize },
    #[error("A gene has both inf and -inf in {0}, and they have no mean. Use duplicates=\"best\".")]
    NoMean(String),
    /// Any other fault of the input, as a sentence that gives the cause and the remedy.
    #[error("{0}")]
    Input(String),
    #[error(
        "Not enough memory for {0} bytes of working space. Stream the table from Parquet, or use a larger machine."
    )]
    OutOfMemory(usize),
}

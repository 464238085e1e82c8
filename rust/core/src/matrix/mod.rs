//! Gene sets scored in each row of a matrix.

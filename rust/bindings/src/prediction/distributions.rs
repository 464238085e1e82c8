//! Tails and quantiles.

use calibrank_core::prediction::distributions;
use pyo3::prelude::*;

macro_rules! export {
    ($($name:ident($($argument:ident),*)),*) => {
        $(#[pyfunction]
        fn $name($($argument: f64),*) -> f64 {
            distributions::$name($($argument),*)
        })*

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            Ok(())
        }
    };
}

export!(
    normal_tail(z),
    normal_quantile(p),
    t_tail(t, degrees),
    t_quantile(p, degrees),
    chi_square_tail(x, degrees),
    gamma_quantile(p, shape),
    beta_cdf(x, a, b),
    beta_quantile(p, a, b),
    binomial_tail(k, n, p),
    poisson_tail(k, mean)
);

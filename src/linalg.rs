//! Factorisations of small symmetric matrices, stored row by row. The only user of faer.

use faer::{MatRef, Side};

use crate::error::{Error, Result};

fn not_finite<E>(_: E) -> Error {
    Error::Invalid("a covariance matrix is not finite; rescale the columns, e.g. scale='standard'".into())
}

/// Ascending eigenvalues.
pub fn eigenvalues(matrix: &[f64], size: usize) -> Result<Vec<f64>> {
    MatRef::from_row_major_slice(matrix, size, size).self_adjoint_eigenvalues(Side::Lower).map_err(not_finite)
}

/// Ascending eigenvalues, and their unit eigenvectors, one after another.
pub fn eigen(matrix: &[f64], size: usize) -> Result<(Vec<f64>, Vec<f64>)> {
    let matrix = MatRef::from_row_major_slice(matrix, size, size);
    let found = matrix.self_adjoint_eigen(Side::Lower).map_err(not_finite)?;
    let values = found.S().column_vector().iter().copied().collect();
    let vectors = found.U().col_iter().flat_map(|column| column.iter().copied()).collect();
    Ok((values, vectors))
}

/// For Σ = LLᵀ, the lower triangular L⁻¹, which whitens. `None` unless Σ is positive definite.
pub fn whitening(matrix: &[f64], size: usize) -> Option<Vec<f64>> {
    let factor = MatRef::from_row_major_slice(matrix, size, size).llt(Side::Lower).ok()?;
    let mut inverse = faer::Mat::<f64>::identity(size, size);
    factor.L().solve_lower_triangular_in_place(inverse.as_mut());
    Some(inverse.row_iter().flat_map(|row| row.iter().copied()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factorises_a_known_matrix() {
        let (values, vectors) = eigen(&[2.0, 1.0, 1.0, 2.0], 2).unwrap();
        assert!((values[0] - 1.0).abs() < 1e-12 && (values[1] - 3.0).abs() < 1e-12);
        assert!((vectors[0] + vectors[1]).abs() < 1e-12);
        assert_eq!(whitening(&[4.0, 2.0, 2.0, 2.0], 2).unwrap(), [0.5, 0.0, -0.5, 1.0]);
        assert!(whitening(&[1.0, 2.0, 2.0, 1.0], 2).is_none());
    }
}

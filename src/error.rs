//! The one error type of the core.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input, or work that cannot fit. The message names the cause and what would work.
    #[error("{0}")]
    Invalid(String),
    /// The caller asked the job to stop.
    #[error("cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns `Error::Invalid` with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)).into());
        }
    };
}

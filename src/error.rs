//! The crate's one error type.

/// Why a call was refused. A refused call changes nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A value is out of range, malformed or inconsistent.
    #[error("{0}")]
    Invalid(String),
    /// A rule's name is not known.
    #[error("got an unexpected keyword argument '{0}'")]
    UnknownKeyword(String),
    /// A game must be reset first.
    #[error("{0}")]
    ResetNeeded(String),
    /// The caller asked a long call to stop.
    #[error("stopped")]
    Stopped,
    /// An allocation failed.
    #[error("not enough memory for {0}")]
    OutOfMemory(String),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            std::hint::cold_path();
            return Err($crate::Error::Invalid(format!($($message)+)).into());
        }
    };
}
pub(crate) use ensure;

/// An empty vector with room for `count` items, or an error in place of an abort.
pub(crate) fn try_with_capacity<T>(count: usize, what: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| Error::OutOfMemory(what.into()))?;
    Ok(items)
}

/// Collects items, with an error in place of an abort.
pub(crate) fn try_collect<T>(
    items: impl ExactSizeIterator<Item = T>,
    what: &str,
) -> Result<Vec<T>> {
    let mut all = try_with_capacity(items.len(), what)?;
    all.extend(items);
    Ok(all)
}

/// Zeros that take memory only as they are written, or an error in place of an abort.
pub(crate) fn try_zeros<T: bytemuck::Zeroable>(count: usize, what: &str) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| Error::OutOfMemory(what.into()))
}

//! Applies the organisation's minimum isolation level to `muse exec`.

use crate::config::IsolationStrength;
use crate::error::Result;
use crate::sandbox::IsolationLevel;
use crate::vault::Layers;

/// The level to use in place of `requested`. `None` selects the first confining level that works.
pub fn select_isolation(layers: &Layers, requested: Option<IsolationLevel>) -> Result<Option<IsolationLevel>> {
    match requested {
        Some(level) => layers.check_isolation(get_strength(level)).map(|()| requested),
        None => Ok(layers.find_isolation_minimum(IsolationStrength::Landlock).map(|_| IsolationLevel::Namespaces)),
    }
}

pub fn get_strength(level: IsolationLevel) -> IsolationStrength {
    match level {
        IsolationLevel::Namespaces => IsolationStrength::Namespaces,
        IsolationLevel::Landlock => IsolationStrength::Landlock,
        IsolationLevel::None => IsolationStrength::None,
    }
}

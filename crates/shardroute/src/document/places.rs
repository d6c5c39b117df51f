//! Finding things by name.

#[cfg(not(feature = "tuned"))]
use alloc::collections::BTreeMap as Map;
use alloc::string::String;

#[cfg(feature = "tuned")]
use hashbrown::HashMap as Map;

/// Where each name is in some list.
///
/// It is the only map that building a router needs, since every further type of map adds its own code to a build.
#[derive(Clone, Debug, Default)]
pub struct Places(Map<String, usize>);

impl Places {
    /// The place of a name.
    pub fn get(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied()
    }

    /// Sets the place of a name, and gives the one that it had.
    pub fn set(&mut self, name: &str, place: usize) -> Option<usize> {
        self.0.insert(name.into(), place)
    }

    /// Gives a name the next place, and says whether it is new.
    pub fn add(&mut self, name: &str) -> bool {
        self.set(name, self.0.len()).is_none()
    }
}

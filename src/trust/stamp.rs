//! Tells that a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Holds the change time, which no program can set back.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    inode: u64,
    modified: i64,
    /// In nanoseconds since 1970.
    pub changed: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Zero if there is no such file.
    pub fn changed_at(path: &std::path::Path) -> i64 {
        path.metadata().map_or(0, |metadata| Self::of(&metadata).changed)
    }

    /// From then on, another write is sure to give another stamp. File systems keep time in ticks.
    pub fn reliable_from(self) -> SystemTime {
        let tick = if self.changed % 1_000_000_000 == 0 { Duration::from_secs(2) } else { Duration::from_millis(12) };
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.try_into().unwrap_or(0)) + tick
    }

    pub fn feed(self, hasher: &mut blake3::Hasher) {
        let fields = [self.size, self.inode, self.modified.cast_unsigned(), self.changed.cast_unsigned()];
        hasher.update(fields.map(u64::to_le_bytes).as_flattened());
    }
}

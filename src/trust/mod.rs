//! What binds a verdict to the code that it was given for.

pub mod fingerprint;

//! The statuses that an HTTP step accepts.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Statuses {
    Exactly(u16),
    /// `"4xx"`.
    Class {
        first_digit: u16,
    },
    AnyOf(Vec<Statuses>),
}

impl Statuses {
    pub const SUCCESS: Self = Self::Class { first_digit: 2 };

    pub fn accepts(&self, status: u16) -> bool {
        match self {
            Self::Exactly(expected) => *expected == status,
            Self::Class { first_digit } => *first_digit == status / 100,
            Self::AnyOf(choices) => choices.iter().any(|choice| choice.accepts(status)),
        }
    }

    pub fn accepts_a_redirect(&self) -> bool {
        (300..400).any(|status| self.accepts(status))
    }
}

impl fmt::Display for Statuses {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exactly(status) => write!(out, "{status}"),
            Self::Class { first_digit } => write!(out, "any {first_digit}xx"),
            Self::AnyOf(choices) => {
                out.write_str(&choices.iter().map(Self::to_string).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

//! Where something was written.

/// In bytes of its file.
pub type Span = std::ops::Range<usize>;

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub span: Span,
}

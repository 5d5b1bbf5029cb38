//! Decides whether one changed file takes a check's pass away.

use super::listing::How;

/// What is known of a file that has changed.
#[derive(Clone, Copy)]
pub struct Change {
    pub how: How,
    pub by: Author,
    /// Git does not ignore it, so the fingerprint knows whether its content differs.
    pub is_code: bool,
    pub is_in_a_cache: bool,
    pub is_in_outputs: bool,
}

/// Who could have changed it.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// No run was going on.
    Outsider,
    /// A service, a path, or anyone else while no check ran.
    Bystander,
    /// A check ran, which is known to write this file.
    Writer,
    /// A check ran, but anyone may have been editing meanwhile.
    Unknown,
}

/// How one check stands to that file.
#[derive(Clone, Copy)]
pub struct Reader {
    pub turn: Turn,
    /// It is among the check's `inputs`, or the check has none and it is not an unread manifest.
    pub reads_it: bool,
    pub wrote_it: bool,
    pub builds: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    /// Its pass is from an earlier run.
    ToCome,
    Running,
    Over,
}

pub fn takes_pass_away(change: Change, check: Reader) -> bool {
    // Paths are walked on what a build wrote, even if an earlier build left it up to date.
    let needs_it = check.wrote_it || (check.builds && change.is_in_outputs);
    let is_a_checks_work = change.by == Author::Writer || (change.by == Author::Unknown && change.is_in_outputs);
    match check.turn {
        _ if !check.reads_it && !needs_it => false,
        _ if change.is_in_a_cache && change.by != Author::Outsider => false,
        Turn::ToCome => needs_it || !change.is_code,
        // A run from nothing would have let the checks write over each other in this order too.
        _ if is_a_checks_work => false,
        Turn::Running => change.how != How::Added,
        Turn::Over => needs_it || !change.is_code,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IGNORED: Change =
        Change { how: How::Changed, by: Author::Outsider, is_code: false, is_in_a_cache: false, is_in_outputs: false };
    const READER: Reader = Reader { turn: Turn::ToCome, reads_it: true, wrote_it: false, builds: false };

    #[test]
    fn a_pass_stands_only_for_files_that_the_check_saw_or_wrote() {
        let by = |by| Change { by, ..IGNORED };
        let at = |turn| Reader { turn, ..READER };
        let narrow = Reader { reads_it: false, ..READER };
        let output = Change { is_in_outputs: true, ..IGNORED };
        for (what, change, check, is_taken) in [
            ("edited between runs", IGNORED, READER, true),
            ("outside its inputs", IGNORED, narrow, false),
            ("its own output replaced", IGNORED, Reader { wrote_it: true, ..narrow }, true),
            ("a build's folder changed", output, Reader { builds: true, ..narrow }, true),
            ("code only touched", Change { is_code: true, ..IGNORED }, READER, false),
            ("edited during the paths", by(Author::Bystander), at(Turn::Over), true),
            ("edited during a later check", by(Author::Unknown), at(Turn::Over), true),
            ("edited under the check", by(Author::Unknown), at(Turn::Running), true),
            ("made by the check", Change { how: How::Added, ..by(Author::Unknown) }, at(Turn::Running), false),
            ("rewritten by the check", by(Author::Writer), at(Turn::Running), false),
            ("rewritten by a later check", by(Author::Writer), at(Turn::Over), false),
            ("rewritten by an earlier check", by(Author::Writer), READER, true),
            ("built over by a service", Change { by: Author::Bystander, ..output }, at(Turn::Over), true),
            ("cached by a service", Change { is_in_a_cache: true, ..by(Author::Bystander) }, at(Turn::Over), false),
        ] {
            assert_eq!(takes_pass_away(change, check), is_taken, "{what}");
        }
    }
}

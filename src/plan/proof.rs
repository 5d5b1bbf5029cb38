//! Decides whether a path, if it passes, proves anything.

use std::path::Path;

use super::{Feature, Service, depth};
use crate::manifest::settings::Requirement;
use crate::model::browser_step::{Assertion, BrowserStep};
use crate::model::statuses::Statuses;
use crate::model::step::{Kind, Step};
use crate::model::terminal_step::TerminalStep;
use crate::sys::shell;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Proof {
    /// Neither steps nor criteria: a person has to say what is wanted.
    #[default]
    NothingToGoOn,
    Lacking(Lack),
    Sound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    Steps,
    FinalAssertion,
    Content,
    BrowserContent,
    Stored,
    Shared,
}

pub fn assess(feature: &Feature, services: &[Service], manifest: &Path) -> Proof {
    let steps = &feature.steps;
    let requires = |requirement| feature.require.contains(&requirement);
    let Some(last) = steps.last() else {
        return if feature.criteria.is_empty() { Proof::NothingToGoOn } else { Proof::Lacking(Lack::Steps) };
    };
    // Until the product has been touched, a file that the path wrote by itself says nothing about it.
    let untouched = steps.iter().take_while(|bound| is_file(&bound.step) || only_echoes(&bound.step)).count();
    let planted = |index: usize| index < untouched && steps[..index].iter().any(|bound| only_echoes(&bound.step));
    // The manifest holds every text that its steps expect.
    let reads_manifest = |step: &Step| matches!(&step.kind, Kind::File(file) if Path::new(file.path.as_str()).file_name() == manifest.file_name());
    let mut content = steps
        .iter()
        .enumerate()
        .filter(|(index, bound)| asserts_content(&bound.step) && !planted(*index) && !reads_manifest(&bound.step))
        .peekable();
    if content.peek().is_none() {
        Proof::Lacking(Lack::Content)
    } else if requires(Requirement::Browser) && !content.any(|(_, bound)| matches!(bound.step.kind, Kind::Browser(_))) {
        Proof::Lacking(Lack::BrowserContent)
    } else if !asserts(&last.step) {
        Proof::Lacking(Lack::FinalAssertion)
    } else if requires(Requirement::Stored) && depth::readings_back(feature, services).is_empty() {
        Proof::Lacking(Lack::Stored)
    } else if requires(Requirement::Shared) && !depth::is_shared(feature) {
        Proof::Lacking(Lack::Shared)
    } else {
        Proof::Sound
    }
}

/// Whether the step states an expectation, as opposed to only doing something.
pub fn asserts(step: &Step) -> bool {
    match &step.kind {
        Kind::Browser(BrowserStep::Act { action, status, .. }) => status.is_some() || action.names_a_file(),
        Kind::Browser(BrowserStep::Assert { is_fleeting, .. }) => !is_fleeting,
        Kind::File(_) | Kind::Mail(_) | Kind::Request(_) => true,
        Kind::Terminal(step) => step.asserts(),
        Kind::Http(request) => {
            request.status.is_some() || !request.output.is_empty() || !request.expect_headers.is_empty()
        }
        Kind::Run(run) => run.exit.is_some() || !run.stdout.is_empty() || !run.stderr.is_empty(),
        Kind::Stub(_) | Kind::Restart(_) | Kind::Totp(_) | Kind::As { .. } => false,
    }
}

pub fn asserts_content(step: &Step) -> bool {
    // Any server, or one without the feature, gives these answers.
    let usual = || [200, 404, 405].into_iter().chain(500..600);
    let telling = |expected: &Statuses| !usual().any(|status| expected.accepts(status));
    match &step.kind {
        Kind::Browser(BrowserStep::Act { action, status, .. }) => {
            status.is_some_and(|status| telling(&Statuses::Exactly(status))) || action.names_a_file()
        }
        Kind::Browser(BrowserStep::Assert { assertion, is_fleeting }) => match assertion {
            Assertion::See(see) => !is_fleeting && see.count != Some(0) && !see.holds_anywhere(),
            Assertion::Clipboard(text) => !is_fleeting && !text.asks_for_nothing(),
            Assertion::NotSee(_) | Assertion::Url(_) | Assertion::Title(_) | Assertion::Reloaded(_) => false,
        },
        Kind::Http(request) => request.status.as_ref().is_some_and(telling) || request.output.asks_for_content(),
        Kind::Run(run) => {
            !only_echoes(step)
                && (run.stdout.asks_for_content() || run.stderr.iter().any(|text| !text.asks_for_nothing()))
        }
        Kind::Terminal(step) => matches!(step, TerminalStep::See(sight) if !sight.is_planted),
        Kind::Mail(mail) => mail.asks_for_content(),
        Kind::File(file) => file.content.asks_for_content(),
        Kind::Request(request) => request.sent.asks_for_content(),
        Kind::Stub(_) | Kind::Restart(_) | Kind::Totp(_) | Kind::As { .. } => false,
    }
}

/// Whether taking the step twice would be no different from taking it once.
pub fn only_looks(step: &Step) -> bool {
    match &step.kind {
        Kind::Browser(step) => step.assertion().is_some(),
        Kind::Http(request) => request.method.is_safe(),
        Kind::File(_) | Kind::Request(_) => true,
        Kind::Run(_) | Kind::Mail(_) | Kind::Stub(_) | Kind::Restart(_) | Kind::Totp(_) | Kind::As { .. } => false,
        Kind::Terminal(step) => step.asserts(),
    }
}

/// Whether it is a command that only prepares the ground, or one that may be putting someone's files aside or back.
pub fn is_housekeeping(step: &Step) -> bool {
    let Kind::Run(run) = &step.kind else { return false };
    let calls = shell::calls(run.command.as_str());
    let is_one_of =
        |call: &shell::Call, programs: &[&str]| call.words.first().is_some_and(|it| programs.contains(&&**it));
    let moves_files = |call: &shell::Call| {
        is_one_of(call, &["mv", "cp", "ln", "rsync"]) || call.words.starts_with(&["git".into(), "stash".into()])
    };
    !asserts(step)
        && (calls.iter().any(moves_files)
            || calls.iter().all(|call| is_one_of(call, &["rm", "mkdir", "sleep", "chmod", "cd"])))
}

fn is_file(step: &Step) -> bool {
    matches!(step.kind, Kind::File(_))
}

pub fn only_echoes(step: &Step) -> bool {
    matches!(&step.kind, Kind::Run(run) if shell::only_echoes(run.command.as_str()))
}

impl Lack {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Steps => "it has criteria and no steps yet: write the path that a user takes",
            Self::FinalAssertion => "its path ends in an action or a `fleeting` step: end it by asserting the result",
            Self::Content => {
                "its path never asserts content that the product made: add a `see`, `contains`, `expect`, `stdout` or \
                 `stderr` (a `fleeting` step, and what `echo` and `printf` print, do not count)"
            }
            Self::BrowserContent => "`require = \"browser\"` is set, and no browser step of its path asserts content",
            Self::Stored => {
                "`require` has \"stored\": give the product a `{{unique}}` text, `restart` its service, load the page or \
                 ask again, and assert that text"
            }
            Self::Shared => {
                "`require` has \"shared\": give the product a `{{unique}}` text, go on `as` another person, and assert \
                 that text without typing it again"
            }
        }
    }
}

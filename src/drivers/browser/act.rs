//! The actions: real input, sent once, when the page and the target are ready for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::timeout;

use super::attempt::Attempt;
use super::input;
use super::page::{NAVIGATION_LIMIT, Page};
use super::protocol::Purpose;

use super::transport::Destination;
use super::watch::DialogAnswer;
use super::{controls, drag, fill, navigation, scroll, select, storage, surroundings};
use crate::drivers::StepContext;
use crate::drivers::values::Values;
use crate::model::browser_step::{Action, Click, Dialog};
use crate::model::failure::{Failure, InputFailure, PageFailure, RunError};
use crate::model::keys::Key;
use crate::model::template::Template;
use crate::model::trace::Awaited;

/// What a step says will come of its action.
pub struct Consequences {
    status: Option<u16>,
    dialog: Option<DialogAnswer>,
}

impl Consequences {
    pub fn new(status: Option<u16>, dialog: Option<&Dialog>, values: Values) -> Result<Self, Failure> {
        let text = values.optional(dialog.and_then(|dialog| dialog.answer.as_ref()))?;
        Ok(Self { status, dialog: dialog.map(|dialog| DialogAnswer { accept: dialog.accept, text }) })
    }
}

/// Downloads go to `dir`.
pub async fn act(
    page: &Page,
    action: &Action,
    expected: Consequences,
    context: &StepContext<'_>,
    dir: &Path,
) -> Result<(), RunError> {
    let limit = context.limit();
    // A step's own `timeout` also bounds its navigation.
    page.navigation_limit.set(context.own_limit.filter(|_| action.leaves()).unwrap_or(NAVIGATION_LIMIT.max(limit)));
    {
        let mut state = page.watch.state();
        state.expected_status = expected.status;
        state.expected_dialog = expected.dialog;
        state.status = None;
        state.document_before_action = state.document();
        state.traffic.begin_action();
    }
    Box::pin(perform(page, action, context, dir)).await?;
    await_dialog(page, limit).await?;
    match expected.status {
        Some(status) => await_status(page, status, limit).await,
        None => Ok(()),
    }
}

async fn perform(page: &Page, action: &Action, context: &StepContext<'_>, dir: &Path) -> Result<(), RunError> {
    let values = context.values;
    let attempt = |verb, target, purpose| {
        values.target(target).map(|target| Attempt::new(page, verb, target, purpose, context.limit()))
    };
    match action {
        Action::Open(address) => {
            let url = context.address(address)?;
            // A server that a step opens by its address answers for its faults as a service does.
            page.watch.state().rules.services.push(url.clone());
            page.watch.state().circumstances.has_opened = true;
            storage::plant_during(page, &url, navigation::go(page, Destination::Url(url.as_str()))).await
        }
        Action::Set(surrounding) => surroundings::set(page, surrounding, values).await,
        Action::Reload => navigation::go(page, Destination::Reload).await,
        Action::Back => navigation::go_back(page).await,
        Action::Forward => navigation::go(page, Destination::Forward).await,
        Action::Click(target, click, held) => {
            let verb = match click {
                Click::Single => "click",
                Click::Double => "double_click",
                Click::Right => "right_click",
            };
            attempt(verb, target, Purpose::Click)?.point(&input::click(*click, held)).await
        }
        Action::Scroll(target) => scroll::until_it_shows(attempt("scroll", target, Purpose::See)?).await,
        Action::Hover(target) => attempt("hover", target, Purpose::Hover)?.point(&[]).await,
        Action::Check(target, true) => controls::check(attempt("check", target, Purpose::Check)?, true).await,
        Action::Check(target, false) => controls::check(attempt("uncheck", target, Purpose::Check)?, false).await,
        Action::Fill(target, text) => fill::fill(attempt("fill", target, Purpose::Fill)?, &values.string(text)?).await,
        Action::Type(text) => {
            let chords: Vec<_> = values.string(text)?.chars().map(|character| vec![Key::typing(character)]).collect();
            input::type_chords(page, &chords).await
        }
        Action::Press(keys) => {
            let chord = Key::chord(&values.string(keys)?).map_err(|why| InputFailure::BadKeys { why })?;
            input::type_chords(page, &[chord]).await
        }
        Action::Select(target, options) => {
            let options: Vec<_> = options.iter().map(|option| values.wanted(option)).collect::<Result<_, _>>()?;
            select::select(attempt("select", target, Purpose::Select)?, &options).await
        }
        Action::Upload(target, files) => {
            let files: Vec<_> = files.iter().map(|file| file_to_upload(file, context)).collect::<Result<_, _>>()?;
            controls::upload(attempt("upload", target, Purpose::Upload)?, &files).await
        }
        Action::Drag(from, to) => {
            drag::drag(attempt("drag", from, Purpose::Click)?, attempt("drop", to, Purpose::Drop)?).await
        }
        Action::Download { link, to, name } => {
            let to = values.optional(to.as_ref())?.map(|to| dir.join(to));
            let name = values.optional_wanted(name.as_ref())?;
            controls::download(attempt("download", link, Purpose::Click)?, to.as_deref(), name).await
        }
    }
}

async fn await_dialog(page: &Page, limit: Duration) -> Result<(), PageFailure> {
    let answered = page.watch.until(|state| state.expected_dialog.is_none().then_some(()));
    let answered = page.waiting_for(Awaited::Dialog, timeout(limit, answered)).await;
    page.watch.state().expected_dialog = None;
    answered.map_err(|_| PageFailure::NoDialog { limit })
}

async fn await_status(page: &Page, expected: u16, limit: Duration) -> Result<(), RunError> {
    let seen = page.waiting_for(Awaited::NextPage, timeout(limit, page.watch.until(|state| state.status))).await.ok();
    if seen != Some(expected) {
        return Err(PageFailure::WrongStatus { expected, seen }.into());
    }
    navigation::await_document(page).await
}

fn file_to_upload(file: &Template, context: &StepContext) -> Result<PathBuf, Failure> {
    let path = context.root.join(context.values.string(file)?);
    if path.exists() { Ok(path) } else { Err(InputFailure::NoUpload(path).into()) }
}

//! Turns a program's output into a screen, and answers what it asks of its terminal.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use alacritty_terminal::event::{Event, EventListener, WindowSize};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{Color, NamedColor, Processor, Rgb};

use super::screen::Screen;
use crate::model::terminal_keys::CursorKeys;
use crate::sys::process::terminal::Size;

/// Echoed cells are told by an underline colour that nothing else has.
const ECHO_MARK: Color = Color::Spec(Rgb { r: 1, g: 2, b: 3 });

pub struct Emulator {
    term: Term<Questions>,
    parser: Processor,
    questions: Receiver<Event>,
    size: Size,
    /// What has been typed, and is yet to come back from the system.
    echo: VecDeque<u8>,
    /// When the program itself last wrote.
    pub written_at: Option<Instant>,
}

struct Questions(Sender<Event>);

impl EventListener for Questions {
    fn send_event(&self, event: Event) {
        drop(self.0.send(event));
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.columns.into()
    }
}

impl Emulator {
    pub fn new(size: Size) -> Self {
        let (asked, questions) = mpsc::channel();
        let term = Term::new(Config { scrolling_history: 0, ..Config::default() }, &size, Questions(asked));
        Self { term, parser: Processor::new(), questions, size, echo: VecDeque::new(), written_at: None }
    }

    /// Gives the answers to send back.
    pub fn take_in(&mut self, mut output: &[u8]) -> String {
        while !self.echo.is_empty()
            && let Some((byte, rest)) = output.split_first()
        {
            if self.echo.pop_front_if(|expected| expected == byte).is_some() {
                self.draw_echo(*byte);
            } else {
                self.draw(&[*byte]);
            }
            output = rest;
        }
        if !output.is_empty() {
            self.draw(output);
        }
        self.questions.try_iter().filter_map(|question| self.answer(question)).collect()
    }

    fn draw(&mut self, output: &[u8]) {
        self.parser.advance(&mut self.term, output);
        self.written_at = Some(Instant::now());
    }

    fn draw_echo(&mut self, byte: u8) {
        self.term.grid_mut().cursor.template.set_underline_color(Some(ECHO_MARK));
        self.parser.advance(&mut self.term, &[byte]);
        self.term.grid_mut().cursor.template.set_underline_color(None);
    }

    fn answer(&self, question: Event) -> Option<String> {
        match question {
            Event::PtyWrite(answer) => Some(answer),
            Event::ColorRequest(colour, spell) => {
                let level = if colour == NamedColor::Background as usize { 0 } else { 0xdd };
                Some(spell(Rgb { r: level, g: level, b: level }))
            }
            Event::TextAreaSizeRequest(spell) => Some(spell(WindowSize {
                num_lines: self.size.rows,
                num_cols: self.size.columns,
                cell_width: 8,
                cell_height: 16,
            })),
            _ => None,
        }
    }

    /// A program may ask for a frame to be held back until it is whole, and then never finish it.
    pub fn release_a_stale_frame(&mut self) {
        if self.parser.sync_timeout().sync_timeout().is_some_and(|limit| limit <= Instant::now()) {
            self.parser.stop_sync(&mut self.term);
        }
    }

    pub fn expect_echo(&mut self, typed: &str) {
        let echo = typed.replace(|it: char| it.is_control() && it != '\r', "").replace('\r', "\r\n");
        self.echo.extend(echo.bytes());
    }

    pub fn awaits_echo(&self) -> bool {
        !self.echo.is_empty()
    }

    pub fn forget_echo(&mut self) {
        self.echo.clear();
    }

    pub fn cursor_keys(&self) -> CursorKeys {
        if self.term.mode().contains(TermMode::APP_CURSOR) { CursorKeys::Application } else { CursorKeys::Normal }
    }

    pub fn screen(&self) -> Screen {
        let mut screen = Screen::default();
        for row in 0..self.size.rows {
            let cells = &self.term.grid()[Line(row.into())][..];
            let spacers = Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER;
            let mut behind = None;
            for cell in cells.iter().filter(|cell| !cell.flags.intersects(spacers)) {
                if behind.replace(background(cell)).is_some_and(|before| before != background(cell)) {
                    screen.change_background(cell.c);
                }
                characters(cell).for_each(|character| screen.push(character, is_shown_by_the_program(cell)));
            }
            if !cells.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE)) {
                screen.end_line();
            }
        }
        screen
    }
}

fn characters(cell: &Cell) -> impl Iterator<Item = char> {
    let is_concealed = cell.flags.contains(Flags::HIDDEN);
    let all = std::iter::once(cell.c).chain(cell.zerowidth().unwrap_or_default().iter().copied());
    all.map(move |character| if is_concealed { ' ' } else { character })
}

fn background(cell: &Cell) -> Color {
    if cell.flags.contains(Flags::INVERSE) { cell.fg } else { cell.bg }
}

fn is_shown_by_the_program(cell: &Cell) -> bool {
    cell.underline_color() != Some(ECHO_MARK) && cell.fg != cell.bg
}

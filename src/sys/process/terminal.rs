//! A pseudo-terminal, and the way onto it for a keeper's command.
//!
//! Only the process itself can take a terminal as its own. So the keeper starts a third copy of this program, which
//! does that and then becomes the command.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;

use nix::fcntl::OFlag;
use nix::unistd::{Pid, getpgid, getppid, setpgid};
use rustix_openpty::rustix::io::ioctl_fionbio;
use rustix_openpty::rustix::termios::{self, LocalModes, Winsize};

use super::{Command, own_program};

pub const ARGUMENT: &str = "--enter-terminal";

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

/// The program's side of a pseudo-terminal. It is held open, so that the other side never reads an end.
pub struct Device(OwnedFd);

impl Device {
    /// With the other side, which has the program's output and takes its input, and never blocks.
    pub fn open(size: Size) -> io::Result<(Self, File)> {
        let size = Winsize { ws_row: size.rows, ws_col: size.columns, ws_xpixel: 0, ws_ypixel: 0 };
        let pair = rustix_openpty::openpty(None, Some(&size))?;
        ioctl_fionbio(&pair.controller, true)?;
        Ok((Self(pair.user), pair.controller.into()))
    }

    /// `command`, made to run on it.
    pub fn host(&self, mut command: Command) -> io::Result<Command> {
        let path = termios::ttyname(&self.0, vec![])?;
        let program = std::mem::replace(&mut command.program, own_program()?.into());
        command.arguments.splice(..0, [ARGUMENT.into(), OsStr::from_bytes(path.as_bytes()).into(), program]);
        Ok(command)
    }

    /// Whether the system prints what is typed, whatever the program does with it.
    pub fn echoes(&self) -> bool {
        termios::tcgetattr(&self.0).is_ok_and(|settings| settings.local_modes.contains(LocalModes::ECHO))
    }
}

/// `arguments` are the device's path and the command.
pub fn enter(arguments: &[OsString]) -> io::Result<Infallible> {
    let [path, program, arguments @ ..] = arguments else { return Err(io::ErrorKind::InvalidInput.into()) };
    let device = File::options().read(true).write(true).custom_flags(OFlag::O_NOCTTY.bits()).open(path)?;
    // The leader of a group cannot begin a session. The session's group will have the same number again.
    setpgid(Pid::this(), getpgid(Some(getppid()))?)?;
    rustix_openpty::login_tty(device)?;
    Err(std::process::Command::new(program).args(arguments).exec())
}

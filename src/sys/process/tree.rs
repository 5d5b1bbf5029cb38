//! Finds and ends every process that a keeper's command started, however it detached itself.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// On Linux orphans become the keeper's children. Elsewhere a mark in their environment finds them.
const ADOPTS_ORPHANS: bool = cfg!(target_os = "linux");
const KILL_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Tree {
    groups: Vec<Pid>,
}

impl Tree {
    pub fn adopt_orphans() -> Self {
        #[cfg(target_os = "linux")]
        {
            use nix::sys::prctl;
            _ = prctl::set_child_subreaper(true);
            _ = std::ffi::CString::new(super::keeper::NAME).map(|name| prctl::set_name(&name));
        }
        Self { groups: vec![] }
    }

    #[expect(clippy::unused_self, reason = "the mark belongs to the tree")]
    pub fn mark(&self) -> (&'static str, String) {
        ("VERIFY_KEEPER", std::process::id().to_string())
    }

    pub fn add_groups(&mut self, leaders: Vec<u32>) {
        self.groups.extend(leaders.into_iter().map(pid));
    }

    /// To be asked only once the command itself has been waited for.
    pub fn is_empty(&self) -> bool {
        if ADOPTS_ORPHANS { reap_children() } else { self.members().is_empty() }
    }

    /// TERM, then KILL after `grace`. `is_running` reaps the command itself, whose status is not ours to take.
    pub fn end(&self, grace: Duration, is_running: impl Fn() -> bool) {
        let is_gone = || !is_running() && self.is_empty();
        let gone_within = |limit: Duration| {
            let deadline = Instant::now() + limit;
            let mut pause = Duration::from_micros(500);
            while !is_gone() {
                if Instant::now() >= deadline {
                    return false;
                }
                std::thread::sleep(pause);
                pause = (pause * 3 / 2).min(Duration::from_millis(20));
            }
            true
        };
        if is_gone() {
            return;
        }
        if !grace.is_zero() {
            self.signal(Signal::SIGTERM);
            if gone_within(grace) {
                return;
            }
        }
        // Again and again, since a process may fork while it is being killed.
        let deadline = Instant::now() + KILL_LIMIT;
        loop {
            self.signal(Signal::SIGKILL);
            if gone_within(Duration::from_millis(50)) || Instant::now() >= deadline {
                return;
            }
        }
    }

    fn signal(&self, signal: Signal) {
        // Listed first: without adoption, a child is hard to find once its parent has died.
        let members = self.members();
        let group_of = |member: &Pid| nix::unistd::getpgid(Some(*member)).ok();
        let (grouped, strays): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|member| group_of(member).is_some_and(|group| self.groups.contains(&group)));
        // A group with no member left may have passed its number on to a stranger.
        for group in grouped.iter().filter_map(group_of).collect::<HashSet<_>>() {
            _ = killpg(group, signal);
        }
        for stray in strays {
            _ = kill(stray, signal);
        }
    }

    fn members(&self) -> Vec<Pid> {
        let details = ProcessRefreshKind::nothing().without_tasks();
        let details = if ADOPTS_ORPHANS { details } else { details.with_environ(UpdateKind::Always) };
        let Ok(mut system) = System::new() else { return self.groups.clone() };
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let (name, value) = self.mark();
        let mark = OsString::from(format!("{name}={value}"));
        let is_living = |process: &&Process| process.status() != ProcessStatus::Zombie;
        let is_stray = |process: &&Process| {
            let group = nix::unistd::getpgid(Some(pid(process.pid().as_u32())));
            process.environ().contains(&mark) || group.is_ok_and(|group| self.groups.contains(&group))
        };
        let processes = || system.processes().values().filter(|process| ADOPTS_ORPHANS || is_living(process));
        let strays = processes().filter(|process| !ADOPTS_ORPHANS && is_stray(process));
        let roots = strays.map(|process| process.pid().as_u32()).chain([std::process::id()]).collect();
        let mut members = with_descendants(roots, processes());
        members.remove(&std::process::id());
        members.into_iter().map(pid).collect()
    }
}

/// That process, and all that it has started.
pub fn descendants(root: u32) -> HashSet<u32> {
    let Ok(mut system) = System::new() else { return HashSet::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    with_descendants(vec![root], system.processes().values())
}

fn with_descendants<'a>(mut open: Vec<u32>, processes: impl Iterator<Item = &'a Process>) -> HashSet<u32> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for process in processes {
        children.entry(process.parent().map(sysinfo::Pid::as_u32)).or_default().push(process.pid().as_u32());
    }
    let mut found = HashSet::new();
    while let Some(id) = open.pop() {
        if found.insert(id) {
            open.extend(children.get(&Some(id)).into_iter().flatten());
        }
    }
    found
}

/// Reaps those that have ended, and says whether none is left.
fn reap_children() -> bool {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return false,
            Ok(_) => {}
            Err(_) => return true,
        }
    }
}

fn pid(id: u32) -> Pid {
    Pid::from_raw(id.cast_signed())
}

//! One sender's SMTP conversation with the catcher.

use std::io::{self, ErrorKind};
use std::time::Instant;

use smtp_proto::{AUTH_LOGIN, Error, Request};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::Mailbox;
use super::message::Message;
use crate::sys::process::Sink;
use crate::sys::process::log::{Log, MAX_CAPTURE_BYTES};
use crate::sys::text::{excerpt, quote};

const MAX_RECIPIENTS: usize = 1000;
/// An OAuth token is the longest thing that a command holds.
const MAX_COMMAND_BYTES: usize = 16 << 10;
const TLS_HANDSHAKE: u8 = 0x16;
const OK: &str = "250 2.0.0 OK";

struct Conversation {
    stream: BufReader<TcpStream>,
    mailbox: Mailbox,
    log: Log,
    envelope: Option<Envelope>,
}

struct Envelope {
    begun_at: Instant,
    recipients: Vec<String>,
}

/// Ends with an error if the sender just hangs up, as many do.
pub async fn converse(stream: TcpStream, mailbox: Mailbox, log: Log) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut conversation = Conversation { stream: BufReader::new(stream), mailbox, log, envelope: None };
    conversation.say("220 localhost ESMTP verify").await?;
    if conversation.stream.fill_buf().await?.first() == Some(&TLS_HANDSHAKE) {
        conversation.refuse_tls();
        return Ok(());
    }
    loop {
        let line = conversation.line(MAX_COMMAND_BYTES).await?;
        let reply = match Request::parse(&mut line.iter()).map(Request::into_owned) {
            Ok(Request::Quit) => return conversation.say("221 2.0.0 Bye").await,
            Ok(request) => conversation.answer(request).await?,
            // A sender such as `root` is usual on a developer's machine.
            Err(Error::InvalidSenderAddress) => conversation.begin_mail().into(),
            Err(_) => conversation.refuse(&line).into(),
        };
        conversation.say(&reply).await?;
    }
}

impl Conversation {
    async fn answer(&mut self, request: Request<String>) -> io::Result<String> {
        if matches!(request, Request::Ehlo { .. } | Request::Helo { .. } | Request::Rset) {
            self.envelope = None;
        }
        let reply = match request {
            Request::Ehlo { .. } => return Ok(abilities()),
            Request::Helo { .. } | Request::Rset | Request::Noop { .. } => OK,
            Request::Auth { mechanism, initial_response } => self.sign_in(mechanism, &initial_response).await?,
            Request::Mail { .. } => self.begin_mail(),
            Request::Rcpt { to } => self.add_recipient(to.address),
            Request::Data => self.receive().await?,
            Request::Vrfy { .. } => "252 2.0.0 Any address is taken",
            Request::StartTls => self.refuse_tls(),
            _ => "502 5.5.1 Not implemented",
        };
        Ok(reply.into())
    }

    /// Any name and password will do, and neither is kept.
    async fn sign_in(&mut self, mechanism: u64, initial_response: &str) -> io::Result<&'static str> {
        // "Username:" and "Password:", in Base64.
        let prompts: &[_] = if mechanism == AUTH_LOGIN { &["334 VXNlcm5hbWU6", "334 UGFzc3dvcmQ6"] } else { &["334 "] };
        for prompt in &prompts[usize::from(!initial_response.is_empty())..] {
            self.say(prompt).await?;
            if self.line(MAX_COMMAND_BYTES).await?.trim_ascii() == b"*" {
                return Ok("501 5.7.0 Cancelled");
            }
        }
        Ok("235 2.7.0 Signed in")
    }

    fn begin_mail(&mut self) -> &'static str {
        self.envelope = Some(Envelope { begun_at: Instant::now(), recipients: vec![] });
        OK
    }

    fn add_recipient(&mut self, address: String) -> &'static str {
        match &mut self.envelope {
            None => "503 5.5.1 MAIL comes first",
            Some(envelope) if envelope.recipients.len() == MAX_RECIPIENTS => "452 4.5.3 Too many recipients",
            Some(envelope) => {
                envelope.recipients.push(address);
                OK
            }
        }
    }

    async fn receive(&mut self) -> io::Result<&'static str> {
        let Some(Envelope { begun_at, recipients }) = self.envelope.take_if(|it| !it.recipients.is_empty()) else {
            return Ok("503 5.5.1 RCPT comes first");
        };
        self.say("354 End with a lone dot").await?;
        let to = excerpt(&recipients.join(", "), 200);
        let Some(bytes) = self.data().await? else {
            self.note(&format!("refused a mail to {to}: it is larger than {} MiB", MAX_CAPTURE_BYTES >> 20));
            return Ok("552 5.3.4 Too large");
        };
        let message = Message::decode(&bytes, recipients, begun_at);
        self.note(&format!("caught {} to {to}", quote(&message.subject)));
        self.mailbox.add(message);
        Ok(OK)
    }

    /// `None` if it is too large. It is still read to its end, so that the sender hears why.
    async fn data(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut data = Some(vec![]);
        loop {
            let line = self.line(MAX_CAPTURE_BYTES).await?;
            if matches!(&line[..], b".\r\n" | b".\n") {
                return Ok(data);
            }
            data.take_if(|data| data.len() + line.len() > MAX_CAPTURE_BYTES);
            if let Some(data) = &mut data {
                data.extend_from_slice(line.strip_prefix(b".").unwrap_or(&line));
            }
        }
    }

    fn refuse_tls(&mut self) -> &'static str {
        self.note("refused a sender that asked for TLS: turn TLS off in the app's mail settings");
        "454 4.7.0 This mail catcher has no TLS"
    }

    /// Only a line about an address is logged, since any other may hold a password.
    fn refuse(&mut self, line: &[u8]) -> &'static str {
        let line = String::from_utf8_lossy(line);
        if !["MAIL ", "RCPT "].iter().any(|verb| line.to_ascii_uppercase().starts_with(verb)) {
            return "500 5.5.2 Not understood";
        }
        self.note(&format!("refused {}: it is malformed", quote(line.trim())));
        "501 5.1.3 Malformed address or parameter"
    }

    /// With its line break. One that is longer than `limit` ends the conversation.
    async fn line(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut line = vec![];
        (&mut self.stream).take(limit as u64).read_until(b'\n', &mut line).await?;
        if line.ends_with(b"\n") { Ok(line) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    async fn say(&mut self, reply: &str) -> io::Result<()> {
        self.stream.write_all(format!("{reply}\r\n").as_bytes()).await
    }

    fn note(&mut self, line: &str) {
        self.log.write(format!("{line}\n").as_bytes());
    }
}

fn abilities() -> String {
    let lines =
        ["250-localhost", "250-PIPELINING", "250-8BITMIME", "250-SMTPUTF8", "250-AUTH PLAIN LOGIN CRAM-MD5 XOAUTH2"];
    format!("{}\r\n250 SIZE {MAX_CAPTURE_BYTES}", lines.join("\r\n"))
}

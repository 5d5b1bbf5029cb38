"""Sends one kind of mail: mailer.py PORT KIND ADDRESS [TEXT]."""

import smtplib
import socket
import sys
from email.message import EmailMessage

port, kind, to, text = int(sys.argv[1]), sys.argv[2], sys.argv[3], " ".join(sys.argv[4:])
PAGE = """<title>Untold</title><p style="display: none">Preview</p><p>Hello <b>A</b>nn &amp; all,</p><p>code 481516</p>
<a href="/?a=1&amp;pad=%s">Confirm <i>now</i></a> <a href="/a">Read more</a> <a href="/b">Read on</a> <a href="">Reset</a>"""

if kind == "pipelined":
    with socket.create_connection(("localhost", port)) as line:
        line.sendall(f"EHLO x\r\nMAIL FROM:<root>\r\nRCPT TO:<{to}>\r\nDATA\r\n".encode())
        line.sendall(b"Subject: Raw\r\n\r\n..dotted\r\n.\r\nQUIT\r\n")
        sys.exit(b"221" not in line.makefile("rb").read())

mail = EmailMessage()
mail["From"], mail["To"], mail["Subject"] = "shop@example.com", to, "가입 Welcome"
server = smtplib.SMTP("127.0.0.1", port)
if kind == "html":
    mail.set_content(PAGE % ("x" * 90), subtype="html", cte="quoted-printable")
    mail.add_attachment("Attached", filename="a.txt")
elif kind == "korean":
    mail.set_content("안녕하세요", charset="euc-kr", cte="base64")
else:
    mail.set_content(text or "To confirm your\naddress, visit:\n\nhttp://localhost/c/1.\n\nHelp: http://localhost/help")
if kind == "copies":
    mail["Cc"], mail["Bcc"] = "cc-" + to, "bcc-" + to
if kind == "login":
    server.ehlo()
    server.user, server.password = "ann", "anything"
    server.auth(text, getattr(server, "auth_" + text.lower().replace("-", "_")), initial_response_ok=False)
if kind == "headless":
    sys.exit(len(server.sendmail("root", to, text)))
if kind == "tls":
    server.ehlo()
    server.docmd("STARTTLS")
    sys.exit()
server.send_message(mail, to_addrs=["other@example.com"] if kind == "misdelivered" else None)

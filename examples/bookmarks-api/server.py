"""A JSON API for bookmarks. The X-User header says who is asking."""

import json
import os
import smtplib
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer

from bookmarks import Bookmarks

BOOKMARKS = Bookmarks(os.environ.get("DATABASE", "bookmarks.db"))


def share(sender: str, url: str, to: str) -> None:
    mail = EmailMessage()
    mail["From"] = "bookmarks@example.com"
    mail["To"] = to
    mail["Subject"] = f"{sender} sent you a bookmark"
    mail.set_content(f"Have a look: {url}")
    with smtplib.SMTP("127.0.0.1", int(os.environ.get("SMTP_PORT", 25))) as server:
        server.send_message(mail)


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> tuple[int, object]:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path not in ("/bookmarks", "/shares"):
            return 404, {"error": "not found"}
        if not (owner := self.headers.get("X-User")):
            return 401, {"error": "say who you are"}
        if self.command == "GET":
            return 200, BOOKMARKS.of(owner)
        try:
            sent = json.loads(body)
            if self.path == "/shares":
                share(owner, sent["url"], sent["to"])
                return 202, {}
            return 201, BOOKMARKS.add(owner, sent["url"])
        except (ValueError, KeyError) as error:
            return 422, {"error": str(error)}

    def do_GET(self) -> None:
        status, body = self.answer()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_POST = do_GET


HTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Handler).serve_forever()

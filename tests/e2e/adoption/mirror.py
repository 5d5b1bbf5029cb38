"""A mirror of Chrome for Testing. The first part of a path says what is wrong with it, and its programs are scripts."""

import http.server
import io
import json
import os
import shutil
import zipfile

OUTSIDE = os.environ["OUTSIDE"]
PLATFORMS = ["linux64", "linux-arm64", "mac-arm64", "mac-x64"]
REAL = {
    "chrome-headless-shell": shutil.which("chromium-headless-shell") or shutil.which("chrome-headless-shell"),
    "chromedriver": shutil.which("chromedriver"),
}
SCRIPTS = {
    "crashes": "echo Illegal instruction >&2; exit 132",
    "libraries": "echo $0: error while loading shared libraries: libnss3.so: cannot open shared object file >&2; exit 127",
}


def index(flaw):
    version = "../../up" if flaw == "version" else "150.0.1.2"
    platforms = ["win64"] if flaw == "platform" else PLATFORMS
    # Nothing can be fetched from there, so an install that left the mirror would fail.
    builds = [{"platform": platform, "url": "elsewhere:archive.zip"} for platform in platforms]
    return json.dumps({"channels": {"Stable": {"version": version, "downloads": {name: builds for name in REAL}}}})


def archive(flaw, folder, name):
    script = SCRIPTS.get(flaw, f"export PATH='{os.environ['PATH']}'; exec '{REAL[name]}' \"$@\"")
    entries = [(f"{folder}/deb.deps", 0o100644, "libnss3\nlibgbm1\n")]
    entries += {
        "empty": [],
        "climbs": [("../../../../../escaped", 0o100644, "x")],
        "absolute": [(f"{OUTSIDE}/escaped", 0o100644, "x")],
        "link": [("out", 0o120777, OUTSIDE), ("out/escaped", 0o100644, "x")],
    }.get(flaw, [(f"{folder}/{name}", 0o100755, f"#!/bin/sh\n{script}\n")])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as writer:
        for path, mode, content in entries:
            entry = zipfile.ZipInfo(path)
            entry.external_attr = mode << 16
            writer.writestr(entry, content, zipfile.ZIP_STORED if flaw == "damaged" else zipfile.ZIP_DEFLATED)
    whole = packed.getvalue()
    return {"short": whole[:-40], "damaged": whole.replace(b"libgbm1", b"libgbm2")}.get(flaw, whole)


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        flaw, *_, file = self.path[1:].split("/")
        with open(f"{OUTSIDE}/asked", "a") as asked:
            print(self.path, file=asked)
        if flaw == "moved":
            self.answer(302, b"", Location=self.path.replace("moved", "plain"))
        elif flaw == "plain" and file == "LATEST_RELEASE_STABLE":
            self.answer(200, b"151.0.0.1\n")
        elif flaw != "plain" and file == "last-known-good-versions-with-downloads.json":
            self.answer(200, index(flaw).encode())
        elif file.startswith("chrome-headless-shell-"):
            # Only the second archive is spoilt, so that the first has been unpacked by then.
            self.answer(200, archive(flaw if flaw in SCRIPTS else "", file[:-4], "chrome-headless-shell"))
        elif file.startswith("chromedriver-") and flaw != "missing":
            body = archive(flaw, file[:-4], "chromedriver")
            self.answer(200, body, withheld=9 if flaw in ("cut", "stalls") else 0)
            if flaw == "stalls":
                self.rfile.read(1)
        else:
            self.answer(404, b"")

    def answer(self, status, body, withheld=0, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) - withheld])

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
print(server.server_port, flush=True)
server.serve_forever()

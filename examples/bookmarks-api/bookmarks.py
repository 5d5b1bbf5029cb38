"""Each person's bookmarks, kept in SQLite."""

import sqlite3
from typing import TypedDict
from urllib.parse import urlsplit


class Bookmark(TypedDict):
    id: int
    url: str


class Bookmarks:
    def __init__(self, file: str) -> None:
        self.database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        self.database.execute("create table if not exists bookmark (id integer primary key, owner, url)")

    def add(self, owner: str, url: str) -> Bookmark:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("the address must start with http or https")
        cursor = self.database.execute("insert into bookmark (owner, url) values (?, ?)", (owner, url))
        return {"id": cursor.lastrowid or 0, "url": url}

    def of(self, owner: str) -> list[Bookmark]:
        rows = self.database.execute("select id, url from bookmark where owner = ?", (owner,))
        return [{"id": number, "url": url} for number, url in rows]

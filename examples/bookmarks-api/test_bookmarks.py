import unittest

from bookmarks import Bookmarks


class BookmarksTest(unittest.TestCase):
    def test_each_owner_has_their_own(self):
        bookmarks = Bookmarks(":memory:")
        added = bookmarks.add("ann", "https://example.com")
        self.assertEqual((bookmarks.of("ann"), bookmarks.of("bob")), ([added], []))

    def test_only_web_addresses_are_taken(self):
        with self.assertRaises(ValueError):
            Bookmarks(":memory:").add("ann", "javascript:alert(1)")

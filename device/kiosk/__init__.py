"""The screen that a visitor sees: a page on loopback, served by a process of its own that can only listen."""

"""One reader for each kind of file that users bring. Each says what its file holds, and places nothing."""

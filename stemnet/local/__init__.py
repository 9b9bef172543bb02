"""One importer per corpus."""

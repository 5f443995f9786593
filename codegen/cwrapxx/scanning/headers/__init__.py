"""From headers to facts. Only this package uses libclang."""

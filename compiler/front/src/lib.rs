//! Parses and type-checks flow source.

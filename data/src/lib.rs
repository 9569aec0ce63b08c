//! Reads and writes the data files of flow programs.

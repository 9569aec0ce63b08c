//! Assembler, disassembler and listings for flow images.

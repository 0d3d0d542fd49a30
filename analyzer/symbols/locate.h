/* Finds the files of a module. Whatever is returned was checked to belong to it. */
#ifndef HEAPLEDGER_SYMBOLS_LOCATE_H
#define HEAPLEDGER_SYMBOLS_LOCATE_H

#include "symbols/elf_file.h"
#include "symbols/symbolizer.h"

/* The module itself, or NULL. Sets `*changed` if another ELF file was found in its place. */
ElfFile *locate_binary(const SymbolOptions *options, const ModuleIdentity *identity, bool *changed);

/* Its separate debug file, or NULL. `binary` may be NULL. */
ElfFile *locate_debug_file(const SymbolOptions *options, const ModuleIdentity *identity,
                           const ElfFile *binary);

/* The file into which dwz moved what `debug_file` shares with others, or NULL. */
ElfFile *locate_shared_debug_file(const SymbolOptions *options, const ModuleIdentity *link,
                                  const ElfFile *debug_file);

#endif

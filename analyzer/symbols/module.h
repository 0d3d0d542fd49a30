/* The state behind symbolizer.h, for this folder only. */
#ifndef HEAPLEDGER_SYMBOLS_MODULE_H
#define HEAPLEDGER_SYMBOLS_MODULE_H

#include "symbols/debug_info.h"
#include "symbols/elf_file.h"
#include "symbols/symbolizer.h"

struct Symbolizer {
  SymbolOptions options;
  GStringChunk *strings;
  GHashTable *modules; /* A set of ModuleSymbols *, by identity. */
  GPtrArray *warnings;
};

struct ModuleSymbols {
  ModuleIdentity identity; /* First, so that a module is its own key. */
  Symbolizer *symbolizer;
  GHashTable *frames;       /* return offset -> SourceFrames * */
  GHashTable *symbol_names; /* a raw name, by address -> the readable one, interned */

  bool located;
  ElfFile *binary;     /* Either or both may be NULL. */
  ElfFile *debug_file; /* Only if it is separate. */

  GArray *functions; /* Symbol tables. NULL until needed. */
  GArray *variables;

  bool debug_info_tried;
  DebugInfo *debug_info;
};

ModuleSymbols *module_symbols_new(Symbolizer *symbolizer, const ModuleIdentity *identity);
void module_symbols_free(ModuleSymbols *module);

#endif

/* The state behind symbolizer.h, for this folder only. */
#ifndef HEAPLEDGER_SYMBOLS_MODULE_H
#define HEAPLEDGER_SYMBOLS_MODULE_H

#include "symbols/debug_info.h"
#include "symbols/elf_file.h"
#include "symbols/go_table.h"
#include "symbols/pack_reader.h"
#include "symbols/range_index.h"
#include "symbols/symbolizer.h"

struct Symbolizer {
  SymbolOptions options;
  GStringChunk *strings;
  GHashTable *modules;     /* module_identity_key -> ModuleSymbols * */
  GPtrArray *packs, *kept; /* Pack * */
  GHashTable *pack_dirs;   /* The set of directories that were searched for one. */
  GPtrArray *warnings;
};

struct ModuleSymbols {
  ModuleIdentity identity;
  Symbolizer *symbolizer;
  GHashTable *frames;       /* return offset -> SourceFrames * */
  GHashTable *symbol_names; /* a raw name, by address -> the readable one, interned */

  GPtrArray *packed; /* Its PackedModule * in each of the packs seen so far that holds it. */
  guint packs_seen;
  GArray *recorded; /* uint64_t: the return offsets that were noted. */

  bool located;
  const char *problem; /* Why there is no file, until that has been warned of. */
  const char *remedy;
  ElfFile *binary;     /* Either or both may be NULL. */
  ElfFile *debug_file; /* Only if it is separate. */

  ElfFile *mini_debug_info; /* Of the binary, once it has been needed. */

  GArray *functions; /* Symbol tables. NULL until needed. */
  GArray *variables;
  GHashTable *imports; /* The address of a slot in the GOT -> a raw name. NULL until needed. */

  bool debug_info_tried, debug_info_failed;
  GoTables go; /* Of the binary. */
  DebugInfo *debug_info;
};

/* Adds the warning "PATH PROBLEM". */
void symbolizer_warn(Symbolizer *symbolizer, const char *path, const char *problem);

ModuleSymbols *module_symbols_new(Symbolizer *symbolizer, const ModuleIdentity *identity);
void module_symbols_free(ModuleSymbols *module);

void symbolizer_use_kept(Symbolizer *symbolizer, const char *directory);

/* Each is NULL if there is none. They give no warning. */
const ElfFile *module_symbols_file(ModuleSymbols *module); /* The one with the most to say. */
const PackedModule *module_symbols_kept(const ModuleSymbols *module);
/* The function around a call, by the files alone. */
const IndexedRange *module_symbols_symbol(ModuleSymbols *module, uint64_t return_offset);

bool module_symbols_is_packed(ModuleSymbols *module);

/* Whether a file or a pack describes the module; and whether one describes that address. */
bool module_symbols_available(ModuleSymbols *module);
bool module_symbols_knows(ModuleSymbols *module, uint64_t return_offset);

/* All its variables, as in symbol_table.h. */
const GArray *module_symbols_variable_table(ModuleSymbols *module);

#endif

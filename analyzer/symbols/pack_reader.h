/* Answers from a recording's pack, which is not trusted. */
#ifndef HEAPLEDGER_SYMBOLS_PACK_READER_H
#define HEAPLEDGER_SYMBOLS_PACK_READER_H

#include "common/format/pack.h"
#include "symbols/symbolizer.h"

typedef struct Pack Pack;

/* One module's part of a pack. */
typedef struct {
  const Pack *pack;
  const PackModule *row;
  const PackFrame *frames;
  const PackVariable *variables;
} PackedModule;

/* NULL if the file is unreadable, damaged or of another version. */
Pack *pack_open(const char *path);
void pack_close(Pack *pack);

/* The module with this identity, or NULL. It lives as long as `pack`. */
const PackedModule *pack_find_module(const Pack *pack, const ModuleIdentity *identity);

/* PackedModule *, by module_identity_key(). */
GHashTable *pack_modules(const Pack *pack);

/* What a pack says about one address. */
typedef struct {
  const PackedModule *part;
  const PackFrame *rows;
  size_t count;
} PackedAddress;

/* `module` may be NULL. */
bool packed_module_find(const PackedModule *module, uint64_t return_offset, PackedAddress *found);

/* As in symbol_table.h. The caller frees it. */
GArray *packed_module_variables(const PackedModule *module);

/* Empty if `text` is out of bounds. */
const char *packed_module_text(const PackedModule *module, uint32_t text);

#endif

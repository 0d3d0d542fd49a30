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

/* The first of the `*count` rows for an address, or NULL. */
const PackFrame *packed_module_frames(const PackedModule *module, uint64_t return_offset,
                                      size_t *count);

/* Empty if `text` is out of bounds. */
const char *packed_module_text(const PackedModule *module, uint32_t text);

#endif

/* Tells whether a module has an allocator in it. Nearly every module is ruled out by its headers
 * and its imports, in a microsecond or two, and only the rest have their files opened. */
#ifndef HEAPLEDGER_DIVERT_SURVEY_H
#define HEAPLEDGER_DIVERT_SURVEY_H

#include "common/allocators/signs.h"

#include <link.h>

/* A library that is named for the allocator that it is, as that allocator's family; or 0. */
Families survey_by_name(const struct link_map *module);

/* Whether the module asks of the C library what the known allocators all do. */
bool survey_suspects(const struct link_map *module, const ElfW(Phdr) * segments, size_t count);

/* Whether the program may be in Rust, with a #[global_allocator] that calls no other. */
bool survey_suspects_rust(const struct link_map *program);

#endif

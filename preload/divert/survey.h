/* Tells whether a module has an allocator in it. Nearly every module is ruled out by its headers
 * and its imports, in a microsecond or two, and only the rest have their files opened. */
#ifndef HEAPLEDGER_DIVERT_SURVEY_H
#define HEAPLEDGER_DIVERT_SURVEY_H

#include "common/allocators/entry_points.h"

#include <link.h>

/* A library that is named for the allocator that it is, as that allocator's family; or 0. */
Families survey_by_name(const struct link_map *module);

/* Whether the module asks of the C library what the known allocators all do. */
bool survey_suspects(const struct link_map *module, const ElfW(Phdr) * segments, size_t count);

/* The known allocators whose messages are in a module's file. One thread at a time. */
Families survey_file(const char *path);

/* The same two steps for a Rust program whose #[global_allocator] calls no other allocator. */
bool survey_suspects_rust(const struct link_map *program);
bool survey_file_is_rust(const char *path);

#endif

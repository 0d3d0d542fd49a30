/* What gives away an allocator in a module's file, also if that is stripped. */
#ifndef HEAPLEDGER_ALLOCATORS_SIGNS_H
#define HEAPLEDGER_ALLOCATORS_SIGNS_H

#include "common/allocators/entry_points.h"
#include "common/os/text.h"

/* The known allocators whose messages are among its constants. One thread at a time. */
Families file_families(const char *path);

/* CPython exports this. Its copy of mimalloc is only another way to get its objects. */
#define SIGN_OF_CPYTHON "PyObject_Malloc"

/* A program has a #[global_allocator] that calls no other if it is in Rust, imports this, as it
 * does with the standard library inside it, and imports nothing that may serve Rust. */
#define SIGN_OF_OWN_RUNTIME "_Unwind_GetLanguageSpecificData"
bool file_is_rust(const char *path);
bool import_may_serve_rust(const char *name);

/* The start of the detail of a GAP_OWN_ALLOCATOR, which a reason follows. */
void add_left_alone(Text *text, Families families, const char *path);

#endif

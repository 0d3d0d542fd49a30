/* The module that a plan is made for: its code, and its symbols from wherever they are. */
#ifndef HEAPLEDGER_PLAN_SUBJECT_H
#define HEAPLEDGER_PLAN_SUBJECT_H

#include "common/allocators/plan.h"
#include "symbols/elf_file.h"

/* Bytes of the file, at the address where they are loaded. */
typedef struct {
  uint64_t address, size;
  const uint8_t *bytes;
} Loaded;

typedef struct {
  ElfFile *binary;
  ElfFile *debug_file; /* NULL if there is none. */
  GArray *code;        /* Loaded: the executable segments. */
  Loaded build_id;     /* Empty if there is none. */
  /* IndexedRange, for symbols/symbol_table.h. Both are empty if it is stripped. */
  GArray *functions, *variables;
  /* Sets of the addresses of functions that are not what their names say. */
  GHashTable *resolvers; /* They choose an indirect function's code. */
  GHashTable *merged;    /* LLVM's LTO may have dropped their arguments, and keeps the name. */
} Subject;

/* NULL unless it is a readable ELF file. */
Subject *subject_open(const char *path);
void subject_close(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_close)

/* The code from `start` to `end`, or as much of it as its segment has. */
Loaded subject_code(const Subject *subject, uint64_t start, uint64_t end);

/* Its name, or words that say that it has none. */
const char *subject_function_at(const Subject *subject, uint64_t address);

#endif

/* The program and libraries of a running process, as seen from outside. What identifies them is
 * read from its memory, since their files may have been replaced, or lie in a container. */
#ifndef HEAPLEDGER_CONTROL_MAPPED_MODULES_H
#define HEAPLEDGER_CONTROL_MAPPED_MODULES_H

#include "symbols/elf_file.h"
#include "symbols/symbolizer.h"

typedef struct {
  uint64_t bias, start, end;
  char *path; /* As the process's mappings name it. */
  GByteArray *build_id;
  ElfFile *file;   /* The very one that is mapped, under a path that works from here; or NULL. */
  bool is_program; /* Otherwise it is a library. */
  bool is_for_glibc;
} MappedModule;

/* MappedModule *, in order of address. `thread` is the directory in /proc of a living thread. It is
 * empty if the memory cannot be read, or has no 64-bit module. */
GPtrArray *mapped_modules_find(const char *thread);

void mapped_module_free(void *data);
ModuleIdentity mapped_module_identity(const MappedModule *module);
bool mapped_module_is_named(const MappedModule *module, const char *prefix);
/* Whether its file is not at its path: it is in a container, or an upgrade has replaced it. Only
 * the running process leads to such a file. */
bool mapped_module_is_displaced(const MappedModule *module);
bool mapped_module_is_glibc(const MappedModule *module);
bool mapped_module_is_loader(const MappedModule *module); /* glibc's */

/* The path of the thread's program, or "". */
char *mapped_program_path(const char *thread);

#endif

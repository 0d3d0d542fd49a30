/* What is loaded in a running process, and where its threads are in that. */
#ifndef HEAPLEDGER_ATTACH_ANATOMY_H
#define HEAPLEDGER_ATTACH_ANATOMY_H

#include "arch.h"
#include "base/address_ranges.h"
#include "control/mapped_modules.h"

#include <elfutils/libdwfl.h>

typedef enum { PART_OTHER, PART_LIBC, PART_LOADER, PART_ALLOCATOR, PART_RECORDER } Part;

typedef struct {
  int pid;
  char *thread;       /* The directory in /proc of one that is alive. */
  GBytes *identity;   /* As target_identity() gave it. */
  GPtrArray *modules; /* MappedModule * */
  const MappedModule *libc, *loader, *allocator, *recorder; /* Each may be NULL. */
  AddressRange vdso, loader_code;
  int memory_fd;

  /* Private. */
  Dwfl *dwfl;
  ElfFile *own_file; /* It tells libdw of the CPU. */
  const Registers *unwinding;
} Anatomy;

/* It only reads. */
Anatomy *anatomy_open(int pid, GError **error);
void anatomy_free(Anatomy *anatomy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Anatomy, anatomy_free)

/* Empty if `module` is NULL, or has no such function. */
AddressRange anatomy_function(const Anatomy *anatomy, const MappedModule *module, const char *name);
const MappedModule *anatomy_module_at(const Anatomy *anatomy, uint64_t address); /* Or NULL. */
Part anatomy_part_at(const Anatomy *anatomy, uint64_t address);

/* `was_interrupted`: by a signal, or for the innermost by the stop. Returns false to end the walk.
 */
typedef bool FrameVisitor(void *context, uint64_t address, bool was_interrupted);

/* Walks a stopped thread's stack outwards. Returns whether it got to the outermost frame. */
bool anatomy_walk(Anatomy *anatomy, const Registers *registers, FrameVisitor *visit, void *context);

#endif

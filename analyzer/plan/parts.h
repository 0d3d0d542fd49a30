/* The functions of an allocator, among those of its module. */
#ifndef HEAPLEDGER_PLAN_PARTS_H
#define HEAPLEDGER_PLAN_PARTS_H

#include "base/each.h"
#include "plan/cpu.h"
#include "plan/names.h"

/* A function with all its aliases. */
typedef struct {
  Loaded code;
  const char *name;
  Role role; /* An operator that is the allocator's own counts as an entry point. */
  EntryPoint entry;
} Part;

typedef struct {
  const Subject *subject;
  Decoder *decoder;
  Families families;
  GArray *list; /* Part, in order of address. */
} Parts;

Parts *parts_find(const Subject *subject, Decoder *decoder, Families families);
void parts_free(Parts *parts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parts, parts_free)

/* The one that holds `address`, or NULL. */
const Part *parts_at(const Parts *parts, uint64_t address);

#define FOR_EACH_PART(part, parts) FOR_EACH_IN(Part, part, (parts)->list)

#endif

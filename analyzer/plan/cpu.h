/* What the planner needs to know about instructions. Each CPU has a folder in arch/. */
#ifndef HEAPLEDGER_PLAN_CPU_H
#define HEAPLEDGER_PLAN_CPU_H

#include "plan/subject.h"

typedef struct Decoder Decoder;

/* NULL if the library was built without this CPU. */
Decoder *decoder_new(void);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* A jump or a call that names its target. */
typedef struct {
  uint64_t from, to;
  bool is_call;
} Branch;

/* Adds the branches of `code`, which starts with an instruction, to `branches`. */
void cpu_decode_branches(Decoder *decoder, Loaded code, GArray *branches);

/* Calls `visit` wherever the bytes could be a branch into `targets`. That needs no decoding, and so
 * suits all the code of a large program. `from` may be a few bytes into the real instruction. */
void cpu_guess_branches(Loaded code, Extent targets, void (*visit)(Branch, void *), void *context);

/* Adds the addresses in `targets` that a function names to `addresses`, of uint64_t. It is quick
 * where there are none. */
void cpu_find_references(Decoder *decoder, Loaded function, Extent targets, GArray *addresses);

/* Where a function jumps to, if that is all that it does; or else 0. */
uint64_t cpu_forwards_to(Decoder *decoder, Loaded function);

/* Fills in the patch and the cell, which will be at `cell`. Returns what keeps it from that, as a
 * clause about the function, or NULL. */
const char *cpu_divert(Decoder *decoder, Loaded function, uint64_t cell, Diversion *diversion,
                       bool *fakes_calls);

#endif

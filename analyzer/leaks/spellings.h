/* A stack as LeakSanitizer and valgrind would show it. People copy their rules from those reports,
 * which begin with the allocator and name a function by any of its symbols. */
#ifndef HEAPLEDGER_LEAKS_SPELLINGS_H
#define HEAPLEDGER_LEAKS_SPELLINGS_H

#include "code/code.h"

/* One call. It lives as long as its Speller. */
typedef struct {
  uint32_t id;             /* Dense. */
  const char *module;      /* Its path. NULL for the allocator, and outside every module. */
  const char *real_module; /* The same with links resolved, or NULL. */
  SourceFrame source;
  bool is_gap; /* It stands for frames that were not recorded. */
  bool is_allocator;
  bool has_symbol;           /* It is not inlined, and its module's file is at hand. */
  GPtrArray *lsan_names;     /* Demangled. */
  GPtrArray *valgrind_names; /* Mangled, with no version. */
} Spelling;

typedef struct Speller Speller;

Speller *speller_new(Code *code);
void speller_free(Speller *speller);

/* The calls at a frame (Spelling *), innermost first. */
const GPtrArray *speller_frame(Speller *speller, FrameId frame);

typedef struct {
  const Spelling *called; /* malloc if it is not known. */
  const Spelling *inner;  /* The one that valgrind's own version of it may call, or NULL. */
  const Spelling *any;    /* If it is not known, one with the names of all; or else NULL. */
} AllocatorSpelling;

/* From the calling instruction, or else from what the recorder saw it call. */
AllocatorSpelling speller_allocator(Speller *speller, StackId stack);

#endif

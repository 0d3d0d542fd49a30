/* Code objects. Each is known by a hash of its name, its file and its table of lines, so a function
 * that is compiled again and again is defined once, and a reused address never keeps its old name.
 *
 * The hashes are cached by address, with no lock. The type's destructor is wrapped to take a code
 * object out of that cache. No thread can be putting it in just then, for a thread only asks about
 * code that its own frames keep alive. */
#ifndef HEAPLEDGER_PYTHON_CODE_H
#define HEAPLEDGER_PYTHON_CODE_H

#include "python/cpython.h"

enum { CODE_SET_BITS = 12, CODE_WAYS = 2, NOT_CODE = 0 };

/* `check` is the hash XOR the address, so two halves of different entries match nothing. */
typedef struct {
  _Atomic uint64_t hash, check;
} CachedCode;
extern HIDDEN CachedCode (*code_cache)[CODE_WAYS];

/* Once for each interpreter. Returns false if there is no memory. */
bool code_watch(void);
void code_unwatch(void);
/* The interpreter starts anew, and may have dropped code objects without destroying them. */
void code_forget_all(void);

ALWAYS_INLINE CachedCode *code_set(uintptr_t code) {
  return code_cache[hashed_place(code, CODE_SET_BITS)];
}

ALWAYS_INLINE uint64_t code_mix(uint64_t hash, uint64_t word) {
  return __builtin_bswap64((hash ^ word) * UINT64_C(0xd6e8feb86659fd93));
}

uint64_t code_hash_anew(uintptr_t code);

/* NOT_CODE unless a living code object is at that address. */
ALWAYS_INLINE uint64_t code_hash(uintptr_t code) {
  const CachedCode *set = code_set(code);
  for (int way = 0; way < CODE_WAYS; way++) {
    uint64_t hash = atomic_load_explicit(&set[way].hash, memory_order_relaxed);
    if (likely((atomic_load_explicit(&set[way].check, memory_order_relaxed) ^ hash) == code))
      return hash;
  }
  return code_hash_anew(code);
}

typedef struct {
  uintptr_t code;
  uint64_t hash;
  uintptr_t globals; /* Those that it runs with, or 0 if they may not be read. */
  int32_t offset;    /* Of the instruction, in bytes. Below 0 before the first. */
} CodePlace;

/* The number of its frame in the trace, which is defined there if it is new. Or FRAME_CUT. */
uint32_t code_frame_number(const CodePlace *place);

#endif

/* The verdicts of one scan on a process's own blocks, added up by bin. The index remembers them, so
 * filters and rules regroup them with no new graph. */
#ifndef HEAPLEDGER_LEAKS_VERDICTS_H
#define HEAPLEDGER_LEAKS_VERDICTS_H

#include "index/index.h"
#include "leaks/retention.h"
#include "leaks/suppressions.h"

#define NO_ROOT UINT32_MAX

typedef struct {
  BinId id;
  Bin bin;
  StackId head;  /* Of the lost blocks that hold these indirect ones. */
  uint32_t root; /* The pointer at which their paths start, in `roots`; or NO_ROOT. */
  uint32_t rule; /* One more than the index in suppressions_all() of what hides them, or 0. */
  uint32_t type, cycle; /* In `names`. A cycle is as typing_note() has it. */
  uint8_t skipped;      /* Their types were not looked for. */
  uint8_t verdict;      /* Verdict */
  uint8_t runtime;      /* The C or C++ runtime allocated them, and holds them itself. */
  uint8_t doubted;      /* No path was found, but one may start at a root that went unseen. */
  Amount amount;
} VerdictRow;

typedef struct {
  GArray *rows;      /* VerdictRow, in order of their first block's address. */
  GArray *roots;     /* Root */
  GPtrArray *names;  /* Interned. The first is NULL. */
  const char *doubt; /* As in Retention. */
  bool blind;
  StackCensus census; /* Zeros unless types were looked for. */
} Verdicts;

typedef struct {
  bool name_globals;          /* As for root_map_new(). */
  Suppressions *suppressions; /* Or NULL. */
  TypeEffort types;
} VerdictOptions;

/* Of the blocks that pass the filter. NULL, with a warning, if the scan is not whole. */
Verdicts *verdicts_of(Analysis *analysis, const Process *process, Point scan,
                      VerdictOptions options);
void verdicts_free(Verdicts *verdicts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdicts, verdicts_free)

/* NULL if no root holds the row's blocks. */
static inline const Root *verdicts_root(const Verdicts *verdicts, const VerdictRow *row) {
  return row->root == NO_ROOT ? NULL : &g_array_index(verdicts->roots, Root, row->root);
}

static inline const char *verdicts_name(const Verdicts *verdicts, uint32_t index) {
  return verdicts->names->pdata[index];
}

/* Works them out for the index to remember, while it is being made and stands at a scan. */
void verdicts_prepare(const ProcessState *state, VerdictOptions options);

#endif

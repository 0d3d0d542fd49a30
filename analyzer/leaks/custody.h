/* Blocks from before a recording have no stacks, so what holds them stands in for their sites. */
#ifndef HEAPLEDGER_LEAKS_CUSTODY_H
#define HEAPLEDGER_LEAKS_CUSTODY_H

#include "leaks/holders.h"
#include "leaks/retention.h"

/* Start with zeros. */
typedef struct {
  Holders bytes, blocks; /* The second counts blocks in place of bytes. */
  Amount leaked, unjudged;
} Custody;

/* `root` is NULL if none leads to the blocks. */
void custody_add(Custody *custody, Verdict verdict, const Root *root, Amount amount);
void custody_clear(Custody *custody);

typedef struct {
  char *name; /* As root_path(), or "[lost]". It holds users' text, and is alike in every scan. */
  bool has_root;
  Root root;
  Amount amount;
} Custodian;

/* Custodian *, largest first. The caller frees it. */
GPtrArray *custody_rank(const Custody *custody, Analysis *analysis);

#endif

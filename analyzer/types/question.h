/* All that is learnt of a module is the answer to a question, so that a pack can stand in for its
 * files. For this folder only. */
#ifndef HEAPLEDGER_TYPES_QUESTION_H
#define HEAPLEDGER_TYPES_QUESTION_H

#include "types/store.h"

typedef struct {
  Types *types;
  const Module *module;
  const char *topic;
  uint64_t offset;
  const char *name; /* May be NULL. */
} Question;

/* `info` is the module's, or NULL if it has none. */
typedef Answer (*Answerer)(const Question *question, DebugInfo *info);

/* The answerer is called at most once for a question. The type that it gives is open. */
Answer types_ask(Question question, Answerer answerer, bool needs_debug_info);

#endif

/* Tells which stacks of two recordings are the same site. */
#ifndef HEAPLEDGER_COMPARE_MATCHING_H
#define HEAPLEDGER_COMPARE_MATCHING_H

#include "code/code.h"

typedef struct Matcher Matcher;

/* For the stacks of `code`. Both recordings must have been replayed. */
Matcher *matcher_new(Code *code, Code *other);
void matcher_free(Matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_free)

/* Equal to what the other recording's matcher gives for the same site. */
uint64_t matcher_key(Matcher *matcher, StackId stack);

#endif

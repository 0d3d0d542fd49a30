/* What a search in a pruned flame graph cannot see: the true total of each function, file and
 * module. Each of those is a term. */
#ifndef HEAPLEDGER_HTML_FLAME_TERMS_H
#define HEAPLEDGER_HTML_FLAME_TERMS_H

#include "html/frame_table.h"
#include "index/live_steps.h"

typedef struct FlameTerms FlameTerms;

/* `bins` (TallyRow) and `weights` are by LiveChange.row. It keeps the `most` heaviest terms. */
FlameTerms *flame_terms_new(Code *code, const GArray *bins, const double *weights, size_t most);
void flame_terms_free(FlameTerms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlameTerms, flame_terms_free)

/* Writes the members "names", heaviest first, and "omitted". */
void flame_terms_write_names(const FlameTerms *terms, FrameTable *frames, JsonOut *out);

typedef struct {
  const GArray *values; /* LiveChange. Each counts once for each term on its stack. */
  size_t count;         /* How many of the first terms are wanted, and then how many there are. */
  int64_t *sums;        /* For each of those. The caller frees them. */
} TermSums;

/* Takes all lists at once, so as to read each stack once. */
void flame_terms_add_up(FlameTerms *terms, TermSums *lists, size_t count);

#endif

/* The live blocks of a scan by their type: `top --by type`. */
#ifndef HEAPLEDGER_LEAKS_TOP_TYPES_H
#define HEAPLEDGER_LEAKS_TOP_TYPES_H

#include "analysis/moment.h"
#include "leaks/type_shares.h"

typedef struct {
  TypeShares shares;
  GHashTable *details; /* Private. */
  size_t limit;        /* Of the types that are shown, or 0 for all. */
} TopTypes;

/* Start with only `limit` set. `at` is as for scan_is_wanted(). Fails if there is no such scan. */
bool top_types_compute(TopTypes *top, Analysis *analysis, const Moment *at, GError **error);
void top_types_clear(TopTypes *top);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TopTypes, top_types_clear)

void top_types_print(const TopTypes *top, View *view);
void top_types_write_json(const TopTypes *top, View *view);

#endif

/* Blocks added up by their type. */
#ifndef HEAPLEDGER_LEAKS_TYPE_SHARES_H
#define HEAPLEDGER_LEAKS_TYPE_SHARES_H

#include "view/view.h"

typedef struct {
  const char *name; /* Interned. NULL if the type is not known. */
  Amount amount;
} TypeShare;

/* Start with zeros. */
typedef struct {
  GHashTable *by_name; /* TypeShare *. NULL while it has none. */
  Amount total;        /* With the blocks of no known type. */
} TypeShares;

void type_shares_add(TypeShares *shares, TypeShare share);
void type_shares_clear(TypeShares *shares);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TypeShares, type_shares_clear)

/* TypeShare, of the known types, largest first. The caller frees it. */
GArray *type_shares_rank(const TypeShares *shares);

/* "Session", or "Circle (60%), Polygon (38%) and others". NULL if none is known. To g_free. */
char *type_shares_describe(const TypeShares *shares);

/* Writes the members "type", "bytes" and "blocks". */
void type_share_write_json(const TypeShare *share, JsonOut *out);

/* Writes a site's members "type" and "types". */
void type_shares_write_json(const TypeShares *shares, JsonOut *out);

#endif

/* What holds a growing site, from the scan that saw most of it. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_HOLDERS_H
#define HEAPLEDGER_GROWTH_GROWTH_HOLDERS_H

#include "growth/growth.h"

/* Sets `growth->held`. It takes the graph of a scan, the first time. */
void growth_find_holders(Growth *growth);

/* ---- Views. They show nothing unless the holders were asked for. ----------------------------- */

/* A sentence about most of the site, or NULL if no scan saw it. The caller frees it. */
char *growth_describe_holder(const Growth *growth, const Site *site);
void growth_print_holders(const Growth *growth, const Site *site, View *view);
void growth_write_holders(const Growth *growth, const Site *site, View *view);

#endif

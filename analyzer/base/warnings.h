/* What a reader must know to trust a report. Each warning is a whole sentence, kept once. */
#ifndef HEAPLEDGER_BASE_WARNINGS_H
#define HEAPLEDGER_BASE_WARNINGS_H

#include <glib.h>

typedef struct Warnings Warnings;

Warnings *warnings_new(void);
void warnings_free(Warnings *warnings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Warnings, warnings_free)

/* After a few warnings with one `format`, the rest are only counted, so that thousands of
 * processes with the same trouble do not bury the report. */
void warnings_add(Warnings *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The sentences so far, in order. The caller frees them. */
GStrv warnings_list(const Warnings *warnings);

#endif

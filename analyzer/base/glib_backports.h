/* What GLib 2.68 added, for Debian 11's 2.66. The build includes this in every file, and every
 * system runs these, so that all of them test the same code. */
#ifndef HEAPLEDGER_BASE_GLIB_BACKPORTS_H
#define HEAPLEDGER_BASE_GLIB_BACKPORTS_H

#include <glib.h>

#define g_memdup2 backport_memdup
#define g_string_replace backport_string_replace

void *backport_memdup(const void *block, size_t bytes);
guint backport_string_replace(GString *text, const char *find, const char *replace, guint limit);

#endif

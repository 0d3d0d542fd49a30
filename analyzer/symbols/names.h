/* From the linker's names to the programmer's. */
#ifndef HEAPLEDGER_SYMBOLS_NAMES_H
#define HEAPLEDGER_SYMBOLS_NAMES_H

#include <glib.h>

/* Demangles a C++ or Rust name, without return type or hash. NULL if it is neither. g_free it. */
char *name_demangle(const char *mangled);

/* The same as the C++ runtime has it: with a template's return type, and any clone suffix. */
char *name_demangle_whole(const char *mangled);

/* A symbol's name without its version and clone suffixes, demangled if it can be. g_free it. */
char *name_of_symbol(const char *symbol);

/* The one copy of `text` in `strings`, made valid UTF-8. NULL for NULL or empty text. */
const char *name_intern(GStringChunk *strings, const char *text);

#endif

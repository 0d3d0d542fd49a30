/* Users' text (symbols, paths, arguments, names) made fit to show. Each result is the caller's to
 * free, and is valid UTF-8 whatever the input. */
#ifndef HEAPLEDGER_BASE_TEXT_H
#define HEAPLEDGER_BASE_TEXT_H

#include <glib.h>

/* One line that a terminal only displays: control characters become \x1b or \u202e. */
char *text_safe(const char *text);

/* text_safe(), cut with "..." at its end to at most `columns` characters. */
char *text_fit(const char *text, size_t columns);

/* The same, cut at its start: the end of a qualified name or of a path says most. */
char *text_fit_end(const char *text, size_t columns);

/* One word of a suggested shell command, quoted only if it must be. */
char *text_shell_word(const char *text);

/* text_safe(), escaped to stand between the quotes of a Graphviz label. */
char *text_dot_label(const char *text);

/* A C++ or Rust name without its parameters, and with "<>" for its template arguments. */
char *text_short_function(const char *function);

/* The part of `path` after its last slash. It points into `path`. */
const char *text_base_name(const char *path);

/* The candidate that `typed` is most likely a slip for, or NULL. `candidates` ends with NULL. */
const char *text_nearest(const char *typed, const char *const *candidates);

#endif

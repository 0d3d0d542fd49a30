/* How much memory the analyzer may use, and what it says when there is no more. */
#ifndef HEAPLEDGER_BASE_MEMORY_H
#define HEAPLEDGER_BASE_MEMORY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads $HEAPLEDGER_MEMORY, and makes a g_malloc() that fails end in memory_exhausted(). */
bool memory_set_up(GError **error);

/* Keeps tables in files beyond so many bytes, unless $HEAPLEDGER_MEMORY asks for less. */
void memory_limit_to(uint64_t bytes);

typedef enum {
  FIT_EASY,  /* Much is left for all else, and for the pages of tables that are in files. */
  FIT_TIGHT, /* Only if no file can be had. */
  FIT_NONE,
} Fit;

/* Whether tables that have `held` bytes of memory may take `more`. */
Fit memory_fit(uint64_t held, uint64_t more);

/* Names what the rest of the scope does, such as "replaying the events", for the two below. */
#define MEMORY_IS_FOR(activity)                                                                    \
  __attribute__((cleanup(memory_end_activity), unused)) const char *outer_activity =               \
      memory_begin_activity(activity)
const char *memory_begin_activity(const char *activity);
void memory_end_activity(const char *const *outer);

/* Both end the command. `cause` is a message as in base/error.h. */
G_GNUC_NORETURN void memory_exhausted(void);
G_GNUC_NORETURN void memory_give_up(const char *cause);

#endif

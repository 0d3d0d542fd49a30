/* Whether anything is being recorded into the current directory. It goes by the locks on the
 * buffers files, so it needs no pid, and no right to the processes. */
#ifndef HEAPLEDGER_KEEPER_WRITERS_H
#define HEAPLEDGER_KEEPER_WRITERS_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
  int witness; /* The buffers file of one that was, so that asking again takes microseconds. */
} Writers;

#define NO_WRITERS ((Writers){-1})
void writers_clear(Writers *writers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writers, writers_clear)

bool writers_remain(Writers *writers);
/* The same for another directory, asked once. */
bool writers_exist_in(const char *directory);

/* False for a zombie too. */
bool process_exists(int pid);

#endif

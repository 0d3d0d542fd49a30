/* How much more memory a process can take before it, or its neighbours, meet a limit. */
#ifndef HEAPLEDGER_BASE_ROOM_H
#define HEAPLEDGER_BASE_ROOM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Room Room;

/* Finds the process's cgroups. `proc` is where /proc is. NULL if their limits cannot be read. */
Room *room_find(const char *proc, int pid);
void room_free(Room *room);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Room, room_free)

/* The least that the machine and each of those cgroups have left now, without swapping. */
uint64_t room_bytes(const Room *room);

/* Whether a fork could leave too little to commit, on a machine that does not overcommit. */
bool room_is_committed(const Room *room);

/* The room of the calling process, which need spare no other: all cached files count as free, and
 * what cannot be read is no limit. */
uint64_t room_of_self(const char *proc);

#endif

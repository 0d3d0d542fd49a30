/* What one window did to each group of bins that it touched. A program with very many stacks has
 * millions of these changes, nearly all of them small, so a small one takes a quarter of the room.
 */
#ifndef HEAPLEDGER_INDEX_CHANGES_H
#define HEAPLEDGER_INDEX_CHANGES_H

#include "analysis/figures.h"
#include "base/archive.h"
#include "common/os/compiler.h"

/* Against the group's level when the window began. Amounts wrap when negative. */
typedef struct {
  BinId group;
  uint32_t highs; /* Private to index/windows.h. */
  Amount net;     /* At the window's end. */
  Amount dip;     /* At the group's lowest. Never above zero. */
  Amount at_high; /* At the window's high point. */
  int64_t rise;   /* Bytes, at the group's own highest. Never below zero. */
} Change;

/* False if the group's blocks only came and went. */
static inline bool change_is_lasting(const Change *change) {
  return (change->net.bytes | change->net.blocks | change->dip.bytes) != 0;
}

const SavedShape *change_shape(void);

/* All but `group` is private. */
typedef struct {
  BinId group;
  union {
    struct {
      int16_t net_bytes, dip_bytes, high_bytes, rise;
    };
    uint32_t large_index;
  };
  int8_t net_blocks, dip_blocks, high_blocks;
  uint8_t is_large;
} PackedChange;

typedef struct {
  GArray *packed; /* PackedChange */
  GArray *large;  /* Change, for those of them that do not fit. */
} Changes;

/* With room for `count`. */
Changes changes_new(size_t count);
/* It may be zeros, and is so afterwards. */
void changes_clear(Changes *changes);

void changes_add(Changes *changes, const Change *added, size_t count);
/* Drops the other groups'. */
void changes_keep(Changes *changes, bool (*is_kept)(const void *self, BinId group),
                  const void *self);

/* Loads into zeros. Each group must be one of the `groups` from `first_group` on. */
void changes_archive(Changes *changes, BinId first_group, BinId groups, Archive *archive);

ALWAYS_INLINE Change changes_unpack(const Changes *changes, const PackedChange *packed) {
  Change change = {packed->group, .net = {packed->net_bytes, packed->net_blocks},
                   .dip = {packed->dip_bytes, packed->dip_blocks},
                   .at_high = {packed->high_bytes, packed->high_blocks}, .rise = packed->rise};
  if (G_LIKELY(!packed->is_large)) return change;
  const Change *large = &g_array_index(changes->large, Change, packed->large_index);
  return (Change){packed->group, 0, large->net, large->dip, large->at_high, large->rise};
}

typedef struct {
  const Changes *changes;
  const PackedChange *packed; /* Of the one that was given last. */
  guint next;
} ChangeWalk;

ALWAYS_INLINE bool change_next(ChangeWalk *walk, Change *change) {
  if (walk->next == walk->changes->packed->len) return false;
  walk->packed = &g_array_index(walk->changes->packed, PackedChange, walk->next++);
  *change = changes_unpack(walk->changes, walk->packed);
  return true;
}

#endif

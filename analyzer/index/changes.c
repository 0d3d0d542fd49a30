#include "index/changes.h"

_Static_assert(sizeof(PackedChange) == 16, "it is saved as it is: see docs/format-folded.md");

DEFINE_SHAPE(change_shape, Change, 64, SAVED(group), SAVED(highs), SAVED_AS(net, amount_shape),
             SAVED_AS(dip, amount_shape), SAVED_AS(at_high, amount_shape), SAVED(rise));

Changes changes_new(size_t count) {
  return (Changes){g_array_sized_new(false, false, sizeof(PackedChange), count),
                   g_array_new(false, false, sizeof(Change))};
}

void changes_clear(Changes *changes) {
  g_clear_pointer(&changes->packed, g_array_unref);
  g_clear_pointer(&changes->large, g_array_unref);
}

static bool is_small(const Change *change) {
  uint64_t bytes = (change->net.bytes - INT16_MIN) | (change->dip.bytes - INT16_MIN) |
                   (change->at_high.bytes - INT16_MIN) | ((uint64_t)change->rise - INT16_MIN);
  uint64_t blocks = (change->net.blocks - INT8_MIN) | (change->dip.blocks - INT8_MIN) |
                    (change->at_high.blocks - INT8_MIN);
  return bytes <= UINT16_MAX && blocks <= UINT8_MAX;
}

static void pack_small(PackedChange *packed, const Change *change) {
  packed->group = change->group;
  packed->net_bytes = (int16_t)change->net.bytes;
  packed->dip_bytes = (int16_t)change->dip.bytes;
  packed->high_bytes = (int16_t)change->at_high.bytes;
  packed->rise = (int16_t)change->rise;
  packed->net_blocks = (int8_t)change->net.blocks;
  packed->dip_blocks = (int8_t)change->dip.blocks;
  packed->high_blocks = (int8_t)change->at_high.blocks;
  packed->is_large = false;
}

static void pack_large(PackedChange *packed, const Change *change, GArray *large) {
  pack_small(packed, &(Change){.group = change->group});
  packed->large_index = large->len;
  packed->is_large = true;
  g_array_append_vals(large, change, 1);
}

void changes_add(Changes *changes, const Change *added, size_t count) {
  guint first = changes->packed->len;
  g_array_set_size(changes->packed, first + count);
  for (size_t i = 0; i < count; i++) {
    PackedChange *packed = &g_array_index(changes->packed, PackedChange, first + i);
    if (G_LIKELY(is_small(&added[i])))
      pack_small(packed, &added[i]);
    else
      pack_large(packed, &added[i], changes->large);
  }
}

void changes_keep(Changes *changes, bool (*is_kept)(const void *self, BinId group),
                  const void *self) {
  guint kept = 0;
  for (guint i = 0; i < changes->packed->len; i++) {
    PackedChange packed = g_array_index(changes->packed, PackedChange, i);
    if (is_kept(self, packed.group)) g_array_index(changes->packed, PackedChange, kept++) = packed;
  }
  g_array_set_size(changes->packed, kept);
}

void changes_archive(Changes *changes, BinId first_group, BinId groups, Archive *archive) {
  if (archive->loading) *changes = changes_new(0);
  archive_array(archive, changes->packed);
  archive_shaped_array(archive, changes->large, change_shape());
  bool is_sound = true;
  for (guint i = 0; archive->loading && i < changes->packed->len; i++) {
    const PackedChange *packed = &g_array_index(changes->packed, PackedChange, i);
    is_sound &= packed->group - first_group < groups &&
                (!packed->is_large || packed->large_index < changes->large->len);
  }
  if (!archive_require(archive, is_sound) && archive->loading) g_array_set_size(changes->packed, 0);
}

#include "html/profile.h"

#include "html/flame_tree.h"

/* All moments together decide as much of what is kept as this many measures. */
enum { MOMENTS_WEIGHT = 2 };

static const char *const DIRECTION_NAMES[FLAME_DIRECTIONS] = {"top_down", "bottom_up"};

static void clear_moment(void *element) {
  ProfileMoment *moment = element;
  g_free(moment->at);
  g_array_unref(moment->changes);
}

Profile *profile_new(void) {
  Profile *profile = g_new(Profile, 1);
  profile->stacks = g_array_new(false, false, sizeof(StackId));
  for (int measure = 0; measure < PROFILE_MEASURES; measure++)
    profile->measures[measure] = g_array_new(false, false, sizeof(ProfileEntry));
  profile->moments = g_array_new(false, false, sizeof(ProfileMoment));
  g_array_set_clear_func(profile->moments, clear_moment);
  return profile;
}

void profile_free(Profile *profile) {
  g_array_unref(profile->stacks);
  for (int measure = 0; measure < PROFILE_MEASURES; measure++)
    g_array_unref(profile->measures[measure]);
  g_array_unref(profile->moments);
  g_free(profile);
}

static ProfileEntry entry_at(const GArray *entries, guint index) {
  return g_array_index(entries, ProfileEntry, index);
}

static const ProfileMoment *moment_at(const Profile *profile, guint index) {
  return &g_array_index(profile->moments, ProfileMoment, index);
}

/* ---- What matters --------------------------------------------------------------------------- */

static void add_shares(WeightedStack *weighted, const GArray *entries, double scale) {
  double total = 0;
  for (guint i = 0; i < entries->len; i++) total += (double)entry_at(entries, i).value;
  for (guint i = 0; i < entries->len && total > 0; i++) {
    ProfileEntry entry = entry_at(entries, i);
    weighted[entry.stack_index].weight += scale * (double)entry.value / total;
  }
}

/* The most that each stack held at any of the moments, as ProfileEntry. */
static GArray *highest_live(const Profile *profile) {
  GArray *highest = g_array_new(false, true, sizeof(ProfileEntry));
  g_array_set_size(highest, profile->stacks->len);
  g_autofree int64_t *live = g_new0(int64_t, profile->stacks->len);
  for (guint moment = 0; moment < profile->moments->len; moment++) {
    const GArray *changes = moment_at(profile, moment)->changes;
    for (guint i = 0; i < changes->len; i++) {
      ProfileEntry change = entry_at(changes, i);
      ProfileEntry *most = &g_array_index(highest, ProfileEntry, change.stack_index);
      live[change.stack_index] += change.value;
      *most = (ProfileEntry){change.stack_index, MAX(most->value, live[change.stack_index])};
    }
  }
  return highest;
}

/* A stack weighs the sum of its shares, so a few lost bytes are kept beside a huge peak. */
static WeightedStack *weigh_stacks(const Profile *profile) {
  WeightedStack *weighted = g_new0(WeightedStack, profile->stacks->len);
  for (guint i = 0; i < profile->stacks->len; i++)
    weighted[i].stack = g_array_index(profile->stacks, StackId, i);
  for (int measure = 0; measure < PROFILE_MEASURES; measure++)
    add_shares(weighted, profile->measures[measure], 1);
  g_autoptr(GArray) highest = highest_live(profile);
  add_shares(weighted, highest, MOMENTS_WEIGHT);
  return weighted;
}

/* ---- JSON ----------------------------------------------------------------------------------- */

/* Writes [node, sum, node, sum, ...] for the nodes whose own sum is not 0. */
static void write_sums(const FlameTree *tree, const GArray *entries, JsonOut *out,
                       const char *key) {
  g_autofree int64_t *sums = g_new0(int64_t, tree->nodes->len);
  for (guint i = 0; i < entries->len; i++)
    sums[tree->node_of[entry_at(entries, i).stack_index]] += entry_at(entries, i).value;
  json_out_array(out, key);
  for (guint node = 0; node < tree->nodes->len; node++) {
    if (!sums[node]) continue;
    json_out_unsigned(out, NULL, node);
    json_out_signed(out, NULL, sums[node]);
  }
  json_out_close(out);
}

/* Writes [parent, frame, parent, frame, ...], with -1 for no frame. */
static void write_nodes(const FlameTree *tree, FrameTable *frames, JsonOut *out) {
  json_out_array(out, "nodes");
  for (guint i = 0; i < tree->nodes->len; i++) {
    FlameNode node = g_array_index(tree->nodes, FlameNode, i);
    bool has_frame = node.frame != FLAME_NO_FRAME;
    json_out_unsigned(out, NULL, node.parent);
    json_out_signed(out, NULL, has_frame ? (int64_t)frame_table_index(frames, node.frame) : -1);
  }
  json_out_close(out);
}

static void write_values(const Profile *profile, const FlameTree *tree, JsonOut *out) {
  json_out_object(out, "measures");
  for (int measure = 0; measure < PROFILE_MEASURES; measure++)
    write_sums(tree, profile->measures[measure], out,
               measure == PROFILE_LOST ? "lost" : measure_name(measure));
  json_out_close(out);
  json_out_array(out, "changes");
  for (guint i = 0; i < profile->moments->len; i++)
    write_sums(tree, moment_at(profile, i)->changes, out, NULL);
  json_out_close(out);
}

static void write_moment(const ProfileMoment *moment, JsonOut *out) {
  json_out_object(out, NULL);
  json_out_string(out, "kind", moment->kind);
  if (moment->name) json_out_string(out, "name", moment->name);
  if (moment->number) json_out_unsigned(out, "number", moment->number);
  json_out_string(out, "at", moment->at);
  json_out_unsigned(out, "sample", moment->sample);
  json_out_unsigned(out, "time", moment->elapsed);
  json_out_unsigned(out, "bytes", moment->live.bytes);
  json_out_unsigned(out, "blocks", moment->live.blocks);
  json_out_unsigned(out, "resident_bytes", moment->resident_bytes);
  json_out_close(out);
}

void profile_write(const Profile *profile, const Stacks *stacks, size_t max_frames,
                   FrameTable *frames, JsonOut *out) {
  json_out_array(out, "moments");
  for (guint i = 0; i < profile->moments->len; i++) write_moment(moment_at(profile, i), out);
  json_out_close(out);

  g_autofree WeightedStack *weighted = weigh_stacks(profile);
  for (FlameDirection direction = 0; direction < FLAME_DIRECTIONS; direction++) {
    g_auto(FlameTree) tree =
        flame_tree_build(stacks, weighted, profile->stacks->len, direction, max_frames);
    json_out_object(out, DIRECTION_NAMES[direction]);
    write_nodes(&tree, frames, out);
    write_values(profile, &tree, out);
    json_out_close(out);
  }
}

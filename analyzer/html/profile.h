/* What each stack of one process counts for, by every measure and at a series of moments, and its
 * flame graphs. */
#ifndef HEAPLEDGER_HTML_PROFILE_H
#define HEAPLEDGER_HTML_PROFILE_H

#include "html/frame_table.h"
#include "index/measure.h"

/* A profile has every Measure, and then the bytes that were lost. */
enum { PROFILE_LOST = MEASURE_TEMPORARY + 1, PROFILE_MEASURES };

typedef struct {
  uint32_t stack_index; /* In Profile.stacks. */
  int64_t value;
} ProfileEntry;

typedef struct {
  const char *kind; /* "time", "peak", "mark", "snapshot" or "end" */
  const char *name; /* Of a mark. */
  unsigned number;  /* Of a snapshot, or among the marks of one name. */
  char *at;         /* What --at takes for it, as a word of a shell command. */
  unsigned sample;  /* Its index on the timeline. */
  uint64_t elapsed;
  Amount live;
  uint64_t resident_bytes;
  GArray *changes; /* ProfileEntry: to the live bytes, since the moment before. */
} ProfileMoment;

typedef struct {
  GArray *stacks;                     /* StackId */
  GArray *measures[PROFILE_MEASURES]; /* ProfileEntry */
  GArray *moments;                    /* ProfileMoment, in order. */
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);

/* Writes the members "moments", "top_down" and "bottom_up". Each tree has at most `max_frames`
 * frames, and what it leaves out is in leaves with no frame, so every total is exact. */
void profile_write(const Profile *profile, const Stacks *stacks, size_t max_frames,
                   FrameTable *frames, JsonOut *out);

#endif

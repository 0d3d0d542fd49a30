#include "keeper/plan.h"

#include "base/units.h"
#include "keeper/writers.h"
#include "read/buffers.h"
#include "read/listing.h"

enum {
  /* A late exit handler may still add to a trace that has its end. */
  SURELY_GONE_S = 60,
  HALVINGS = 48,
  LEAST_WORTH_FOLDING = 16 << 10,
};

/* A process's events are taken to lie evenly between two times. */
typedef struct {
  const Image *image; /* NULL if it cannot be folded. */
  bool is_over;
  double from, to;
  uint64_t first_event;    /* The position before which its trace has none. */
  uint64_t overhead_bytes; /* What its files take of the disk beyond their content. */
} Candidate;

static double last_write_time(const Image *image) {
  struct timespec time = trace_part(image->parts, image->parts->len - 1)->status.st_mtim;
  return (double)time.tv_sec * NS_PER_SECOND + (double)time.tv_nsec;
}

static bool is_over(const Image *image, bool is_live) {
  if (image->folded && image->folded->flags & FOLDED_ALL_FILES) return true;
  if (image->end.how != ENDING_EXIT)
    return !image->is_held || image->end.how == ENDING_STOPPED || image->end.how == ENDING_DETACHED;
  double silence =
      (double)g_get_real_time() / G_USEC_PER_SEC - last_write_time(image) / NS_PER_SECOND;
  return !is_live || silence > SURELY_GONE_S || !process_exists((int)image->header.pid);
}

static uint64_t overhead_of(const Image *image) {
  uint64_t bytes = 0;
  for (guint i = 0; i < image->parts->len; i++) {
    const TracePart *part = trace_part(image->parts, i);
    uint64_t taken = part->path ? disk_bytes_of(&part->status) : 0;
    bytes += taken - MIN(taken, part->bytes);
  }
  if (image->end_chunk.frame_bytes || !g_str_has_suffix(image->path, TRACE_SUFFIX)) return bytes;
  g_autofree char *buffers = buffers_path_of(image->path);
  struct stat status;
  return bytes + (lstat(buffers, &status) == 0 ? disk_bytes_of(&status) : 0);
}

static Candidate candidate_of(const Process *process, bool is_live) {
  const Image *image = process->image;
  const ImageHeader *header = &image->header;
  bool has_events = !image->folded || !(image->folded->flags & FOLDED_ALL_EVENTS);
  if (!has_events || image->damaged || image->end.how == ENDING_UNKNOWN) return (Candidate){0};
  Candidate candidate = {image, is_over(image, is_live), (double)process_detail_start(process).time,
                         (double)image->end.time, .first_event = image->header_bytes};
  if (!candidate.is_over && image->end.how != ENDING_RUNNING) return (Candidate){0};
  if (!image->end.time)
    candidate.to =
        (double)header->start_time + last_write_time(image) - (double)header->start_wall_time;
  candidate.to = MAX(candidate.to, candidate.from + 1);
  if (candidate.is_over)
    candidate.overhead_bytes = overhead_of(image);
  else if (image->folded)
    candidate.first_event = image->folded->trace.bytes;
  return candidate;
}

static uint64_t position_at(const Candidate *candidate, double time) {
  double share = (time - candidate->from) / (candidate->to - candidate->from);
  uint64_t end = candidate->image->file_bytes;
  if (share >= 1) return end;
  return candidate->first_event +
         (uint64_t)(MAX(share, 0) * (double)(end - candidate->first_event));
}

/* A file can only be removed whole, and that which is being written gets a hole instead. To move
 * the rest of one into the fold keeps more detail, but takes longer than to fold it. */
static FoldTarget target_at(const Candidate *candidate, double time, bool is_live) {
  const Image *image = candidate->image;
  if (!image) return (FoldTarget){0};
  uint64_t position = position_at(candidate, time);
  bool takes_all = candidate->is_over && position == image->file_bytes;
  if (!takes_all && position - candidate->first_event < LEAST_WORTH_FOLDING) return (FoldTarget){0};
  const TracePart *part = trace_part_at(image->parts, position - 1);
  uint64_t end = part->position + part->bytes;
  if (candidate->is_over) return (FoldTarget){is_live ? end : position, end, true};
  if (end == image->file_bytes) end = image_chunk_boundary(image, position);
  return (FoldTarget){end, end, false};
}

static uint64_t freed_at(const Candidate *candidates, guint count, double time) {
  uint64_t bytes = 0;
  for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
    if (!candidate->image) continue;
    bytes += position_at(candidate, time) - candidate->first_event;
    if (time >= candidate->to) bytes += candidate->overhead_bytes;
  }
  return bytes;
}

static double find_horizon(const Candidate *candidates, guint count, uint64_t bytes) {
  double early = 0, late = 0;
  for (guint i = 0; i < count; i++) late = MAX(late, candidates[i].to);
  for (int i = 0; i < HALVINGS; i++) {
    double middle = (early + late) / 2;
    *(freed_at(candidates, count, middle) < bytes ? &early : &late) = middle;
  }
  return late;
}

FoldTarget *plan_fold(const Analysis *analysis, uint64_t bytes, bool is_live) {
  guint count = analysis->processes->len;
  g_autofree Candidate *candidates = g_new0(Candidate, count);
  for (Upid upid = 1; upid < count; upid++)
    candidates[upid] = candidate_of(analysis_process(analysis, upid), is_live);
  double horizon = find_horizon(candidates, count, bytes);
  g_autofree FoldTarget *targets = g_new0(FoldTarget, count);
  bool has_any = false;
  for (Upid upid = 1; upid < count; upid++) {
    targets[upid] = target_at(&candidates[upid], horizon, is_live);
    has_any |= targets[upid].files_end != 0;
  }
  return has_any ? g_steal_pointer(&targets) : NULL;
}

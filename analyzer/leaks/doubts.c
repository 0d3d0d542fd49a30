#include "leaks/doubts.h"

#include "pages/footprint.h"

/* Waits for the kernel's locks, as a thread starts. One that slept more often takes work from
 * others. */
enum { MAX_INCIDENTAL_SLEEPS = 8 };

const char *why_blocks_are_missing(const ProcessState *state) {
  if (process_sampled(state->process)) return "only a sample of the blocks was recorded";
  if (state->figures.traits & MATCHES_LAST_SCAN) return NULL;
  if (state->figures.traits & JOINED_LATE)
    return uses_glibc(state->process)
               ? "glibc's heap could not be walked, so the blocks from before are not known"
               : "its allocator is not glibc's, so the blocks from before are not known";
  for (; state; state = state->parent) {
    const Figures *figures = &state->figures;
    if (figures->missing & MISSING_PAUSED) return "recording was paused for a while";
    if (figures->missing & (MISSING_DAMAGED | MISSING_UNSEEN)) return "some events are missing";
    if (figures->stats[STAT_UNMATCHED_FREES] || figures->stats[STAT_OVERLAPS])
      return "some calls of the allocator were missed";
    if (figures->traits & HEAP_UNKNOWN) return "the heap that it inherited is not in the recording";
  }
  return NULL;
}

static bool has_thread_in_view(const ScanLayout *layout, ThreadView view) {
  for (guint i = 0; i < layout->threads->len; i++)
    if (g_array_index(layout->threads, ScanThread, i).view == view) return true;
  return false;
}

const char *why_glibc_is_unknown(const ProcessState *state, const ScanLayout *layout) {
  if (state->figures.traits & OLD_HEAP_UNKNOWN) return why_blocks_are_missing(state);
  if (layout->unknown_stacks)
    return "glibc's thread stacks were not found, so dead frames pass for live ones";
  if (layout->unknown_heaps && uses_glibc(state->process) && has_used_malloc(&state->figures))
    return "glibc's heaps were not all found, so freed blocks pass for memory in use";
  return NULL;
}

bool doubts_need_traces(const ScanLayout *layout) {
  return has_thread_in_view(layout, THREAD_ASLEEP) || layout->doubts & DOUBT_BUSY_THREAD;
}

const char *why_not_stopped(Hindrance hindrance) {
  switch (hindrance) {
  case HINDRANCE_NO_PTRACE: return "ptrace is denied, so other threads' registers were not seen";
  case HINDRANCE_TRANSFER:
    return "a thread was left undisturbed in a system call that a pause would cut short";
  case HINDRANCE_DEBUGGER: return "a debugger has the threads, so their registers were not seen";
  default: return "a thread did not stop in time, so its registers were not seen";
  }
}

static bool could_hide_pointers(const Linking *linking, const Marking *marking,
                                AddressRange range) {
  const BlockIndex *index = linking->index;
  uint32_t block = block_index_first_above(index, range.start);
  if (!address_in(block_index_range(index, block), range.start) &&
      root_map_is_root(linking->root_map, range.start))
    return true;
  for (; block_index_start(index, block) < range.end; block++)
    if (marking->marks[block] != MARK_NONE) return true;
  return false;
}

static const char *reason_to_doubt_all(const Linking *linking, const Marking *marking) {
  const ScanLayout *layout = linking->layout;
  const char *missing = why_blocks_are_missing(linking->state);
  if (missing) return missing;
  if (has_thread_in_view(layout, THREAD_RUNNING)) return why_not_stopped(layout->hindrance);
  if (layout->doubts & DOUBT_UNSETTLED_HEAP) return "a thread stayed inside the allocator";
  if (layout->doubts & ~DOUBT_BUSY_THREAD)
    return "the process has more mappings or threads than a scan holds";
  for (guint i = 0; i < layout->unread->len; i++)
    if (could_hide_pointers(linking, marking, g_array_index(layout->unread, AddressRange, i)))
      return "some memory in use could not be read";
  return NULL;
}

/* The last event of any sleeper, or UINT64_MAX if one of them has had none or keeps being woken. */
static uint64_t last_sign_of_sleepers(const Linking *linking) {
  g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
  const GArray *threads = linking->state->threads;
  for (guint i = 0; i < threads->len; i++) {
    ThreadState *thread = &g_array_index(threads, ThreadState, i);
    if (thread->last_event) g_hash_table_insert(by_tid, GUINT_TO_POINTER(thread->tid), thread);
  }
  uint64_t last = 0;
  for (guint i = 0; i < linking->layout->threads->len; i++) {
    const ScanThread *seen = &g_array_index(linking->layout->threads, ScanThread, i);
    if (seen->view != THREAD_ASLEEP) continue;
    const ThreadState *thread = g_hash_table_lookup(by_tid, GUINT_TO_POINTER(seen->tid));
    bool is_quiet = thread && seen->lowest_live && seen->sleeps <= MAX_INCIDENTAL_SLEEPS;
    last = is_quiet ? MAX(last, thread->last_event) : UINT64_MAX;
  }
  return last;
}

/* A sleeper's registers may hold any block that existed while it was known to be active, and any
 * whose address was being passed around. A block that realloc is moving looks like freed memory. */
static void doubt_what_threads_may_hold(const Linking *linking, Marking *marking) {
  uint64_t last_sign = last_sign_of_sleepers(linking);
  for (Node node = 0; node < linking->index->count; node++) {
    const Block *block = block_index_at(linking->index, node);
    if (linking->traced[node] || block->event <= last_sign || (last_sign && block_was_found(block)))
      marking_doubt(marking, node);
  }
}

/* No pointer into such memory was stored. */
static bool doubt_blocks_outside_targets(const Linking *linking, Marking *marking) {
  bool any = false;
  uint64_t fine_until = 0;
  for (Node block = 0; block < linking->index->count; block++) {
    uint64_t address = block_index_start(linking->index, block);
    if (address < fine_until || marking->marks[block] != MARK_NONE) continue;
    const AddressRange *target = ranges_find(linking->layout->targets, address, NULL);
    if (target) {
      fine_until = target->end;
    } else {
      marking_doubt(marking, block);
      any = true;
    }
  }
  return any;
}

/* Pages that were not read may hold a block from before the fork, and so all that it holds. */
static void doubt_old_blocks(const Linking *linking, Marking *marking) {
  for (Node block = 0; block < linking->index->count; block++)
    if (linking->predates_fork[block]) marking_doubt(marking, block);
}

const char *cast_doubts(const Linking *linking, Marking *marking) {
  const char *reason = why_glibc_is_unknown(linking->state, linking->layout);
  for (Node block = 0; linking->maybe_held && block < linking->index->count; block++)
    if (linking->maybe_held[block]) marking_doubt(marking, block);
  if (linking->predates_fork) {
    doubt_old_blocks(linking, marking);
    reason =
        reason ?: "a forked child holds blocks through inherited ones, to which no path is known";
  }
  if (doubt_blocks_outside_targets(linking, marking))
    reason = "some blocks lie where the scan expected none";
  if (linking->traced) {
    doubt_what_threads_may_hold(linking, marking);
    reason = has_thread_in_view(linking->layout, THREAD_ASLEEP)
                 ? why_not_stopped(linking->layout->hindrance)
                 : "a thread stayed inside the allocator";
  }
  const char *general = reason_to_doubt_all(linking, marking);
  for (Node block = 0; general && block < linking->index->count; block++)
    marking_doubt(marking, block);
  return general ? general : reason;
}

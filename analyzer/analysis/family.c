#include "analysis/family.h"

static Process *latest_with_pid(const Analysis *analysis, uint32_t pid) {
  return g_hash_table_lookup(analysis->images_by_pid, GUINT_TO_POINTER(pid));
}

/* An exec by a raw system call, or from a program that we could not see into, leaves no record. */
static bool became(const Process *earlier, const Process *process) {
  Ending how = earlier->image->end.how;
  bool same_parent = earlier->image->header.parent_pid == process->image->header.parent_pid;
  return how == ENDING_EXEC || (how == ENDING_UNTRACED && same_parent);
}

/* A child's trace may turn up only after its parent has been folded past the fork. */
static bool is_cut_off(const Image *parent, const Image *child) {
  if (child->folded && child->folded->flags & FOLDED_CUT_OFF) return true;
  return parent->folded &&
         cut_compare(child->header.fork_cut, folded_last_state(parent->folded)->cut) < 0 &&
         !folded_has_fork(parent->folded, child->header.image_id);
}

/* A child runs its parent's program, whatever title has been written over the arguments since. */
static void adopt(Process *parent, Process *child) {
  g_ptr_array_add(parent->forks, child);
  child->is_cut_off = is_cut_off(parent->image, child->image);
  g_free(child->name);
  child->name = g_strdup(parent->name);
}

/* Only earlier images are known yet, so no process can be its own ancestor. */
static void link_process(Analysis *analysis, GHashTable *by_image, Process *process) {
  const ImageHeader *header = &process->image->header;
  Process *earlier = latest_with_pid(analysis, process->pid);
  if (header->forked_from) {
    process->origin = ORIGIN_FORK;
    process->parent = g_hash_table_lookup(by_image, process->image->parent);
    if (process->parent) adopt(process->parent, process);
  } else if (earlier && became(earlier, process)) {
    process->origin = ORIGIN_EXEC;
    process->parent = earlier;
    earlier->successor = process;
  } else {
    process->parent = latest_with_pid(analysis, header->parent_pid);
    process->origin = process->parent ? ORIGIN_SPAWN : ORIGIN_ROOT;
    if (process->parent) g_array_append_val(process->parent->spawned, process->pid);
    analysis->orphaned_shells +=
        !process->parent && process->upid > 1 && g_str_equal(process->name, "sh");
  }
}

static int earlier_fork(const void *a, const void *b) {
  return cut_compare((*(Process *const *)a)->image->header.fork_cut,
                     (*(Process *const *)b)->image->header.fork_cut);
}

static void count_retired_shells(Analysis *analysis, const Folded *folded) {
  FOR_EACH_RETIRED(program, folded->retired)
    if (g_str_equal(program->name, "sh")) analysis->orphaned_shells += program->orphans;
}

void family_link(Analysis *analysis) {
  if (analysis->recording->folded) count_retired_shells(analysis, analysis->recording->folded);
  g_autoptr(GHashTable) by_image = g_hash_table_new(NULL, NULL);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    link_process(analysis, by_image, process);
    g_hash_table_insert(by_image, (void *)process->image, process);
    g_hash_table_insert(analysis->images_by_pid, GUINT_TO_POINTER(process->pid), process);
  }
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    g_ptr_array_sort(analysis_process(analysis, upid)->forks, earlier_fork);
}

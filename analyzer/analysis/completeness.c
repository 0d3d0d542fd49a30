#include "analysis/completeness.h"

#define WARN(process, format, ...)                                                                 \
  warnings_add(analysis->warnings, "%s" format, process_title(process).text, ##__VA_ARGS__)

const char *obstacle_text(Obstacle obstacle) {
  switch (obstacle) {
  case OBSTACLE_STATIC: return "is statically linked";
  case OBSTACLE_PRIVILEGED: return "is setuid, setgid or has file capabilities";
  case OBSTACLE_FOREIGN: return "is 32-bit, or for another CPU or C library";
  case OBSTACLE_SANITIZER: return "is built with a sanitizer such as AddressSanitizer";
  case OBSTACLE_OWN_MALLOC:
    return "has its own malloc (an allocator or sanitizer that is linked in, or is before ours in "
           "LD_PRELOAD)";
  default: return "left no trace";
  }
}

static void advise_flags(Analysis *analysis, Process *process, RuntimeKind runtime) {
  if (runtime == RUNTIME_V8)
    WARN(process, " has JavaScript frames without names. To get them, give node the flags "
                  "--perf-basic-prof --interpreted-frames-native-stack.");
  else if (runtime == RUNTIME_JVM && process_is_running(process))
    WARN(process,
         " has Java frames without names. To get them, run `jcmd %u Compiler.perfmap`, or let it "
         "exit with the flags -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.",
         process->pid);
  else
    WARN(process, " has Java frames that are missing or without names. To get them, give java the "
                  "flags -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                  "-XX:+DumpPerfMapAtExit.");
}

static void judge_gap(Analysis *analysis, Process *process, const Notice *gap) {
  if (gap->kind == NOTICE_PYTHON) return;
  if (gap->kind == NOTICE_UNNAMED_CODE)
    advise_flags(analysis, process, gap->code);
  else if (gap->kind == NOTICE_SECOND_ALLOCATOR)
    WARN(process,
         " uses %s beside the C library's malloc, so the blocks that it serves are missing. To "
         "record them, put it in LD_PRELOAD.",
         gap->text);
  else if (gap->code == GAP_NO_UNWINDER)
    WARN(process,
         " could not use libunwind, so its stacks are cut short. Is libunwind8 installed?");
  else if (gap->code == GAP_UNKNOWN_PYTHON)
    WARN(process,
         " runs Python %s, which heapledger cannot read, so it has only native frames and no small "
         "objects. Ordinary builds of CPython 3.9 to 3.14 have both.",
         gap->text);
  else if (gap->code == GAP_PYTHON_OBJECTS)
    WARN(process,
         " takes its Python objects from %s, so they may be missing. Only those of pymalloc "
         "and malloc are recorded.",
         gap->text);
  else if (gap->code == GAP_DEEPBIND)
    WARN(process,
         " loaded %s with RTLD_DEEPBIND or dlmopen, so that library's allocations and frees are "
         "missing.",
         gap->text);
  else if (gap->code == GAP_OWN_ALLOCATOR)
    WARN(process, " has an allocator of its own, whose blocks are missing: %s.", gap->text);
  else
    WARN(process, " dropped some events.");
}

/* Where only some files were named, a relative's may just not be among them. */
static void note_untraced(Analysis *analysis, Process *process, const char *verb,
                          const char *program, Obstacle obstacle) {
  if (!obstacle && analysis->recording->single_files) return;
  process->figures.missing |= MISSING_RELATIVE;
  WARN(process, " %s %s, which %s: its allocations are missing.", verb, program,
       obstacle_text(obstacle));
}

/* A child in a new pid namespace knows itself by another number, and has no parent there. */
static bool has_renumbered_child(const Process *process) {
  for (guint i = 0; i < process->forks->len; i++)
    if (((const Process *)process->forks->pdata[i])->image->header.parent_pid == 0) return true;
  return false;
}

static bool has_trace(const Analysis *analysis, const Process *process, const Notice *spawn) {
  const Process *child = g_hash_table_lookup(analysis->images_by_pid, GUINT_TO_POINTER(spawn->pid));
  return child && child->upid > process->upid;
}

static void judge_spawn(Analysis *analysis, Process *process, const Notice *spawn) {
  bool traced = has_trace(analysis, process, spawn);
  bool may_be_starting = process_is_running(process);
  if (spawn->code || !(traced || may_be_starting || has_renumbered_child(process)))
    note_untraced(analysis, process, "started", *spawn->text ? spawn->text : "a child by fork",
                  spawn->code);
}

/* The children that no spawn names by pid. One may have started only after its parent's exec. */
static guint count_unnamed_children(const Process *process) {
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  guint count = 0, once_named = 0;
  for (guint i = 0; i < process->spawns->len; i++) {
    const Notice *spawn = &g_array_index(process->spawns, Notice, i);
    if (spawn->kind == NOTICE_FOLDED_SPAWNS)
      once_named += spawn->pid;
    else
      g_hash_table_add(named, GUINT_TO_POINTER(spawn->pid));
  }
  for (const Process *image = process; image; image = image->successor) {
    count += process_is_folded(image) ? image->image->folded->retired_spawns : 0;
    for (guint i = 0; i < image->spawned->len; i++)
      count += !g_hash_table_contains(named,
                                      GUINT_TO_POINTER(g_array_index(image->spawned, uint32_t, i)));
  }
  return count - MIN(count, once_named);
}

void completeness_settle_spawns(const Analysis *analysis, const Process *process, GArray *spawns) {
  Notice counts = {.kind = NOTICE_FOLDED_SPAWNS, .text = ""};
  guint kept = 0;
  for (guint i = 0; i < spawns->len; i++) {
    Notice spawn = g_array_index(spawns, Notice, i);
    if (spawn.kind == NOTICE_FOLDED_SPAWNS) {
      counts.code += spawn.code;
      counts.pid += spawn.pid;
    } else if (spawn.code || (spawn.pid && !has_trace(analysis, process, &spawn))) {
      g_array_index(spawns, Notice, kept++) = spawn;
    } else {
      counts.code += !spawn.pid;
      counts.pid += spawn.pid && *spawn.text;
    }
  }
  g_array_set_size(spawns, kept);
  if (counts.code || counts.pid) g_array_append_val(spawns, counts);
}

/* The shells of system() and popen() have no pid in the trace, so they can only be counted. */
static void judge_spawns(Analysis *analysis, Process *process) {
  guint shells = 0;
  for (guint i = 0; i < process->spawns->len; i++) {
    const Notice *spawn = &g_array_index(process->spawns, Notice, i);
    if (spawn->kind == NOTICE_FOLDED_SPAWNS)
      shells += spawn->code;
    else if (spawn->pid || spawn->code)
      judge_spawn(analysis, process, spawn);
    else
      shells++;
  }
  if (shells > analysis->orphaned_shells && !process_is_running(process) &&
      shells - analysis->orphaned_shells > count_unnamed_children(process))
    note_untraced(analysis, process, "started", "a shell by system() or popen()", OBSTACLE_NONE);
}

static const char *stop_text(const ImageEnd *end) {
  switch (end->status) {
  case STOP_DISK_NEARLY_FULL: return "the disk was nearly full";
  case STOP_FILE_SIZE_LIMIT: return "the file-size limit (ulimit -f) was reached";
  case STOP_MAX_SIZE: return "it reached its --max-size";
  case STOP_KEEP: return "it had no more room, and no keeper folded it in time: see --keep";
  case STOP_EMPTIED: return "its trace was emptied";
  case STOP_SANDBOXED: return "its seccomp filter forbids the recorder's system calls";
  case STOP_NO_MEMORY: return "the recorder ran out of memory";
  default: return g_strerror((int)end->error_number);
  }
}

static void judge_ending(Analysis *analysis, Process *process) {
  const ImageEnd *end = &process->image->end;
  if (end->how == ENDING_STOPPED || end->how == ENDING_RUNNING || end->how == ENDING_UNKNOWN)
    process->figures.missing |= MISSING_END;
  if (end->how == ENDING_STOPPED)
    WARN(process, " is incomplete: recording stopped after %s (%s).",
         format_duration(process_duration(process)).text, stop_text(end));
  else if (end->how == ENDING_UNKNOWN)
    WARN(process,
         " is incomplete: %s has no end, and no " BUFFERS_SUFFIX
         " file beside it. It is cut, or was copied alone.",
         process->image->path);
  else if (end->how == ENDING_EXEC && !process->successor)
    note_untraced(analysis, process, "became", end->next_program, end->next_obstacle);
}

static void judge_obstacles(Analysis *analysis, Process *process) {
  const Image *image = process->image;
  if (image->header.obstacle || image->end.how == ENDING_UNTRACED)
    WARN(process, " %s, so none of its allocations were recorded.",
         obstacle_text(image->header.obstacle));
  if (image->end.untraced_children) {
    process->figures.missing |= MISSING_RELATIVE;
    WARN(process, " forked %s that could not write to the recording (%s).",
         format_plural(image->end.untraced_children, "process").text,
         g_strerror((int)image->end.untraced_child_errno));
  }
}

static void judge_anomalies(Analysis *analysis, Process *process) {
  enum { NOTABLE_PART = 1000, FEW = 16 }; /* A call that is under way at a scan looks bypassed. */
  const uint64_t *stats = process->figures.stats;
  if (process->figures.traits & HEAP_UNKNOWN)
    WARN(process, " was forked from a process whose heap is not in the recording, so what it "
                  "inherited is unknown.");
  if (process_has_unknown_blocks(process))
    WARN(process, " has blocks that are not known, and are in no figure: %s.",
         process->image->header.flags & PROCESS_GLIBC_MALLOC
             ? "glibc's heap could not be walked"
             : "only glibc's heap can be walked, and it uses another allocator");
  if (stats[STAT_UNREAD_SCANS])
    WARN(process, " has %s that cannot be used, because of damage or missing events.",
         format_plural(stats[STAT_UNREAD_SCANS], "scan").text);
  if (stats[STAT_BYPASSED_FREES] > process->figures.totals[ON_MALLOC].frees / NOTABLE_PART + FEW)
    WARN(process,
         " freed %s past the hooks, as through a pointer to free from before the attach. Each "
         "counts as live until the next scan, or until its address is used again.",
         format_plural(stats[STAT_BYPASSED_FREES], "block").text);
  if (stats[STAT_UNMATCHED_FREES] || stats[STAT_OVERLAPS])
    WARN(process,
         " has %s of no live block and %s at a live address. Either it frees twice, or some calls "
         "bypass the hooks.",
         format_plural(stats[STAT_UNMATCHED_FREES], "free").text,
         format_plural(stats[STAT_OVERLAPS], "allocation").text);
}

void completeness_judge(Analysis *analysis, Process *process) {
  for (guint i = 0; i < process->gaps->len; i++)
    judge_gap(analysis, process, &g_array_index(process->gaps, Notice, i));
  judge_spawns(analysis, process);
  if (process->figures.missing & MISSING_DAMAGED)
    WARN(process, " is incomplete: %s is damaged or cut. Only its intact part is reported.",
         process->image->path);
  if (process->figures.missing & MISSING_PAUSED)
    WARN(process, " paused its recording, so the allocations of that time are missing.");
  judge_ending(analysis, process);
  judge_obstacles(analysis, process);
  judge_anomalies(analysis, process);
  analysis->incomplete |= completeness_shortfall(process, 0).what != NULL;
  analysis->running |= process_is_running(process);
}

Shortfall completeness_shortfall(const Process *process, Missing excused) {
  static const char see_warnings[] = "The warnings say what stood in the way.";
  Ending how = process->image->end.how;
  uint32_t missing = process->figures.missing & ~excused;
  if (how == ENDING_RUNNING) missing &= ~MISSING_END;
  if (!missing) return (Shortfall){0};
  if (how == ENDING_UNTRACED) return (Shortfall){"could not be traced", see_warnings};
  if (missing & MISSING_END && how == ENDING_STOPPED)
    return (Shortfall){"ran on after its recording had stopped",
                       "Record it again, and avoid the limit that the warning names."};
  if (missing & (MISSING_END | MISSING_DAMAGED))
    return (Shortfall){"has a damaged or cut trace, so events may be missing",
                       "Record it again, or copy the recording's whole directory."};
  if (missing & MISSING_UNSEEN)
    return (Shortfall){"made allocations that were not recorded", see_warnings};
  if (missing & MISSING_PAUSED)
    return (Shortfall){"paused its recording", "Record it with no pause."};
  return (Shortfall){"started a program that was not traced", see_warnings};
}

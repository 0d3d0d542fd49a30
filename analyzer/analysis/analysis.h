/* A recording, and what its ids (upid, utid, stacks, frames, heaps, labels, categories) stand for.
 * index/index.h opens one, and answers questions about it. */
#ifndef HEAPLEDGER_ANALYSIS_ANALYSIS_H
#define HEAPLEDGER_ANALYSIS_ANALYSIS_H

#include "analysis/category_tree.h"
#include "analysis/filter.h"
#include "analysis/process.h"
#include "common/os/arithmetic.h"
#include "read/recording.h"

/* All zeros is the default. */
typedef struct {
  uint32_t pid;      /* Only the images of this process, or 0. */
  uint32_t image;    /* Only that one of them, from 1; or 0. */
  const char *rules; /* The path of a rules file, or NULL. */
  FilterOptions filter;
  SymbolOptions symbols;
  /* Shell patterns for the whole of a process's name. Each ends with NULL, or is NULL. */
  char **programs, **skipped_programs;
  char **wrappers; /* Patterns of functions that are no origin, likewise. */
} AnalysisOptions;

typedef struct {
  HeapId id, parent;
  uint32_t declared_id; /* What the program called it. */
  CategoryId category;
  const char *name;
  bool in_use; /* Built in, or declared by a needed process. The index has others too. */
} Heap;

/* One label, pushed on top of its parent. */
typedef struct {
  LabelId id, parent;
  const char *name;
} Label;

typedef struct Classifier Classifier;
typedef struct Index Index;
typedef struct Types Types;

struct Analysis {
  Recording *recording;
  Warnings *warnings;  /* Reports add their own. */
  uint64_t start_time; /* Of the first process. Times that users see and type count from here. */
  Code *code;
  Types *types;
  CategoryTree *categories;
  Filter *filter;

  /* By id. Element 0 is NULL, as are the heaps from 5 up to HEAP_FIRST_DECLARED. */
  GPtrArray *processes; /* Process *, by start time. Only the `selected` ones are reported. */
  GPtrArray *threads;   /* Thread * */
  GPtrArray *heaps;     /* Heap * */
  GPtrArray *labels;    /* Label * */

  bool incomplete;   /* Anything may be missing, untraced children too. Set by index_update(). */
  bool lacks_traces; /* One reason for that: some trace is absent, or cannot be read. */
  bool running;      /* Some selected process has not ended. That alone is not incomplete. */
  bool only_scanned; /* No selected process had a recorder. */
  bool joined_late;  /* Some selected process had a heap before its recording began. */
  bool sampled;      /* Some selected process was sampled, so figures are estimates. */

  /* RetiredProgram *: those that the options choose. They are in no report's figures. */
  GPtrArray *retired;

  /* Set once a question has needed what was folded away. No answer may be shown after that. */
  GError *refusal;
  void (*on_refusal)(void);    /* May be NULL. */
  const Process *has_low_peak; /* One for which a peak was given that may be too low; or NULL. */

  /* Private. */
  Classifier *classifier;
  GHashTable *images_by_pid; /* The latest Process with each pid. */
  guint orphaned_shells;     /* Their parents had ended, or are in another pid namespace. */
  GQueue spare_threads;      /* Thread *, by id: those of retired processes. */
  GStringChunk *names;
  GHashTable *heap_set, *label_set;
  Index *index;
  uint64_t replayed_steps;
};

/* For the index. `recording` has had its streams read, and `warnings` has those of that. Both are
 * borrowed. */
Analysis *analysis_new(Recording *recording, Warnings *warnings, const AnalysisOptions *options);
/* Reads the rules and selects the processes. Fails on a bad rules file, or if it selects none. */
bool analysis_choose(Analysis *analysis, const AnalysisOptions *options, GError **error);
void analysis_free(Analysis *analysis);

/* What the ids stand for, but for the stacks. Loads only into a new analysis. */
void analysis_archive(Analysis *analysis, Archive *archive);
/* An interned name. */
void analysis_archive_name(Analysis *analysis, Archive *archive, const char **name);

static inline Process *analysis_process(const Analysis *analysis, Upid upid) {
  return analysis->processes->pdata[upid];
}

static inline Thread *analysis_thread(const Analysis *analysis, Utid utid) {
  return analysis->threads->pdata[utid];
}

static inline const Heap *analysis_heap(const Analysis *analysis, HeapId heap) {
  return analysis->heaps->pdata[heap];
}

/* Nanoseconds from the start of the recording to `time`, which is on CLOCK_BOOTTIME. */
static inline uint64_t analysis_elapsed(const Analysis *analysis, uint64_t time) {
  return excess(time, analysis->start_time);
}

/* The selected processes (Process *), highest peak RSS first. The index must be up to date.
 * The caller frees the array. */
GPtrArray *analysis_ranked(const Analysis *analysis);

/* Negative if `a` comes before `b` in that order. */
int process_compare_rank(const Process *a, const Process *b);

/* The same processes in the order of their start, in which the index serves them fastest. */
GPtrArray *analysis_selected(const Analysis *analysis);

/* Every warning so far, those about symbols too: call it last. The caller frees them. */
GStrv analysis_warnings(Analysis *analysis);
/* The same for a report on several, without what an earlier one has said. */
GStrv analyses_warnings(Analysis *const *analyses, size_t count);

/* While it lasts, reports are about one of the selected processes alone. The index must be up to
 * date. */
typedef struct {
  GPtrArray *others;
} Narrowing;

Narrowing analysis_narrow(Analysis *analysis, const Process *process);
void narrowing_end(Narrowing *narrowing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Narrowing, narrowing_end)

void analysis_warn_of_changed_trace(Analysis *analysis, const Process *process);

/* Nanoseconds from the start of the recording to its first single event, or 0 if none was folded.
 */
uint64_t analysis_detail_from(const Analysis *analysis, const Process *process);
/* "The events of redis (pid 7) from before 5 min were folded away", then `consequence`. */
void analysis_warn_of_fold(Analysis *analysis, const Process *process, const char *consequence);
/* For whoever shows inherited blocks, if a fold has dropped them. */
void analysis_warn_if_cut_off(Analysis *analysis, const Process *process);
void analysis_refuse_folded(Analysis *analysis, const Process *process);
/* False, with the refusal, if there was one. */
bool analysis_may_answer(const Analysis *analysis, GError **error);

/* Makes its categories and heaps count as part of what the reports are about. */
void analysis_use_declarations(Analysis *analysis, const Process *process);

/* For the replay. The thread is blank but for its ids. With no process, it is a stray. */
Thread *analysis_add_thread(Analysis *analysis, Process *process);

/* For the replay. Equal arguments give equal results, which live as long as the analysis. */
const char *analysis_intern_name(Analysis *analysis, const char *name);
HeapId analysis_intern_heap(Analysis *analysis, Heap heap);
LabelId analysis_intern_label(Analysis *analysis, LabelId parent, const char *name);

/* What reports show in place of an empty stack. */
static inline const char *analysis_empty_stack_name(const Analysis *analysis) {
  return analysis->joined_late ? "[before the recording]" : "[no stack]";
}

#endif

#include "attach/standing.h"

#include "common/os/sys.h"
#include "errand_cpu.h"

enum { MOST_FRAMES = 2048 };

/* A stack has up to four stretches, from the innermost: the C library's call that the thread is in,
 * the program's code, the C library's start of a thread, and the program's entry point. Anything
 * more is a function that the C library has called back, perhaps with a lock held. Beneath a signal
 * handler the stretches begin again. */
typedef enum { IN_CALL, IN_PROGRAM, IN_START, IN_ENTRY } Stretch;

typedef struct {
  const Surveyor *surveyor;
  const Thread *thread;
  Standing standing;
  Stretch stretch;
  unsigned depth;
  bool is_at_handler;        /* The last frame was a handler's return. */
  uint64_t interrupted_call; /* The outermost frame so far of a call that a signal interrupted. */
  bool is_under_handler;
} Survey;

/* PostgreSQL forks from a handler, so its workers have such a call beneath them for life. */
static bool holds_no_lock(const Anatomy *anatomy, uint64_t address) {
  static const char *const names[] = {
      "select",          "pselect",         "poll",      "ppoll",       "epoll_wait",
      "epoll_pwait",     "sigprocmask",     "nanosleep", "read",        "pause",
      "pthread_sigmask", "sigsuspend",      "kill",      "waitpid",     "raise",
      "sleep",           "clock_nanosleep", "usleep",    "pthread_kill"};
  const MappedModule *module = anatomy_module_at(anatomy, address);
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    if (address_in(anatomy_function(anatomy, module, names[i]), address)) return true;
  return false;
}

static bool pass_call(Survey *survey, uint64_t address, bool is_libraries) {
  if (is_libraries && survey->is_under_handler) survey->interrupted_call = address;
  if (is_libraries) return survey->is_under_handler || survey->thread->was_waiting;
  survey->stretch = IN_PROGRAM;
  if (!survey->interrupted_call) return true;
  if (holds_no_lock(survey->surveyor->anatomy, survey->interrupted_call))
    survey->interrupted_call = 0;
  survey->standing.is_in_the_way |= survey->interrupted_call != 0;
  return !survey->interrupted_call;
}

static bool follows_the_stretches(Survey *survey, uint64_t address, Part part) {
  bool is_libraries = part != PART_OTHER;
  bool follows = false;
  if (survey->stretch == IN_CALL)
    follows = pass_call(survey, address, is_libraries);
  else if (survey->stretch != IN_ENTRY)
    follows = part != PART_RECORDER;
  if (survey->stretch == (is_libraries ? IN_PROGRAM : IN_START)) survey->stretch++;
  return follows && part != PART_LOADER && part != PART_ALLOCATOR;
}

static bool pass_handler(Survey *survey) {
  bool follows = survey->stretch == IN_PROGRAM;
  survey->stretch = IN_CALL;
  survey->is_under_handler = true;
  return follows;
}

/* A hook that has passed a call on, and waits for it, has let go of all. The recorder makes its own
 * calls itself, and so does the finisher in it. */
static bool uses_recording(const Survey *survey) {
  const Thread *thread = survey->thread;
  if (survey->is_under_handler) return !thread->was_waiting || survey->stretch == IN_CALL;
  return !thread->was_waiting || (!survey->depth && !thread->was_finishing);
}

static bool note_frame(void *context, uint64_t address, bool was_interrupted) {
  Survey *survey = context;
  const Surveyor *surveyor = survey->surveyor;
  Standing *standing = &survey->standing;
  Part part = anatomy_part_at(surveyor->anatomy, address);
  standing->is_in_the_way |= part == PART_LOADER || address_in(surveyor->fork, address) ||
                             address_in(surveyor->module_walk, address);
  standing->is_in_recorder |= part == PART_RECORDER && uses_recording(survey);
  /* The first such frame is the handler's return, and the second what the signal interrupted. */
  survey->is_at_handler = was_interrupted && survey->depth && !survey->is_at_handler;
  if (!(survey->is_at_handler ? pass_handler(survey)
                              : follows_the_stretches(survey, address, part)))
    standing->fitness = UNFIT;
  return ++survey->depth < MOST_FRAMES;
}

Surveyor surveyor_of(Anatomy *anatomy) {
  return (Surveyor){anatomy, anatomy_function(anatomy, anatomy->libc, "fork"),
                    anatomy_function(anatomy, anatomy->libc, "dl_iterate_phdr")};
}

/* The kernel would not abort a restartable sequence that the thread was put back into. It forgets
 * of one that has been left as soon as the thread runs again. */
static bool may_be_in_sequence(const Anatomy *anatomy, const Thread *thread) {
  enum { GET_RSEQ_CONFIGURATION = 0x420f, SEQUENCE_OFFSET = 8 }; /* From Linux 5.13. */
  uint64_t area = 0, sequence = 0;
  sys(ptrace, GET_RSEQ_CONFIGURATION, thread->tid, sizeof area, &area);
  if (area) sys(pread64, anatomy->memory_fd, &sequence, sizeof sequence, area + SEQUENCE_OFFSET);
  return sequence && !thread->was_waiting;
}

/* Of the calls that are left alone, the recorder makes only close. */
static Standing standing_of_unstopped(const Thread *thread) {
  bool is_elsewhere = thread->hindrance == HINDRANCE_TRANSFER && thread->call.number != SYS_close;
  return (Standing){UNFIT, .is_in_recorder = thread->hold != HOLD_GONE && !is_elsewhere,
                    .is_at_rest = true};
}

/* To mend its system call, the pause may have sent the thread elsewhere. */
Standing standing_of(const Surveyor *surveyor, const Thread *thread) {
  Registers registers;
  if (thread->hold != HOLD_STOPPED || !cpu_read_registers(thread->tid, &registers))
    return standing_of_unstopped(thread);
  registers.value[REGISTER_IP] = thread->instruction;
  registers.value[REGISTER_SP] = thread->stack_pointer;
  Survey survey = {surveyor, thread, .standing = {FIT}};
  Standing *standing = &survey.standing;
  if (!anatomy_walk(surveyor->anatomy, &registers, note_frame, &survey) ||
      survey.stretch < IN_START)
    standing->fitness = MIN(standing->fitness, FIT_AS_FAR_AS_SEEN);
  bool is_elsewhere = standing->is_in_the_way || standing->is_in_recorder;
  bool waits = thread->was_waiting || thread->call.number == SYS_futex;
  standing->is_at_rest = !is_elsewhere && (standing->fitness != UNFIT || waits);
  if (is_elsewhere || survey.interrupted_call || !survey.depth || thread->job_stopped ||
      !cpu_may_call_libc(thread->tid) || may_be_in_sequence(surveyor->anatomy, thread))
    standing->fitness = UNFIT;
  return *standing;
}

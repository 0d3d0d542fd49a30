#include "lifecycle/self_scan.h"

#include "common/os/clock.h"
#include "common/os/sys.h"
#include "common/os/text.h"
#include "common/scan/scanner.h"
#include "events/events.h"
#include "events/owners.h"
#include "events/resident.h"
#include "file/buffers.h"
#include "file/trace.h"
#include "host/host.h"
#include "lifecycle/own_page.h"
#include "pause_cpu.h"
#include "scan_cpu.h"
#include "stack/generated.h"
#include "stack/rules.h"
#include "stack/unwinder.h"
#include "state/image.h"
#include "state/internal.h"
#include "state/sandbox.h"
#include "stream/stream.h"

#include <link.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
  EXIT_FRAMES = 2,       /* exit(), and the function with which it runs the handlers. */
  SPARE_DESCRIPTORS = 8, /* More than a scan has open at once. */
  LINKS_WITH_ONE_THREAD = 3,
  MOST_FRAMES = 256, /* How far the start of a coroutine is looked for. */
};

/* Both share memory but not descriptors, and suspend the caller, whose TLS they borrow. Only
 * another process may use ptrace; only a thread may see in /proc where the others sleep. */
enum {
  HELPER_PROCESS = CLONE_VM | CLONE_VFORK | CLONE_UNTRACED,
  HELPER_THREAD = HELPER_PROCESS | CLONE_THREAD | CLONE_SIGHAND,
};

typedef struct {
  Scanner *scanner;
  ScanCaller caller;
  ScanRequest request;
  ScanOutcome outcome;
  int trace_fd;
  int library_frames;
  const Stream *stream; /* The one that was asked for last. */
} Job;

static bool in_c_library(uintptr_t ip) {
  return module_at((const void *)(ip - 1)) == module_at((const void *)real.on_exit);
}

/* The frames of exit() cover those of calls that have returned, without overwriting them all. */
static bool pass_frame(void *context, const Registers *registers) {
  Job *job = context;
  uintptr_t ip = registers->value[REGISTER_IP];
  job->caller.registers = *registers;
  if (span_has(host.recorder, ip)) return job->library_frames == 0;
  return job->request.trigger == SCAN_AT_EXIT && in_c_library(ip) &&
         job->library_frames++ < EXIT_FRAMES;
}

typedef struct {
  uintptr_t coroutine_return;
  int frames;
  bool found;
} CoroutineSearch;

static bool seek_coroutine(void *context, const Registers *registers) {
  CoroutineSearch *search = context;
  search->found = registers->value[REGISTER_IP] == search->coroutine_return;
  return !search->found && ++search->frames < MOST_FRAMES;
}

/* The return address of the outermost frame of every coroutine that makecontext() has made. */
static uintptr_t coroutine_return(void) {
  enum { STACK_WORDS = 8 };
  uintptr_t stack[STACK_WORDS] = {0};
  ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
  makecontext(&context, NULL, 0);
  return cpu_context_return(&context);
}

/* Such a stack may be an array on the thread's own, with suspended frames below it. */
static uint64_t find_stack_start(const Registers *registers, const stack_t *signal_stack) {
  if (signal_stack->ss_flags & SS_ONSTACK) return (uint64_t)signal_stack->ss_sp;
  CoroutineSearch search = {.coroutine_return = coroutine_return()};
  unwinder_walk(registers, seek_coroutine, &search);
  return search.found ? registers->value[REGISTER_SP] : 0;
}

static const Buffer *find_buffer(void *context, uint32_t id) {
  Job *job = context;
  if (!job->stream || job->stream->id < id) job->stream = all_streams;
  while (job->stream && job->stream->id > id) job->stream = job->stream->next;
  return job->stream && job->stream->id == id ? job->stream->buffer : NULL;
}

static bool append(void *context, const void *chunk, size_t bytes) {
  const Job *job = context;
  return !trace_append_aside(job->trace_fd, chunk, bytes).cause;
}

static void run(void *context) {
  Job *job = context;
  if (job->trace_fd < 0) {
    job->outcome = (ScanOutcome){.status = SCAN_UNREADABLE, .error = -job->trace_fd};
    return;
  }
  job->outcome = scanner_run(job->scanner, &job->request);
  sys(close, job->trace_fd);
}

/* The program may have used up its descriptors. The helper's are only copies. */
static void run_in_helper(void *context) {
  Job *job = context;
  /* If another thread ends the process or replaces it, nothing of the scan must stay behind. */
  if (job->request.may_trace) sys(prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (job->request.may_trace && sys(getppid) != job->request.pid) return;
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) sys(close, fd);
  job->trace_fd = trace_open_aside();
  for (int fd = 0; fd < SPARE_DESCRIPTORS; fd++)
    if (fd != job->trace_fd) sys(close, fd);
  run(job);
}

/* Returns whether the scan got as far as it can get. */
static bool try_helper(Job *job, unsigned long kind) {
  job->request.may_trace = job->request.must_trace = kind == HELPER_PROCESS;
  job->outcome = (ScanOutcome){.status = SCAN_UNREADABLE};
  long helper = cpu_clone(kind, scanner_spare_stack(job->scanner), run_in_helper, job);
  if (helper > 0 && kind == HELPER_PROCESS) sys(wait4, helper, NULL, __WCLONE, NULL);
  return job->outcome.status == SCAN_DONE || job->outcome.status == SCAN_SINK_FAILED;
}

/* Where /proc belongs to another pid namespace, its numbers name other processes. */
static bool proc_has_our_numbers(void) {
  char link[sizeof "2147483647"] = "";
  char pid[sizeof link];
  Text text = TEXT_IN(pid);
  text_add_number(&text, (uint64_t)sys(getpid), 10);
  sys(readlinkat, AT_FDCWD, "/proc/self", link, sizeof link - 1);
  return strcmp(link, pid) == 0;
}

/* `snapshot` may be at work. It pauses this thread too, so that most of the wait is not counted. */
static bool try_tracer_in_turn(Job *job) {
  enum { MOST_TRIES = 1000, RETRY_NS = 5 * NS_PER_MS };
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    if (try_helper(job, HELPER_PROCESS)) return true;
    if (job->outcome.status != SCAN_TAKEN) break;
    sys(nanosleep, &((struct timespec){.tv_nsec = RETRY_NS}));
  }
  return false;
}

/* Yama lets a process be traced by its descendants only if it says so. */
static bool try_tracing(Job *job) {
  if (!proc_has_our_numbers() || !ptrace_is_survivable()) return false;
  if (try_tracer_in_turn(job)) return true;
  if (job->outcome.error != EPERM || sys(prctl, PR_SET_PTRACER, job->request.pid) < 0) return false;
  bool done = try_tracer_in_turn(job);
  sys(prctl, PR_SET_PTRACER, 0);
  return done;
}

static bool is_alone(void) {
  struct stat tasks = {0};
  sys(newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0);
  return tasks.st_nlink == LINKS_WITH_ONE_THREAD;
}

static void scan_somehow(Job *job) {
  bool alone = is_alone();
  if (alone) {
    if (_r_debug.r_state == RT_CONSISTENT) rules_define_modules();
    job->trace_fd = trace_open_aside();
    /* The caller's stack may be a block, where the scanner's frames would pass for pointers. */
    cpu_call_on_stack(job, run, scanner_spare_stack(job->scanner));
    if (job->outcome.error != EMFILE) return;
  }
  /* A helper must not run the program's handler for a fault or for seccomp's SIGSYS. */
  uint64_t before = sys_block_signals();
  if (alone || !try_tracing(job)) try_helper(job, HELPER_THREAD);
  sys_set_blocked_signals(before);
}

/* One scan at a time. The holder is a pid, so that a forked child finds it free. */
static _Atomic int scanning_pid;

static void take_turn(int pid) {
  while (atomic_exchange(&scanning_pid, pid) == pid)
    sys(nanosleep, &((struct timespec){.tv_nsec = NS_PER_MS}));
}

static bool is_scanning(void) { return scanning_pid == sys(getpid); }

void scan_await(void) {
  enum { PATIENCE_MS = 5000 }; /* A scan that can pause this thread does so much sooner. */
  wait_while(is_scanning, PATIENCE_MS);
}

void scan_offer_finisher(void) {
  buffers_head->finisher = sandbox_forbids_finishing() ? 0 : cpu_finisher();
}

void scan_self(ScanTrigger trigger) {
  static LZ4F_cctx *compressor;
  if (sandbox_forbids_helpers()) return;
  Job job = {.caller = {.tid = (int)sys(gettid), .thread_pointer = arch_thread_pointer()},
             .request = {.pid = (int)sys(getpid),
                         .trigger = trigger,
                         .caller = &job.caller,
                         .own_page = trigger == SCAN_AT_EXIT ? own_page() : 0,
                         .head = buffers_head,
                         .buffer_of = find_buffer,
                         .sink = append,
                         .context = &job}};
  internal_begin();
  stack_t signal_stack = {0};
  sys(sigaltstack, NULL, &signal_stack);
  job.caller.signal_stack = (uint64_t)signal_stack.ss_sp;
  Registers here = {0};
  arch_get_registers(&here);
  unwinder_walk(&here, pass_frame, &job);
  job.caller.stack_start = find_stack_start(&here, &signal_stack);

  take_turn(job.request.pid);
  if (!compressor) LZ4F_createCompressionContext(&compressor, LZ4F_VERSION);
  job.request.compressor = compressor;
  job.scanner = compressor ? scanner_create() : NULL;
  if (job.scanner) {
    scan_somehow(&job);
    scanner_destroy(job.scanner);
  }
  scanning_pid = 0;
  internal_end();
}

bool scan_on_request(ScanTrigger trigger) {
  if (thread_is_in_hook()) return false;
  Stream *stream = stream_enter();
  if (!stream) return true;
  shield_begin();
  if (image_is_caller() && stream_stamp(stream)) {
    generated_read_names();
    resident_put(stream, resident_read());
    scan_self(trigger);
  }
  stream_leave(stream);
  shield_end();
  return true;
}

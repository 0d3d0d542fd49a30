#include "process/start.h"

#include "api/declarations.h"
#include "api/pause.h"
#include "common/file/directory.h"
#include "common/os/sys.h"
#include "common/settings/settings.h"
#include "file/buffers.h"
#include "file/descriptors.h"
#include "file/trace.h"
#include "hooks/jemalloc.h"
#include "hooks/operators.h"
#include "host/loader.h"
#include "os/memory.h"
#include "os/warning.h"
#include "process/environment.h"
#include "process/host.h"
#include "process/internal.h"
#include "process/private_symbol.h"
#include "process/resident.h"
#include "process/sampling.h"
#include "process/sandbox.h"
#include "stack/modules.h"
#include "stream/events.h"
#include "stream/owners.h"

#include <link.h>
#include <string.h>

Live live;
THREAD_LOCAL Thread this_thread;

static Header header;
static char executable[PATH_MAX];
static bool inspected; /* The host, by this process or one that it was forked from. */
static bool inherited_heap;
static const char *suppressions;

int image_pid(void) { return header.pid; }
bool image_is_caller(void) { return sys(getpid) == header.pid; }
bool image_was_forked(void) { return header.forked_from != 0; }

bool image_has_heap(void) {
  for (const Stream *stream = all_streams; stream; stream = stream->next)
    if (stream->codec.last_allocated) return true;
  return inherited_heap;
}

static uint32_t process_flags(void) {
  return (settings.free_stacks ? PROCESS_FREE_STACKS : 0) |
         (settings.no_scan ? PROCESS_NO_EXIT_SCAN : 0) |
         (host.allocator.bytes ? 0 : PROCESS_GLIBC_MALLOC) |
         (buffers_are_shared() ? 0 : PROCESS_PRIVATE_BUFFERS) |
         (trace_exists_of(header.parent_pid) ? PROCESS_PARENT_TRACED : 0);
}

static Trouble create_files(void) {
  unsigned number = 0;
  Trouble trouble = trace_create(header.pid, &number);
  if (trouble.cause) return trouble;
  if (!buffers_create(header.id, header.pid, number)) return (Trouble){.cause = STOP_NO_MEMORY};
  header.flags = process_flags();
  trouble = trace_write_header(&header);
  if (trouble.cause)
    buffers_remove();
  else if (number > 1)
    buffers_remove_predecessor(header.pid, number - 1);
  return trouble;
}

static void create_files_into(void *trouble) { *(Trouble *)trouble = create_files(); }

static Trouble open_recording(void) {
  clock_find_coarse();
  header_identify(&header);
  Trouble trouble = {0};
  descriptors_run(FILE_TRACE, create_files_into, &trouble);
  if (trouble.cause) return trouble;
  if (!rules_start()) return (Trouble){.cause = STOP_NO_MEMORY};
  resident_start(header.start_ns);
  ending_start();
  definitions = stream_create();
  if (!definitions) return trouble; /* It has said why. */
  live.recording = true;
  if (header.obstacle) image_end_untraced();
  return trouble;
}

static void find_suppressions(void) {
  static const char name[] = "__lsan_default_suppressions";
  const char *(*get)(void) = dlsym(RTLD_DEFAULT, name) ?: find_private_function(name);
  host_clear_loader_error();
  if (get) suppressions = get();
}

static void record_suppressions(void) {
  for (const char *text = suppressions; text && *text; text += text_field(text).value)
    definitions_put(RECORD_SUPPRESSIONS, FIELDS(text_field(text)));
}

/* ---- A new program ------------------------------------------------------------------------- */

static Trouble open_directory(void) {
  int fd = directory_open(settings.directory, settings.given_directory != NULL);
  if (fd >= 0) descriptor_adopt(FILE_DIRECTORY, fd, "");
  return io_trouble(fd);
}

static void describe_program(void) {
  Text path = TEXT_IN(executable);
  modules_add_program_path(&path);
  header = (Header){.executable = executable,
                    .allocator = host.allocator_path,
                    .arguments = host.arguments,
                    .obstacle = host.obstacle};
}

static void start_program(void) {
  inspected = true;
  warning_note_stderr();
  if (!host_inspect()) {
    warn_once("not recording", "this C library's list of modules is not understood", 0);
    return;
  }
  operators_start();
  jemalloc_start();
  clock_find_vdso();
  host_clear_loader_error();
  sys(madvise, &live, sizeof live, MADV_WIPEONFORK);
  describe_program();

  const char *bad = settings_read(environ ?: host.first_environment, host.arguments[0] ?: "");
  if (bad) {
    warn_once("not recording: this variable's value is not understood", bad, 0);
    return;
  }
  header.sample_bytes = settings.sample_bytes;
  pause_apply_settings();
  order_start();
  owners_start();
  Trouble trouble = open_directory();
  if (!trouble.cause) trouble = open_recording();
  if (trouble.cause) warn_of_trouble("not recording", trouble);
}

/* ---- A forked child ------------------------------------------------------------------------ */

static void leave_parent(void) {
  /* Only a fork in a signal handler leaves a hook to return into. */
  bool in_use = this_thread.stream && this_thread.stream->busy;
  loader_after_fork();
  sampling_after_fork();
  owners_after_fork(in_use);
  trace_after_fork();
  descriptors_after_fork();
  memory_after_fork(in_use);
}

static void start_child(void) {
  BuffersHead *parents = buffers_are_shared() ? buffers_head : NULL;
  bool was_recording = definitions && buffers_head->state != RECORDER_STOPPED && !header.obstacle;
  inherited_heap = image_has_heap();
  header.forked_from = header.id;
  header.fork_cut = order_at_fork();
  header.forking_tid = this_thread.stream ? this_thread.stream->buffer->tid : 0;
  leave_parent();
  if (!was_recording) return;

  Trouble trouble = open_recording();
  if (trouble.cause) warn_of_trouble("not recording a forked child", trouble);
  if (live.recording) record_suppressions();
  if (!parents) return;
  if (trouble.cause) {
    parents->untraced_child_errno = (uint32_t)trouble.error;
    parents->untraced_children++;
  }
  sys(munmap, parents, BUFFERS_HEAD_BYTES);
}

/* No other thread exists yet: pthread_create is a hook too. */
void image_start(void) {
  if (sandbox_forbids_recording()) live.started = true;
  if (this_thread.internal || live.started) return;
  internal_begin();
  live.started = true;
  if (inspected)
    start_child();
  else
    start_program();
  declarations_define_again();
  pause_begin_image();
  internal_end();
}

static void on_fork_in_child(void) {
  if (sandbox_forbids_recording() || image_is_caller())
    return;                      /* An earlier handler has allocated. */
  memset(&live, 0, sizeof live); /* Emulators ignore MADV_WIPEONFORK. */
  image_start();
}

__attribute__((constructor)) static void on_load(void) {
  image_ensure_started();
  environment_hide_injected();
  if (!live.recording) return;
  internal_begin();
  pthread_atfork(NULL, NULL, on_fork_in_child);
  ending_register();
  find_suppressions();
  record_suppressions();
  rules_define_modules();
  internal_end();
}

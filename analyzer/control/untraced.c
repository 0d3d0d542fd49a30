#include "control/untraced.h"

#include "base/error.h"
#include "base/proc_text.h"
#include "common/allocators/signs.h"
#include "common/file/directory.h"
#include "common/os/status.h"
#include "common/os/sys.h"
#include "control/mapped_malloc.h"
#include "control/snapshot.h"
#include "control/trace_writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ONLY_KEY = 1, MOST_PACKED_BYTES = 16 };

static bool may_read(const Untraced *untraced, GError **error) {
  g_autofree char *path = g_build_filename(untraced->thread, "mem", NULL);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return snapshot_refuse(untraced->pid, errno, error);
  close(fd);
  return true;
}

Untraced *untraced_open(int pid, GError **error) {
  g_autoptr(Untraced) untraced = g_new0(Untraced, 1);
  untraced->thread = target_living_thread(pid, error);
  if (!untraced->thread) return NULL;
  g_autofree char *status = proc_text(untraced->thread, "status", NULL);
  untraced->pid = proc_status_number(status, "\nTgid:") ?: pid;
  untraced->parent_pid = proc_status_number(status, "\nPPid:");
  if (!may_read(untraced, error)) return NULL;
  untraced->identity = target_identity(pid);
  untraced->program = mapped_program_path(untraced->thread);
  untraced->modules = mapped_modules_find(untraced->thread);
  if (untraced->modules->len) return g_steal_pointer(&untraced);
  fail(error, "cannot scan process %d: it is 32-bit, or has just ended", pid);
  return NULL;
}

void untraced_free(Untraced *untraced) {
  g_free(untraced->thread);
  g_free(untraced->program);
  g_clear_pointer(&untraced->modules, g_ptr_array_unref);
  g_clear_pointer(&untraced->identity, g_bytes_unref);
  g_free(untraced);
}

/* A server that sets its title leaves a run of empty arguments behind. */
static bool write_header(const Untraced *untraced, int fd, Header *header) {
  size_t bytes = 0;
  g_autofree char *line = proc_text(untraced->thread, "cmdline", &bytes);
  while (bytes && !line[bytes - 1]) bytes--;
  g_autoptr(GPtrArray) arguments = g_ptr_array_new();
  for (char *next = line; next < line + bytes; next += strlen(next) + 1)
    g_ptr_array_add(arguments, next);
  g_ptr_array_add(arguments, NULL);
  MappedMalloc served = mapped_malloc_find(untraced->modules);
  header_identify(header);
  header->pid = untraced->pid;
  header->parent_pid = untraced->parent_pid;
  header->flags =
      PROCESS_ALREADY_RUNNING | PROCESS_ONLY_SCANNED | (served.is_glibc ? PROCESS_GLIBC_MALLOC : 0);
  Header whole = *header;
  whole.executable = untraced->program;
  whole.allocator = served.module ? served.module->path : NULL;
  whole.arguments = (char **)arguments->pdata;
  return trace_write_header(fd, &whole);
}

static void write_hidden_allocator(const MappedModule *module, StreamWriter *definitions) {
  Families families = mapped_hidden_allocator(module);
  if (!families) return;
  char detail[PATH_MAX];
  Text text = TEXT_IN(detail);
  add_left_alone(&text, families, module->path);
  text_add(&text, "the process was running already");
  stream_write(definitions, RECORD_GAP,
               FIELDS(NUMBER(GAP_OWN_ALLOCATOR), BYTES(text.start, text.length)));
}

static void write_modules(const Untraced *untraced, StreamWriter *definitions) {
  for (guint i = 0; i < untraced->modules->len; i++) {
    const MappedModule *module = untraced->modules->pdata[i];
    ModuleIdentity file = mapped_module_identity(module);
    stream_write(definitions, RECORD_MODULE,
                 FIELDS(NUMBER(module->bias), NUMBER(module->start), NUMBER(module->end),
                        BYTES(module->path, strlen(module->path)),
                        BYTES(file.build_id, file.build_id_bytes), NUMBER(file.file_size),
                        NUMBER(file.mtime_ns)));
    write_hidden_allocator(module, definitions);
  }
}

static void write_threads(const Untraced *untraced, StreamWriter *events) {
  g_autofree char *tasks = g_path_get_dirname(untraced->thread);
  g_autoptr(GDir) directory = g_dir_open(tasks, 0, NULL);
  for (const char *tid; directory && (tid = g_dir_read_name(directory));) {
    g_autofree char *thread = g_build_filename(tasks, tid, NULL);
    g_autofree char *status = proc_text(thread, "status", NULL);
    g_autofree char *name = g_strchomp(proc_text(thread, "comm", NULL));
    int inner_tid = proc_status_number(status, "\nNSpid:") ?: proc_status_number(status, "\nPid:");
    if (inner_tid)
      stream_write(events, RECORD_THREAD, FIELDS(NUMBER(inner_tid), BYTES(name, strlen(name))));
  }
}

static void write_events(const Untraced *untraced, StreamWriter *events, uint64_t time) {
  uint8_t start[MOST_PACKED_BYTES] = {TAG_SHORT_KEY | ONLY_KEY, TAG_TIME};
  stream_write_bytes(events, start, (size_t)(put_varint(start + 2, time) - start));
  write_threads(untraced, events);
  g_autofree char *status = proc_text(untraced->thread, "status", NULL);
  Resident now = status_resident(status);
  stream_write(events, RECORD_RSS, RESIDENT_FIELDS(now));
}

static bool write_trace(const Untraced *untraced, int fd, ScanOutcome *outcome, GError **error) {
  Header header = {0};
  if (!write_header(untraced, fd, &header)) return snapshot_refuse(untraced->pid, errno, error);
  StreamWriter definitions = {fd, .stream = STREAM_DEFINITIONS};
  StreamWriter events = {fd, .stream = STREAM_FIRST_EVENTS};
  write_modules(untraced, &definitions);
  write_events(untraced, &events, header.start_ns);
  if (definitions.error || events.error)
    return snapshot_refuse(untraced->pid, definitions.error ?: events.error, error);

  End end = {.reason = END_SCANNED, .cut = {ONLY_KEY, events.stream, events.bytes}};
  BuffersHead head = {.process_flags = header.flags};
  Target target = {untraced->pid,
                   .trace_fd = fd,
                   .buffers_fd = -1,
                   .head = &head,
                   .identity = untraced->identity,
                   .cut = end.cut};
  if (!snapshot_take(&target, outcome, error)) return false;
  return trace_write_end(fd, &end) || snapshot_refuse(untraced->pid, errno, error);
}

char *untraced_snapshot(const Untraced *untraced, int directory_fd, ScanOutcome *outcome,
                        GError **error) {
  unsigned number = 0;
  int fd = directory_create_trace(directory_fd, untraced->pid, &number);
  if (fd < 0) {
    snapshot_refuse(untraced->pid, -fd, error);
    return NULL;
  }
  char name[IMAGE_NAME_BYTES];
  image_file_name(name, untraced->pid, number, TRACE_SUFFIX);
  bool written = write_trace(untraced, fd, outcome, error);
  close(fd);
  if (written) return g_strdup(name);
  unlinkat(directory_fd, name, 0);
  return NULL;
}

#include "lifecycle/recording.h"

#include "common/file/directory.h"
#include "common/os/proc.h"
#include "common/os/sys.h"
#include "common/settings/settings.h"
#include "divert/diverted.h"
#include "events/declarations.h"
#include "events/events.h"
#include "events/owners.h"
#include "events/pause.h"
#include "events/resident.h"
#include "events/sampling.h"
#include "file/buffers.h"
#include "file/descriptors.h"
#include "file/trace.h"
#include "host/host.h"
#include "lifecycle/ending.h"
#include "lifecycle/own_page.h"
#include "lifecycle/own_suppressions.h"
#include "lifecycle/self_scan.h"
#include "python/interpreter.h"
#include "stack/generated.h"
#include "stack/modules.h"
#include "stack/runtimes.h"
#include "state/image.h"
#include "state/memory.h"
#include "state/warning.h"

static Header header;
static char executable[PATH_MAX];

static uint32_t allocator_flags(void) {
  if (host.allocator.bytes) return 0;
  return diverted_allocator(0) ? PROCESS_TWO_ALLOCATORS : PROCESS_GLIBC_MALLOC;
}

static void describe_allocators(void) {
  for (size_t i = 0; diverted_miss(i); i++) record_gap(GAP_OWN_ALLOCATOR, diverted_miss(i));
  const Allocator *allocator = NULL;
  for (size_t i = 0; (allocator = diverted_allocator(i)); i++)
    for (size_t j = 0; allocator->data && j < allocator->data->count; j++) {
      Extent data = allocator->data->at[j];
      definitions_put(RECORD_ALLOCATOR_DATA,
                      FIELDS(NUMBER(allocator->bias + data.start), NUMBER(data.bytes)));
    }
}

static uint32_t process_flags(void) {
  return (settings.free_stacks ? PROCESS_FREE_STACKS : 0) |
         (settings.no_scan ? PROCESS_NO_EXIT_SCAN : 0) | allocator_flags() |
         (this_image.joined ? PROCESS_ALREADY_RUNNING : 0) |
         (buffers_are_shared() ? 0 : PROCESS_PRIVATE_BUFFERS) |
         (trace_exists_of(header.parent_pid) ? PROCESS_PARENT_TRACED : 0);
}

static Trouble create_files(void) {
  unsigned number = 0;
  Trouble trouble = trace_create(header.pid, &number);
  if (trouble.cause) return trouble;
  if (!buffers_create(header.id, header.pid, number)) return (Trouble){.cause = STOP_NO_MEMORY};
  buffers_head->process_flags = header.flags = process_flags();
  trouble = trace_write_header(&header);
  if (trouble.cause)
    buffers_remove();
  else if (number > 1)
    buffers_remove_predecessor(header.pid, number - 1);
  return trouble;
}

static void create_files_into(void *trouble) { *(Trouble *)trouble = create_files(); }

static void end_untraced(void) {
  image_end((End){.reason = END_UNTRACED});
  this_process.recording = false;
}

static Trouble open_recording(void) {
  clock_find_coarse();
  header_identify(&header);
  this_image.pid = header.pid;
  Trouble trouble = {0};
  descriptors_run(FILE_TRACE, create_files_into, &trouble);
  if (trouble.cause) return trouble;
  if (!rules_start()) return (Trouble){.cause = STOP_NO_MEMORY};
  generated_start(header.pid, header.flags);
  resident_start(header.start_ns);
  ending_start();
  closing_start();
  scan_offer_finisher();
  definitions = stream_create(sizeof *definitions, &trouble);
  if (!definitions) {
    image_stop(trouble);
    return (Trouble){0}; /* It has said why. */
  }
  this_process.recording = this_image.era;
  describe_allocators();
  if (header.obstacle) end_untraced();
  return trouble;
}

static Trouble open_directory(void) {
  const char *handed = after_prefix(settings.directory, HANDED_PREFIX);
  if (handed) return io_trouble(descriptors_take_handed((int)parse_number(&handed, 10)));
  int fd = directory_open(settings.directory, settings.given_directory != NULL);
  if (fd >= 0) descriptor_adopt(FILE_DIRECTORY, fd, "");
  return io_trouble(fd);
}

static void describe_program(void) {
  Text path = TEXT_IN(executable);
  modules_add_program_path(&path);
  header = (Header){.executable = executable,
                    .allocator = host.allocator_path[0] ? host.allocator_path : executable,
                    .arguments = host.arguments,
                    .obstacle = host.obstacle};
}

/* What the program has said before this image's trace began. */
static void restate(void) {
  declarations_define_again();
  pause_start_image();
  interpreter_describe();
}

Trouble recording_start(void) {
  this_image.era++;
  describe_program();
  header.sample_bytes = settings.sample_bytes;
  pause_apply_settings();
  interpreter_apply_settings();
  order_start();
  Trouble trouble = open_directory();
  if (!trouble.cause) trouble = open_recording();
  restate();
  return trouble;
}

void recording_describe_modules(void) {
  own_suppressions_find();
  own_suppressions_record();
  rules_define_modules();
}

/* What a forked child and a detached process both do. `in_use`: a hook may yet be returned into. */
static void leave_recording(bool in_use) {
  owners_after_fork(in_use);
  buffers_after_fork(in_use);
  trace_after_fork();
  descriptors_after_fork();
  memory_after_fork(in_use);
}

static void unmap_head(BuffersHead *head) {
  if (head) sys(munmap, head, BUFFERS_HEAD_BYTES);
}

void recording_release(void) {
  bool in_use = any_thread_is_in_hook();
  this_image.era++;
  unmap_head(buffers_leave_head());
  leave_recording(in_use);
  descriptors_release();
  space_release();
  sampling_release();
  runtimes_forget_all();
}

static void leave_parent(void) {
  own_page_after_fork();
  sampling_after_fork();
  /* Only a fork in a signal handler leaves a hook to return into. */
  leave_recording(own_stream() && own_stream()->busy);
}

static void open_childs_recording(void) {
  bool was_recording = definitions && buffers_head->state != RECORDER_STOPPED && !header.obstacle;
  BuffersHead *parents = buffers_leave_head();
  this_image.inherited_heap = image_has_heap();
  this_image.forked = true;
  header.forked_from = header.id;
  header.fork_cut = order_at_fork();
  header.forking_tid = own_stream() ? own_stream()->buffer->tid : 0;
  leave_parent();

  Trouble trouble = was_recording ? open_recording() : (Trouble){0};
  if (trouble.cause) warn_of_trouble("not recording a forked child", trouble);
  if (this_process.recording) own_suppressions_record();
  if (parents && trouble.cause) {
    parents->untraced_child_errno = (uint32_t)trouble.error;
    parents->untraced_children++;
  }
  unmap_head(parents);
}

void recording_continue_in_child(void) {
  open_childs_recording();
  restate();
}

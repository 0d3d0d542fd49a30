#include "lifecycle/recording.h"

#include "common/file/directory.h"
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
#include "stack/generated.h"
#include "stack/modules.h"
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
  this_process.recording = true;
  describe_allocators();
  if (header.obstacle) end_untraced();
  return trouble;
}

static Trouble open_directory(void) {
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
}

void recording_start(void) {
  describe_program();
  header.sample_bytes = settings.sample_bytes;
  pause_apply_settings();
  order_start();
  Trouble trouble = open_directory();
  if (!trouble.cause) trouble = open_recording();
  if (trouble.cause) warn_of_trouble("not recording", trouble);
  restate();
}

void recording_describe_modules(void) {
  own_suppressions_find();
  own_suppressions_record();
  rules_define_modules();
}

static void leave_parent(void) {
  /* Only a fork in a signal handler leaves a hook to return into. */
  bool in_use = this_thread.stream && this_thread.stream->busy;
  own_page_after_fork();
  sampling_after_fork();
  owners_after_fork(in_use);
  buffers_after_fork(in_use);
  trace_after_fork();
  descriptors_after_fork();
  memory_after_fork(in_use);
}

static void open_childs_recording(void) {
  BuffersHead *parents = buffers_are_shared() ? buffers_head : NULL;
  bool was_recording = definitions && buffers_head->state != RECORDER_STOPPED && !header.obstacle;
  this_image.inherited_heap = image_has_heap();
  this_image.forked = true;
  header.forked_from = header.id;
  header.fork_cut = order_at_fork();
  header.forking_tid = this_thread.stream ? this_thread.stream->buffer->tid : 0;
  leave_parent();
  if (!was_recording) return;

  Trouble trouble = open_recording();
  if (trouble.cause) warn_of_trouble("not recording a forked child", trouble);
  if (this_process.recording) own_suppressions_record();
  if (!parents) return;
  if (trouble.cause) {
    parents->untraced_child_errno = (uint32_t)trouble.error;
    parents->untraced_children++;
  }
  sys(munmap, parents, BUFFERS_HEAD_BYTES);
}

void recording_continue_in_child(void) {
  open_childs_recording();
  restate();
}

/* The orders of `attach` and `detach`. A thread of the program is made to call this from outside
 * the loader, the allocator and the recorder. The others are stopped, unless it waits for one.
 *
 * Nothing here may sleep for a time: that would replace what the kernel remembers of the sleep
 * that the thread was taken from. */
#include "common/settings/control.h"
#include "common/os/sys.h"
#include "file/buffers.h"
#include "hooks/install.h"
#include "hooks/python.h"
#include "host/bindings.h"
#include "host/environment.h"
#include "host/host.h"
#include "lifecycle/ending.h"
#include "lifecycle/recording.h"
#include "lifecycle/start.h"
#include "state/internal.h"
#include "state/sandbox.h"
#include "state/warning.h"

#include <string.h>

enum { MOST_WORDS = 256 };

typedef struct {
  char text[CONTROL_LIST_BYTES];
  char *words[MOST_WORDS + 1];
} WordList;

static char **split(WordList *list, const char *text) {
  memcpy(list->text, text, sizeof list->text);
  char **word = list->words;
  for (char *next = list->text; *next && word < list->words + MOST_WORDS; next += strlen(next) + 1)
    *word++ = next;
  *word = NULL;
  return list->words;
}

static bool refuse(Control *control, const char *why, int error) {
  Text text = TEXT_IN(control->trouble);
  warning_explain(&text, why, error);
  return false;
}

static bool take_settings(Control *control) {
  static WordList list;
  static char library[PATH_MAX];
  settings = (Settings){0};
  if (settings_read(split(&list, control->variables), ""))
    return refuse(control, "the recorder that it has does not understand the options", 0);
  host.arguments = split(&list, control->arguments);
  Text path = TEXT_IN(library);
  if (control->directory >= 0) {
    Text directory = TEXT_IN(settings.directory);
    text_add(&directory, HANDED_PREFIX);
    text_add_number(&directory, (uint64_t)control->directory, 10);
    control->directory = -1;
  }
  text_add(&path, control->library[0] == '/' ? "" : HANDED_PREFIX);
  text_add(&path, control->library);
  host.recorder_path = library;
  return true;
}

static void release(bool frees) {
  this_image.detached = true;
  bindings_undo();
  environment_withdraw();
  if (!frees) return;
  python_release();
  recording_release();
}

static bool prepare(Control *control) {
  if (this_process.recording) return refuse(control, "it is being recorded already", 0);
  if (!control->is_quiet)
    return refuse(control, "a thread is still inside its last recording. Try again later", 0);
  sandbox_ban(control->bans);
  if (sandbox_forbids_recording())
    return refuse(control, trouble_text((Trouble){.cause = STOP_SANDBOXED}), 0);
  if (control->locks_memory && !sandbox_forbids_unlocking()) sys_map_avoid_locking(true);
  if (!image_install()) return refuse(control, "its C library is not understood", 0);
  return !host.obstacle || refuse(control, "it has a malloc of its own, or a sanitizer", 0);
}

/* The hooks are bound last, so that nothing that the C library keeps is internal memory. */
static bool start(Control *control) {
  this_image = (ImageIdentity){.joined = true, .inherited_heap = true, .era = this_image.era};
  Trouble trouble = recording_start();
  if (!trouble.cause && !this_process.recording)
    trouble = (Trouble){buffers_head->stop_cause, (int)buffers_head->stop_errno};
  if (trouble.cause) return refuse(control, trouble_text(trouble), trouble.error);
  hooks_finish_start();
  if (bindings_apply()) return true;
  image_detach();
  return refuse(control, "a security policy keeps its calls from being rebound", 0);
}

static void attach(Control *control) {
  if (!prepare(control)) return;
  release(true);
  if (take_settings(control) && !start(control)) release(true);
}

static void stop(Control *control) {
  if (!definitions)
    refuse(control, "it is not being recorded", 0);
  else if (buffers_head->state == RECORDER_ENDED)
    refuse(control, "it is exiting, or executing another program", 0);
  else if (this_process.recording)
    image_detach();
}

/* A thread that has entered a stream still needs its definitions, unless new ones follow. */
static void obey(Control *control) {
  if (control->kind == CONTROL_ATTACH) attach(control);
  if (control->kind == CONTROL_STOP) stop(control);
  if (control->kind == CONTROL_RELEASE && !this_process.recording)
    release(control->is_quiet && !any_thread_is_in_hook());
}

EXPORT void heapledger_control_1(Control *control) {
  image_ensure_started();
  internal_begin();
  obey(control);
  if (control->directory >= 0) sys(close, control->directory);
  internal_end();
}

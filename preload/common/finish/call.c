#include "common/finish/call.h"

#include "common/os/compiler.h"

#include <errno.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Newer than the headers of some systems that we build on. They are the same on every CPU. */
enum { NUMBER_OF_EPOLL_PWAIT2 = 441 };
enum { URING_GETEVENTS = 1, URING_EXTENDED = 8, URING_ABSOLUTE = 32, URING_REGISTERED = 64 };

static const TransferKind TRANSFERS[] = {
    {SYS_read, DATA_BUFFER, false, 0, 2, NO_ARGUMENT},
    {SYS_pread64, DATA_BUFFER, false, 0, 2, NO_ARGUMENT},
    {SYS_readv, DATA_VECTOR, false, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_preadv, DATA_VECTOR, false, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_preadv2, DATA_VECTOR, false, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_recvfrom, DATA_BUFFER, false, 0, 2, 3},
    {SYS_recvmsg, DATA_MESSAGE, false, 0, NO_ARGUMENT, 2},
    {SYS_recvmmsg, DATA_MESSAGES, false, 0, 2, 3},
    {SYS_getrandom, DATA_BUFFER, false, NO_ARGUMENT, 1, NO_ARGUMENT},
    {SYS_accept, DATA_NONE, false, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_accept4, DATA_NONE, false, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_write, DATA_BUFFER, true, 0, 2, NO_ARGUMENT},
    {SYS_pwrite64, DATA_BUFFER, true, 0, 2, NO_ARGUMENT},
    {SYS_writev, DATA_VECTOR, true, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_pwritev, DATA_VECTOR, true, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_pwritev2, DATA_VECTOR, true, 0, NO_ARGUMENT, NO_ARGUMENT},
    {SYS_sendto, DATA_BUFFER, true, 0, 2, 3},
    {SYS_sendmsg, DATA_MESSAGE, true, 0, NO_ARGUMENT, 2},
    {SYS_sendmmsg, DATA_MESSAGES, true, 0, NO_ARGUMENT, 3},
    {SYS_sendfile, DATA_FILE, true, 0, 3, NO_ARGUMENT},
    {SYS_splice, DATA_FILE, true, 2, 4, NO_ARGUMENT},
    {SYS_copy_file_range, DATA_FILE, true, 2, 4, NO_ARGUMENT},
    {SYS_connect, DATA_NONE, true, 0, NO_ARGUMENT, NO_ARGUMENT},
};

static const WaitKind WAITS[] = {
    {CALL_EPOLL_WAIT, 3, true},         {SYS_epoll_pwait, 3, true},
    {NUMBER_OF_EPOLL_PWAIT2, 3, false}, {SYS_rt_sigtimedwait, 2, false},
    {SYS_semtimedop, 3, false},         {SYS_io_getevents, 4, false},
    {SYS_io_pgetevents, 4, false},      {SYS_io_uring_enter, 4, false},
};

const TransferKind *call_transfer_kind(const Call *call) {
  for (size_t i = 0; i < COUNT_OF(TRANSFERS); i++)
    if (TRANSFERS[i].number == call->number) return &TRANSFERS[i];
  return NULL;
}

const WaitKind *call_wait_kind(const Call *call) {
  for (size_t i = 0; i < COUNT_OF(WAITS); i++)
    if (WAITS[i].number == call->number) return &WAITS[i];
  return NULL;
}

int call_message_flags(const Call *call) {
  const TransferKind *kind = call_transfer_kind(call);
  return kind && kind->message_flags != NO_ARGUMENT ? (int)call->argument[kind->message_flags] : 0;
}

bool call_has_timeout(const Call *call) {
  const WaitKind *kind = call_wait_kind(call);
  if (!kind) return false;
  if (call->number == SYS_io_uring_enter)
    return (call->argument[3] & (URING_EXTENDED | URING_ABSOLUTE | URING_REGISTERED)) ==
           URING_EXTENDED;
  uint64_t timeout = call->argument[kind->timeout];
  return kind->in_ms ? (int)timeout >= 0 : timeout != 0;
}

TimeLeft call_time_left(const CutCall *cut) {
  if (cut->result != -RESTART_WITHOUT_HANDLER) return (TimeLeft){0};
  switch (cut->call.number) {
  case CALL_SELECT: return (TimeLeft){cut->call.argument[4], NS_PER_US};
  case SYS_pselect6: return (TimeLeft){cut->call.argument[4], 1};
  case SYS_ppoll: return (TimeLeft){cut->call.argument[2], 1};
  default: return (TimeLeft){0};
  }
}

static bool is_aio_wait(const Call *call) {
  return call->number == SYS_io_getevents || call->number == SYS_io_pgetevents;
}

/* How many completions an io_uring_enter waits for. */
static uint32_t completions_wanted(const Call *call) {
  bool waits = call->number == SYS_io_uring_enter && call->argument[3] & URING_GETEVENTS;
  return waits ? (uint32_t)call->argument[2] : 0;
}

/* io_uring_enter reports what it submitted, however its wait ended. To wait again for one
 * completion is harmless, but a wait for several may have been ended by a timeout in the ring. */
static bool wait_may_be_short(const CutCall *cut, bool was_asleep) {
  const Call *call = &cut->call;
  if (is_aio_wait(call)) return cut->result > 0 && cut->result < (long)call->argument[1];
  uint32_t wanted = completions_wanted(call);
  return cut->result == (uint32_t)call->argument[1] && (wanted == 1 || (wanted && was_asleep));
}

/* The rest of these would be another call to the kernel, or to the peer. */
static bool has_no_rest(const Call *call) {
  return call_message_flags(call) & (MSG_ZEROCOPY | MSG_OOB);
}

static bool transfer_may_be_short(const CutCall *cut, const TransferKind *kind) {
  const Call *call = &cut->call;
  if (cut->result <= 0 || kind->shape == DATA_NONE || has_no_rest(call)) return false;
  if (call_message_flags(call) & (MSG_DONTWAIT | MSG_WAITFORONE | MSG_ERRQUEUE)) return false;
  return kind->size == NO_ARGUMENT || (uint64_t)cut->result < call->argument[kind->size];
}

CallFate call_fate(const CutCall *cut, bool was_asleep) {
  const Call *call = &cut->call;
  const TransferKind *transfer = call_transfer_kind(call);
  /* close is the one call that has done its work when it says EINTR. */
  if (cut->result == -EINTR && call->number != SYS_close)
    return transfer || call_has_timeout(call) ? CALL_FINISH : CALL_RESTART;
  if (cut->result == -RESTART_WITHOUT_HANDLER)
    return call_has_timeout(call) ? CALL_FINISH : CALL_WHOLE;
  bool may_be_short =
      transfer ? transfer_may_be_short(cut, transfer) : wait_may_be_short(cut, was_asleep);
  return may_be_short ? CALL_FINISH : CALL_WHOLE;
}

/* As signal(7) lists them. */
bool call_heeds_restart_flag(const Call *call) {
  static const int numbers[] = {SYS_ioctl, SYS_openat, SYS_wait4,        SYS_waitid,
                                SYS_flock, SYS_fcntl,  SYS_mq_timedsend, SYS_mq_timedreceive};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (numbers[i] == call->number) return true;
  return call_transfer_kind(call) || (is_futex_wait(call) && !call->argument[3]);
}

static bool waits_for_lock(const Call *call) {
  enum { CONTENDED = 2 };
  return (call->argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && (int)call->argument[2] == CONTENDED;
}

bool call_is_wait(const CutCall *cut) {
  bool slept =
      cut->result == -EINTR || (cut->result <= -RESTART_FIRST && cut->result >= -RESTART_BY_BLOCK);
  switch (cut->call.number) {
  case SYS_futex: return slept && !waits_for_lock(&cut->call);
  case SYS_read:
  case SYS_pread64: return slept; /* malloc reads the system's settings. */
  case SYS_clone:
  case CALL_FORK: return false;
  case CALL_POLL:
  case SYS_ppoll:
  case CALL_SELECT:
  case SYS_pselect6: return true;
  default: return slept || call_wait_kind(&cut->call) || call_transfer_kind(&cut->call);
  }
}

bool call_is_delicate(const Call *call, bool with_finisher, bool takes_control) {
  const TransferKind *kind = call_transfer_kind(call);
  /* close stops lingering. */
  if (!kind) return call->number == SYS_close || (!with_finisher && is_aio_wait(call));
  bool waits_for_all = call_message_flags(call) & MSG_WAITALL;
  /* The kernel overwrites the size of the room for descriptors, which the rest might bring. */
  if (has_no_rest(call) || (waits_for_all && (takes_control || kind->shape == DATA_MESSAGES)))
    return true;
  if (with_finisher || kind->shape == DATA_NONE) return false;
  return kind->writes || waits_for_all || kind->shape == DATA_MESSAGES;
}

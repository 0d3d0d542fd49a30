/* What the kernel does to each kind of system call when its thread is stopped.
 *
 * A stop wakes a thread as a signal does. Most calls are then restarted by the kernel. These are
 * not: some fail with EINTR and forget how long they have waited, and others return what they have
 * done so far. Both the tracer and the finisher go by the tables here. */
#ifndef HEAPLEDGER_FINISH_CALL_H
#define HEAPLEDGER_FINISH_CALL_H

#include "common/arch/call.h"
#include "common/os/time_units.h"

enum { NO_ARGUMENT = -1 };

typedef enum {
  DATA_NONE,     /* accept and connect, which only wait. */
  DATA_BUFFER,   /* Its address precedes its size. */
  DATA_VECTOR,   /* Arguments 1 and 2 are an array of iovec. */
  DATA_MESSAGE,  /* Argument 1 is a msghdr. */
  DATA_MESSAGES, /* Arguments 1 and 2 are an array of mmsghdr. */
  DATA_FILE,     /* The kernel keeps the position. */
} DataShape;

/* A call that waits for a descriptor, or that moves data in steps. The small numbers are those of
 * its arguments. */
typedef struct {
  int number;
  DataShape shape;
  bool writes;
  int fd, size, message_flags;
} TransferKind;

/* A call that takes a relative timeout, and does not keep it over a stop. */
typedef struct {
  int number;
  int timeout;
  bool in_ms; /* Otherwise it points to a timespec, or for io_uring to a structure that does. */
} WaitKind;

/* Each is NULL for a call of another kind. */
const TransferKind *call_transfer_kind(const Call *call);
const WaitKind *call_wait_kind(const Call *call);

/* The MSG_ flags of a call that takes them, or 0. */
int call_message_flags(const Call *call);
bool call_has_timeout(const Call *call);

/* select and ppoll write what is left of their timeout over it, and are restarted with that. */
typedef struct {
  uint64_t address;     /* Of the seconds, which the fraction follows; or 0 if there is none. */
  uint64_t ns_per_unit; /* Of the fraction. */
} TimeLeft;

TimeLeft call_time_left(const CutCall *cut);

typedef enum {
  CALL_WHOLE,   /* It is over, or the kernel restarts it rightly. */
  CALL_RESTART, /* It has done nothing, and need only be made again. */
  CALL_FINISH,  /* It may have a rest, which only finish_call() can tell and make. */
} CallFate;

/* `was_asleep` says that the stop is known to be what woke it. */
CallFate call_fate(const CutCall *cut, bool was_asleep);

/* Whether a sleep in it ends with EINTR for just those handlers that lack SA_RESTART. */
bool call_heeds_restart_flag(const Call *call);

/* Whether it waits for the outside world, or for another thread's work. The C library makes no such
 * call while it holds a lock of its allocator or loader. */
bool call_is_wait(const CutCall *cut);

/* Whether a thread that sleeps in this call could tell that it had been stopped. `takes_control`
 * is for a recvmsg that has room for control messages. */
bool call_is_delicate(const Call *call, bool with_finisher, bool takes_control);

#endif

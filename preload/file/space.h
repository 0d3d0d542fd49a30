/* Decides whether the recording may grow: the file-size limit, the disk, --max-size and --keep. */
#ifndef HEAPLEDGER_FILE_SPACE_H
#define HEAPLEDGER_FILE_SPACE_H

#include "common/format/records.h"

#include <stdbool.h>

/* Why a file could not be written. All zeros means that it was. */
typedef struct {
  StopCause cause;
  int error;
} Trouble;

static inline Trouble io_trouble(long result) {
  return result < 0 ? (Trouble){STOP_IO_ERROR, (int)-result} : (Trouble){0};
}

/* Ordinary writes leave room for the last ones, which put the open buffers in the trace. */
typedef enum { WRITE_ORDINARY, WRITE_LAST } Urgency;

/* Joins the count of bytes that all processes of the recording share. */
void space_start(int directory, int pid);
/* It changes when the keeper wants each trace to go on in a new segment. */
uint32_t space_turn(void);
/* Leaves the count, for good or for that of another recording. */
void space_release(void);
/* Sets how much the last writes may need. */
void space_hold_back(uint64_t bytes);

/* Accounts for `bytes` more in the file `fd`, which has `size` now. */
Trouble space_claim(int fd, uint64_t size, uint64_t bytes, Urgency urgency);
void space_return(uint64_t bytes);

/* A write past RLIMIT_FSIZE raises SIGXFSZ, even inside the file. */
bool space_is_within_file_limit(uint64_t size);

#endif

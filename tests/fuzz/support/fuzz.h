/* What the fuzz targets share. They run in a directory of their own, which scripts/fuzz makes. */
#ifndef HEAPLEDGER_TESTS_FUZZ_H
#define HEAPLEDGER_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Runs a command line of the CLI in this process. Any exit status is fine. */
void fuzz_command(const char *line);

/* Runs one of the reports or exports on `recording`. A mutation that changes the input's size
 * changes which. */
void fuzz_report(const char *recording, size_t input_size);
size_t fuzz_report_count(void);

void fuzz_write(const char *path, const uint8_t *data, size_t size);

#endif

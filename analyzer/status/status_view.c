#include "status/status.h"

const char *status_name(Status status) {
  static const char *const names[STATUSES] = {"trouble", "unknown", "clear"};
  return names[status];
}

void status_print_finding(const Evidence *evidence, const char *finding) {
  static const Style styles[STATUSES] = {STYLE_BAD, STYLE_BOLD, STYLE_GOOD};
  Status status = evidence_status(evidence);
  print_paragraph(styles[status], "%s", finding);
  for (size_t i = 0; status == STATUS_UNKNOWN && i < evidence->doubt_count; i++) {
    const Doubt *doubt = &evidence->doubts[i];
    if (i == 0)
      print_paragraph(STYLE_PLAIN, "%s", doubt->remedy);
    else if (!doubt->is_routine)
      print_paragraph(STYLE_PLAIN, "Also, %s. %s", doubt->reason, doubt->remedy);
  }
}

static void write_doubt(const Doubt *doubt, JsonOut *out) {
  json_out_object(out, NULL);
  json_out_string(out, "reason", doubt->reason);
  json_out_string(out, "remedy", doubt->remedy);
  json_out_value(out, "pid", doubt->process ? json_integer(doubt->process->pid) : NULL);
  json_out_value(out, "bytes",
                 doubt->bytes > INT64_MAX ? NULL : json_integer((json_int_t)doubt->bytes));
  json_out_unsigned(out, "count", doubt->repeats + 1);
  json_out_bool(out, "routine", doubt->is_routine);
  json_out_close(out);
}

void status_write_json(const Evidence *evidence, JsonOut *out) {
  json_out_string(out, "status", status_name(evidence_status(evidence)));
  json_out_array(out, "doubts");
  for (size_t i = 0; i < evidence->doubt_count; i++) write_doubt(&evidence->doubts[i], out);
  json_out_close(out);
}

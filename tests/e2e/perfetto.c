/* The Perfetto export, decoded and held to the rules that Perfetto enforces in silence. */
#include "export/perfetto_writer.h"
#include "harness/harness.h"

static Perfetto__Trace *trace;

static void export_recording(Arguments options) {
  assert_ok(run_command(joined(
      ARGS(HEAPLEDGER_PATH, "export", "--format", "perfetto", "-o", "trace", RECORDING), options)));
  size_t size;
  const char *bytes = read_file("trace", &size);
  trace = perfetto__trace__unpack(NULL, size, (const uint8_t *)bytes);
  cr_assert_not_null(trace);
}

static void export_program(const char *name) {
  assert_ok(RECORD("--", program(name)));
  export_recording((const char *const[]){NULL});
}

static void free_trace(void) { perfetto__trace__free_unpacked(trace, NULL); }
TestSuite(perfetto, .fini = free_trace);

#define FOR_EACH_PACKET(name, payload)                                                             \
  for (size_t index_ = 0; index_ < trace->n_packet; index_++)                                      \
    for (Perfetto__TracePacket *name = trace->packet[index_]; name && name->payload; name = NULL)

/* ---- Bytes that Perfetto is known to accept ------------------------------------------------- */

static GBytes *packed(const Perfetto__TracePacket *packet) {
  uint8_t *bytes = g_malloc(perfetto__trace_packet__get_packed_size(packet));
  return g_bytes_new_take(bytes, perfetto__trace_packet__pack(packet, bytes));
}

/* The order of fields is free, so both sides are compared as protobuf-c orders them. */
static void assert_encodes_as(const Perfetto__TracePacket *packet, const char *hex) {
  g_autoptr(GByteArray) golden = g_byte_array_new();
  for (; *hex; hex += 2) {
    uint8_t byte = g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]);
    g_byte_array_append(golden, &byte, 1);
  }
  Perfetto__Trace *known = perfetto__trace__unpack(NULL, golden->len, golden->data);
  cr_assert_not_null(known);
  g_autoptr(GBytes) expected = packed(known->packet[0]);
  g_autoptr(GBytes) actual = packed(packet);
  cr_assert(g_bytes_equal(expected, actual));
  perfetto__trace__free_unpacked(known, NULL);
}

Test(perfetto, golden_bytes) {
  export_program("graphs/layers");
  assert_encodes_as(trace->packet[0], "0a18500132140a04080610000a04080310000a04080410001006");

  Perfetto__TrackDescriptor *process =
      PERFETTO(TrackDescriptor, track_descriptor, .uuid = 1,
               .process = PERFETTO(ProcessDescriptor, process_descriptor, .pid = 42,
                                   .process_name = "demo"));
  assert_encodes_as(
      PERFETTO_PACKET(1, .has_sequence_flags = 1, .sequence_flags = 1, .track_descriptor = process),
      "0a1350016801e2030c08011a08082a320464656d6f");

  Perfetto__TrackDescriptor *counter =
      PERFETTO(TrackDescriptor, track_descriptor, .uuid = 3, .name = "live bytes",
               .has_parent_uuid = 1, .parent_uuid = 1,
               .counter = PERFETTO(CounterDescriptor, counter_descriptor,
                                   .unit = PERFETTO__COUNTER_DESCRIPTOR__UNIT__SIZE_BYTES));
  assert_encodes_as(PERFETTO_PACKET(1, .track_descriptor = counter),
                    "0a195001e2031408032801120a6c69766520627974657342021803");
}

/* ---- Heap profiles -------------------------------------------------------------------------- */

static GHashTable *new_table(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *key(const Perfetto__TracePacket *packet, const char *kind, uint64_t id) {
  return g_strdup_printf("%u %s %lu", packet->trusted_packet_sequence_id, kind, id);
}

static void *find(GHashTable *known, const Perfetto__TracePacket *packet, const char *kind,
                  uint64_t id) {
  g_autofree char *wanted = key(packet, kind, id);
  return g_hash_table_lookup(known, wanted);
}

static void intern(GHashTable *known, const Perfetto__TracePacket *packet) {
  const Perfetto__InternedData *data = packet->interned_data;
  cr_assert(find(known, packet, "cleared", 0));
  for (size_t i = 0; i < data->n_mappings; i++)
    g_hash_table_insert(known, key(packet, "mapping", data->mappings[i]->iid), known);
  for (size_t i = 0; i < data->n_frames; i++) {
    cr_assert(find(known, packet, "mapping", data->frames[i]->mapping_id));
    g_hash_table_insert(known, key(packet, "frame", data->frames[i]->iid), known);
  }
  for (size_t i = 0; i < data->n_callstacks; i++) {
    const Perfetto__Callstack *stack = data->callstacks[i];
    size_t defined = 0;
    while (defined < stack->n_frame_ids && find(known, packet, "frame", stack->frame_ids[defined]))
      defined++;
    cr_assert(defined > 0 && defined == stack->n_frame_ids);
    g_hash_table_insert(known, key(packet, "stack", stack->iid), known);
  }
}

/* Returns the change in live bytes. */
static int64_t import_sample(GHashTable *known, const Perfetto__TracePacket *packet,
                             Perfetto__HeapSample *now) {
  static const Perfetto__HeapSample nothing;
  const Perfetto__HeapSample *before = find(known, packet, "sample", now->callstack_id) ?: &nothing;
  cr_assert(find(known, packet, "stack", now->callstack_id));
  cr_assert(now->self_allocated >= before->self_allocated && now->self_freed >= before->self_freed);
  cr_assert(now->alloc_count >= before->alloc_count && now->free_count >= before->free_count);
  g_hash_table_insert(known, key(packet, "sample", now->callstack_id), now);
  return (now->self_allocated - now->self_freed) - (before->self_allocated - before->self_freed);
}

static void check_numbering(GHashTable *known, Perfetto__TracePacket *packet) {
  const Perfetto__TracePacket *before = find(known, packet, "profile", 0);
  cr_assert_eq(packet->profile_packet->index, before ? before->profile_packet->index + 1 : 0);
  if (before && before->profile_packet->continued)
    cr_assert_eq(packet->timestamp, before->timestamp);
  else if (before)
    cr_assert_gt(packet->timestamp, before->timestamp);
  g_hash_table_insert(known, key(packet, "profile", 0), packet);
}

/* Imports every profile as Perfetto does, and returns what is live on one heap in the end. */
static int64_t live_bytes(const char *heap) {
  g_autoptr(GHashTable) known = new_table();
  int64_t live = 0, uncommitted = 0;
  FOR_EACH_PACKET(packet, trusted_packet_sequence_id) {
    if (packet->has_sequence_flags)
      cr_assert(g_hash_table_insert(known, key(packet, "cleared", 0), known));
    if (packet->interned_data) intern(known, packet);
    if (!packet->profile_packet) continue;
    check_numbering(known, packet);
    const Perfetto__ProcessHeapSamples *dump = packet->profile_packet->process_dumps[0];
    for (size_t i = 0; i < dump->n_samples; i++)
      uncommitted += import_sample(known, packet, dump->samples[i]);
    if (packet->profile_packet->continued) continue;
    if (g_str_equal(dump->heap_name, heap)) live += uncommitted;
    uncommitted = 0;
  }
  return live;
}

static int64_t summed(const char *figure) {
  return sum_of(json_at(REPORT("summary", RECORDING), "processes"), figure);
}

Test(perfetto, each_heap_has_its_own_profile) {
  export_program("graphs/layers");
  cr_assert_eq(live_bytes("libc.malloc"), summed("live_bytes"));
  cr_assert_eq(live_bytes("mmap"), 3 << 20);
  cr_assert_eq(live_bytes("outer"), 88000);
  cr_assert_eq(live_bytes("inner"), 5000);
}

Test(perfetto, a_profile_of_thousands_of_stacks_at_a_moment) {
  assert_ok(RECORD("--no-scan", "--", program("growth/server"), "spread", "hurried", "free_all"));
  export_recording(ARGS("--at", "peak"));
  cr_assert_eq(live_bytes("libc.malloc"), summed("peak_bytes"));
}

Test(perfetto, symbols_come_last_with_inlined_calls_first) {
  export_program("graphs/layers");
  cr_assert_not_null(trace->packet[trace->n_packet - 1]->module_symbols);
  size_t found = 0;
  FOR_EACH_PACKET(packet, module_symbols) {
    cr_assert_not(packet->has_timestamp);
    for (size_t i = 0; i < packet->module_symbols->n_address_symbols; i++) {
      const Perfetto__AddressSymbols *address = packet->module_symbols->address_symbols[i];
      const Perfetto__Line *outermost = address->lines[address->n_lines - 1];
      if (!g_str_equal(outermost->function_name, "cache_reply")) continue;
      cr_assert_str_eq(address->lines[0]->function_name, "filled");
      assert_contains(outermost->source_file_name, "layers.c");
      found++;
    }
  }
  cr_assert_eq(found, 1);
}

/* ---- Tracks and snapshots ------------------------------------------------------------------- */

static const Perfetto__TrackDescriptor *track_of(const Perfetto__TracePacket *event) {
  FOR_EACH_PACKET(packet, trusted_packet_sequence_id) {
    cr_assert_neq(packet, event, "an event comes before its track");
    const Perfetto__TrackDescriptor *track = packet->track_descriptor;
    if (track && track->uuid == event->track_event->track_uuid) return track;
  }
  return NULL;
}

Test(perfetto, counters_and_slices) {
  export_program("graphs/layers");
  g_autoptr(GString) slices = g_string_new(NULL);
  double queue = 0, peak = 0;
  FOR_EACH_PACKET(packet, track_event) {
    const Perfetto__TrackDescriptor *track = track_of(packet);
    const Perfetto__TrackEvent *event = packet->track_event;
    cr_assert(packet->has_timestamp);
    if (track->thread) g_string_append_printf(slices, "%d%s ", event->type, event->name ?: "");
    if (!track->counter) continue;
    if (g_str_equal(track->name, "queue")) queue = event->double_counter_value;
    if (g_str_equal(track->name, "live")) peak = MAX(peak, event->double_counter_value);
  }
  cr_assert_str_eq(slices->str, "1set-up 3mapped 2 3ready ");
  cr_assert_eq(queue, 0.5);
  cr_assert_eq(peak, 162000);
}

Test(perfetto, a_pid_comes_again_only_after_its_last_snapshot) {
  export_program("graphs/layers");
  const Perfetto__TracePacket *images[3];
  size_t count = 0, before_exec = 0;
  bool settled = false;
  FOR_EACH_PACKET(packet, track_descriptor) {
    if (packet->track_descriptor->process && count < 3) images[count++] = packet;
  }
  cr_assert_eq(count, 3);
  int32_t child = images[1]->track_descriptor->process->pid;
  cr_assert_eq(images[2]->track_descriptor->process->pid, child);
  FOR_EACH_PACKET(packet, memory_tracker_snapshot) {
    if (packet->timestamp < images[1]->timestamp || packet->timestamp >= images[2]->timestamp)
      continue;
    const Perfetto__MemoryTrackerSnapshot *snapshot = packet->memory_tracker_snapshot;
    settled = !snapshot->n_process_memory_dumps;
    before_exec += !settled && snapshot->process_memory_dumps[0]->pid == child;
  }
  cr_assert_eq(before_exec, 2);
  cr_assert(settled);
}

static void check_graph(GHashTable *ids, const Perfetto__ProcessSnapshot *graph) {
  uint64_t first_id = graph->allocator_dumps[0]->id;
  for (size_t i = 0; i < graph->n_allocator_dumps; i++) {
    uint64_t id = graph->allocator_dumps[i]->id;
    cr_assert(id && g_hash_table_add(ids, g_strdup_printf("node %lu", id)));
  }
  for (size_t i = 0; i < graph->n_memory_edges; i++) {
    const Perfetto__MemoryEdge *edge = graph->memory_edges[i];
    cr_assert(g_hash_table_add(ids, g_strdup_printf("source %lu", edge->source_id)));
    cr_assert_lt(edge->source_id - first_id, graph->n_allocator_dumps);
    cr_assert_lt(edge->target_id - first_id, graph->n_allocator_dumps);
  }
}

Test(perfetto, no_snapshot_node_or_edge_would_be_dropped) {
  export_program("graphs/layers");
  g_autoptr(GHashTable) ids = new_table();
  size_t snapshots = 0;
  FOR_EACH_PACKET(packet, memory_tracker_snapshot) {
    if (!packet->memory_tracker_snapshot->n_process_memory_dumps) continue;
    const Perfetto__ProcessSnapshot *graph =
        packet->memory_tracker_snapshot->process_memory_dumps[0];
    cr_assert(g_hash_table_add(ids, g_strdup_printf("%d at %lu", graph->pid, packet->timestamp)));
    check_graph(ids, graph);
    snapshots++;
  }
  cr_assert_eq(snapshots, 5 + 2 + 2);
}

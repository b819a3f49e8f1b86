/* Graphs: work that is recorded once, and then queued again and again by one call. */
#ifndef HOTKILN_GRAPH_H
#define HOTKILN_GRAPH_H

#include <hotkiln/stream.h>

typedef struct hk_graph hk_graph;

/* From now on, the launches, copies and fills that any thread puts on the stream are recorded in
 * place of being run. What would need their results fails with HK_ERROR_VALUE; after a refused
 * download, so does the capture's end. Any stream will do. Other libraries' work on it runs as
 * usual. */
HK_API hk_status hk_stream_begin_capture(hk_stream *stream);

/* The capture ends even if this fails. With a NULL `graph`, what was recorded is dropped. */
HK_API hk_status hk_stream_end_capture(hk_stream *stream, hk_graph **graph);

HK_API bool hk_stream_is_capturing(const hk_stream *stream);

/* A graph keeps the kernels and buffers that its work was given. */
HK_API hk_graph *hk_graph_retain(hk_graph *graph);
HK_API void hk_graph_release(hk_graph *graph);

/* Borrowed: valid as long as the graph. */
HK_API hk_device *hk_graph_device(const hk_graph *graph);

/* Its launches, copies and fills. */
HK_API size_t hk_graph_step_count(const hk_graph *graph);

/* Queues the steps in their order, on any stream of the graph's device. Scalars and uploaded data
 * are those of the capture; buffers are read as they are now. */
HK_API hk_status hk_graph_replay(hk_graph *graph, hk_stream *stream);

#endif

/* The whole public API. */
#ifndef HOTKILN_HOTKILN_H
#define HOTKILN_HOTKILN_H

#include <hotkiln/addresses.h>
#include <hotkiln/array.h>
#include <hotkiln/cache.h>
#include <hotkiln/conv.h>
#include <hotkiln/creation.h>
#include <hotkiln/cumulative.h>
#include <hotkiln/dataset.h>
#include <hotkiln/device.h>
#include <hotkiln/distributed.h>
#include <hotkiln/dtype.h>
#include <hotkiln/elementwise.h>
#include <hotkiln/fusion.h>
#include <hotkiln/graph.h>
#include <hotkiln/indexing.h>
#include <hotkiln/kmeans.h>
#include <hotkiln/knn.h>
#include <hotkiln/launch.h>
#include <hotkiln/linalg.h>
#include <hotkiln/logistic.h>
#include <hotkiln/manipulation.h>
#include <hotkiln/memory.h>
#include <hotkiln/module.h>
#include <hotkiln/operand.h>
#include <hotkiln/pointwise.h>
#include <hotkiln/program.h>
#include <hotkiln/promotion.h>
#include <hotkiln/random.h>
#include <hotkiln/reduce.h>
#include <hotkiln/reduction.h>
#include <hotkiln/sorting.h>
#include <hotkiln/status.h>
#include <hotkiln/stream.h>
#include <hotkiln/tensor_map.h>
#include <hotkiln/views.h>

#endif

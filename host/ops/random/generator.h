#ifndef HK_OPS_RANDOM_GENERATOR_H
#define HK_OPS_RANDOM_GENERATOR_H

#include <hotkiln/random.h>

/* The state for one call to draw from. No other call gets it. */
hk_status hk_generator_next(hk_generator *generator, const hk_stream *stream,
                            hk_random_state *call);

#endif

#ifndef HK_OPS_RANDOM_GENERATOR_H
#define HK_OPS_RANDOM_GENERATOR_H

#include <hotkiln/random.h>

/* The state for one call to draw from. No other call gets it. */
hk_random_state hk_generator_next(hk_generator *generator);

#endif

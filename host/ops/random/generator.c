#include "ops/random/generator.h"

#include <errno.h>
#include <hotkiln/graph.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

struct hk_generator {
    hk_refcount references;
    pthread_mutex_t lock;
    hk_random_state state;
};

hk_status hk_generator_create(uint64_t seed, hk_generator **generator) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(generator);
    *generator = malloc(sizeof **generator);
    HK_REQUIRE_MEMORY(*generator);
    **generator = (hk_generator){.lock = PTHREAD_MUTEX_INITIALIZER, .state = {.seed = seed}};
    hk_refcount_init(&(*generator)->references);
done:
    return status;
}

hk_status hk_generator_from_entropy(hk_generator **generator) {
    uint64_t seed = 0;
    if (getentropy(&seed, sizeof seed) == 0) return hk_generator_create(seed, generator);
    if (generator) *generator = NULL;
    return hk_fail(HK_ERROR_FILE, "the system gives no entropy (%s): pass a seed", strerror(errno));
}

hk_generator *hk_generator_retain(hk_generator *generator) {
    if (generator) hk_refcount_retain(&generator->references);
    return generator;
}

void hk_generator_release(hk_generator *generator) {
    if (!generator || !hk_refcount_release(&generator->references)) return;
    pthread_mutex_destroy(&generator->lock);
    free(generator);
}

static hk_random_state advance(hk_generator *generator, uint64_t calls) {
    pthread_mutex_lock(&generator->lock);
    hk_random_state before = generator->state;
    generator->state.calls += calls;
    pthread_mutex_unlock(&generator->lock);
    return before;
}

hk_status hk_generator_next(hk_generator *generator, const hk_stream *stream,
                            hk_random_state *call) {
    if (hk_stream_is_capturing(stream))
        return hk_fail(HK_ERROR_VALUE, "a graph would draw the same numbers at each replay: draw "
                                       "into one of its arrays before the replay instead");
    *call = advance(generator, 1);
    return HK_OK;
}

hk_status hk_generator_get_state(hk_generator *generator, hk_random_state *state) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(generator);
    HK_REQUIRE_ARG(state);
    *state = advance(generator, 0);
done:
    return status;
}

hk_status hk_generator_set_state(hk_generator *generator, hk_random_state state) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(generator);
    pthread_mutex_lock(&generator->lock);
    generator->state = state;
    pthread_mutex_unlock(&generator->lock);
done:
    return status;
}

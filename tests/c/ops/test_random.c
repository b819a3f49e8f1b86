/* The generator's C API. The Python tests check the distributions. */
#include "core/fixture.h"
#include "families.h"
#include "ops/random/kernels.h"

static hk_generator *generator;

/* Releases the array. */
static void take_values(hk_array *array, size_t size, void *values) {
    CHECK_OK(hk_array_to_host(stream, array, size, values));
    hk_array_release(array);
}

static hk_status draw(hk_distribution distribution, hk_operand first, hk_operand second,
                      hk_dtype dtype, int64_t count, hk_array **result) {
    return hk_random_draw(stream, generator, distribution, (hk_operand[]){first, second}, 2, dtype,
                          1, &count, NULL, result);
}

static void test_the_first_block_is_the_published_one(void) {
    const uint32_t answer[] = {0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8};
    uint32_t found[4];
    hk_array *drawn = NULL;
    hk_random_state state;
    CHECK_OK(hk_generator_set_state(generator, (hk_random_state){0}));
    CHECK_OK(draw(HK_RANDOM_INTEGERS_THROUGH, hk_operand_int(0), hk_operand_int(UINT32_MAX),
                  HK_UINT32, 4, &drawn));
    take_values(drawn, sizeof found, found);
    CHECK(memcmp(found, answer, sizeof answer) == 0);
    CHECK_OK(hk_generator_get_state(generator, &state));
    CHECK(state.seed == 0 && state.calls == 1);
}

static void test_choice_and_permute(void) {
    const double chances[] = {0, 0.25, 0, 0.75};
    int64_t chosen[2];
    double mixed[4];
    hk_array *p = NULL;
    hk_array *result = NULL;
    CHECK_OK(hk_array_from_host(stream, chances, HK_FLOAT64, 1, (int64_t[]){4}, NULL, &p));
    CHECK_OK(hk_random_choice(stream, generator, 4, p, 2, false, &result));
    take_values(result, sizeof chosen, chosen);
    CHECK(chosen[0] + chosen[1] == 4 && chosen[0] * chosen[1] == 3);
    CHECK_FAILS(hk_random_choice(stream, generator, 4, p, 3, false, &result), HK_ERROR_VALUE,
                "fewer non-zero");
    CHECK(!result);
    CHECK_OK(hk_random_choice(stream, generator, INT64_MAX, NULL, 2, false, &result));
    take_values(result, sizeof chosen, chosen);
    CHECK(chosen[0] != chosen[1]);
    CHECK(hk_random_permute(stream, generator, p, NULL, false, p, &result) == HK_OK && result == p);
    take_values(result, sizeof mixed, mixed);
    CHECK(mixed[0] + mixed[1] + mixed[2] + mixed[3] == 1);
    hk_array_release(p);
}

static void test_errors(void) {
    const hk_operand one = hk_operand_int(1);
    hk_array *result = NULL;
    CHECK_FAILS(draw(99, one, one, HK_VOID, 1, &result), HK_ERROR_VALUE, "hk_distribution");
    CHECK_FAILS(draw(HK_RANDOM_GEOMETRIC, one, one, HK_VOID, 1, &result), HK_ERROR_VALUE, "not 2");
    CHECK_FAILS(draw(HK_RANDOM_NORMAL, hk_operand_array(NULL), one, HK_VOID, 1, &result),
                HK_ERROR_VALUE, "loc");
    CHECK_FAILS(draw(HK_RANDOM_NORMAL, one, one, HK_VOID, 1, NULL), HK_ERROR_VALUE, "result");
    CHECK_FAILS(hk_random_choice(stream, NULL, 1, NULL, 1, true, &result), HK_ERROR_VALUE,
                "generator");
    CHECK_FAILS(hk_generator_get_state(generator, NULL), HK_ERROR_VALUE, "state");
    CHECK(!result);
}

static void test_families_compile(void) {
    check_family_compiles(&hk_random_draw_family, (hk_variant){{HK_RANDOM_LOGNORMAL, HK_BFLOAT16}});
    check_family_compiles_for(&hk_random_draw_family,
                              (hk_variant){{HK_RANDOM_BINOMIAL, HK_INT64, 2, true}}, 75);
    check_family_compiles(&hk_random_weigh_family, (hk_variant){0});
    check_family_compiles(&hk_random_check_totals_family, (hk_variant){0});
    check_family_compiles(&hk_random_pick_family, (hk_variant){0});
}

int main(void) {
    set_up(NULL);
    CHECK_OK(hk_generator_from_entropy(&generator));
    hk_generator_release(hk_generator_retain(generator));
    RUN(test_the_first_block_is_the_published_one);
    RUN(test_choice_and_permute);
    RUN(test_errors);
    RUN(test_families_compile);
    hk_generator_release(generator);
    CHECK(memory_stats().pool_used == 0);
    hk_stream_release(stream);
    return 0;
}

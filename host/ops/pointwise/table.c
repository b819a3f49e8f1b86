/* Every pointwise operator. Python's functions are made from these rows. */
#include "ops/pointwise/table.h"

#include <string.h>

#include "base/text.h"

#define ROW(name_, types_, kinds_, expression_, ...)                                               \
    {                                                                                              \
        .info.name = (name_), .info.operand_count = sizeof(types_) - sizeof "->T",                 \
        .types = (types_), .kinds = (kinds_), .expression = (expression_),                         \
        .info.summary = __VA_ARGS__                                                                \
    }

static const hk_operator table[] = {
    /* Arithmetic */
    ROW("add", "TT->T", "bifc", "a + b", "x1 + x2.", .for_integer = "wrapping(a) + wrapping(b)"),
    ROW("subtract", "TT->T", "ifc", "a - b", "x1 - x2.", .for_integer = "wrapping(a) - wrapping(b)",
        .flags = HK_REFUSES_BOOL),
    ROW("multiply", "TT->T", "bifc", "a * b", "x1 * x2.",
        .for_integer = "wrapping(a) * wrapping(b)"),
    ROW("divide", "TT->T", "fc", "a / b", "x1 / x2, as floats.", .flags = HK_INTEGERS_AS_DOUBLE,
        .info.aliases = "true_divide"),
    ROW("floor_divide", "TT->T", "if", "floor_divide(a, b)", "x1 // x2. An integer over 0 is 0.",
        .flags = HK_IS_LONG),
    ROW("remainder", "TT->T", "if", "floor_remainder(a, b)", "x1 % x2, with the sign of x2.",
        .flags = HK_IS_LONG, .info.aliases = "mod"),
    ROW("fmod", "TT->T", "if", "fmod(a, b)", "The remainder of x1 / x2, with the sign of x1.",
        .for_integer = "truncated_remainder(a, b)", .flags = HK_IS_LONG),
    ROW("pow", "TT->T", "ifc", "pow(a, b)", "x1 ** x2.", .for_integer = "power(a, b)",
        .flags = HK_TAKES_EXPONENT | HK_IS_LONG, .info.aliases = "power"),
    ROW("negative", "T->T", "ifc", "-a", "-x.", .for_integer = "0 - wrapping(a)",
        .flags = HK_REFUSES_BOOL),
    ROW("positive", "T->T", "ifc", "a", "+x, which is a copy.", .flags = HK_REFUSES_BOOL),
    ROW("abs", "T->r", "bifc", "fabs(a)", "The absolute value.", .for_integer = "absolute(a)",
        .for_complex = "magnitude(a)", .info.aliases = "absolute"),
    ROW("fabs", "T->T", "f", "fabs(a)", "The absolute value, as a float."),
    ROW("sign", "T->T", "ifc", "a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a",
        "-1, 0 or 1; x / abs(x) if x is complex.", .for_complex = "direction(a)",
        .flags = HK_REFUSES_BOOL),
    ROW("square", "T->T", "ifc", "a * a", "x * x.", .for_integer = "wrapping(a) * wrapping(a)"),
    ROW("reciprocal", "T->T", "ifc", "1 / a", "1 / x, in the dtype of x.",
        .for_integer = "a == 1 || (T(-1) < 0 && a == T(-1)) ? a : 0"),
    ROW("gcd", "TT->T", "i", "gcd(a, b)", "The greatest common divisor.",
        .flags = HK_REFUSES_BOOL | HK_IS_LONG),
    ROW("lcm", "TT->T", "i", "lcm(a, b)", "The least common multiple.",
        .flags = HK_REFUSES_BOOL | HK_IS_LONG),
    ROW("lerp", "TTT->T", "fc", "a + c * (b - a)", "x1 + x3 * (x2 - x1).",
        .flags = HK_INTEGERS_AS_DOUBLE),
    ROW("addcmul", "TTTT->T", "ifc", "a + d * b * c", "x1 + x4 * x2 * x3.",
        .for_integer = "wrapping(a) + wrapping(d) * wrapping(b) * wrapping(c)"),
    ROW("addcdiv", "TTTT->T", "fc", "a + d * b / c", "x1 + x4 * x2 / x3.",
        .flags = HK_INTEGERS_AS_DOUBLE),

    /* Roots, exponentials and logarithms */
    ROW("sqrt", "T->T", "fc", "sqrt(a)", "The square root."),
    ROW("rsqrt", "T->T", "fc", "1 / sqrt(a)", "1 / sqrt(x)."),
    ROW("cbrt", "T->T", "f", "cbrt(a)", "The cube root."),
    ROW("hypot", "TT->T", "f", "magnitude(complex<T>{a, b})",
        "sqrt(x1**2 + x2**2), with no overflow on the way."),
    ROW("exp", "T->T", "fc", "exp(a)", "e ** x."),
    ROW("exp2", "T->T", "fc", "exp2(a)", "2 ** x.", .for_complex = "exp(a * M_LN2)"),
    ROW("expm1", "T->T", "fc", "expm1(a)", "exp(x) - 1, accurate near 0."),
    ROW("log", "T->T", "fc", "log(a)", "The natural logarithm."),
    ROW("log2", "T->T", "fc", "log2(a)", "The logarithm to base 2.",
        .for_complex = "log(a) * M_LOG2E"),
    ROW("log10", "T->T", "fc", "log10(a)", "The logarithm to base 10.",
        .for_complex = "log(a) * M_LOG10E"),
    ROW("log1p", "T->T", "fc", "log1p(a)", "log(1 + x), accurate near 0."),
    ROW("logaddexp", "TT->T", "f",
        "a == b ? a + T(M_LN2) : maximum(a, b) + log1p(exp(-fabs(a - b)))",
        "log(exp(x1) + exp(x2)), with no overflow on the way.", .flags = HK_IS_LONG),
    ROW("sigmoid", "T->T", "f", "(a < 0 ? exp(-fabs(a)) : 1) / (1 + exp(-fabs(a)))",
        "1 / (1 + exp(-x))."),
    ROW("erf", "T->T", "f", "erf(a)", "The error function."),
    ROW("erfc", "T->T", "f", "erfc(a)", "1 - erf(x), accurate for large x.", .flags = HK_IS_LONG),
    ROW("lgamma", "T->T", "f", "lgamma(a)", "The logarithm of the gamma function's absolute value.",
        .flags = HK_IS_LONG),

    /* Trigonometry */
    ROW("sin", "T->T", "fc", "sin(a)", "The sine.", .flags = HK_IS_LONG),
    ROW("cos", "T->T", "fc", "cos(a)", "The cosine.", .flags = HK_IS_LONG),
    ROW("tan", "T->T", "fc", "tan(a)", "The tangent.", .flags = HK_IS_LONG),
    ROW("asin", "T->T", "fc", "asin(a)", "The inverse sine.", .info.aliases = "arcsin"),
    ROW("acos", "T->T", "fc", "acos(a)", "The inverse cosine.", .info.aliases = "arccos"),
    ROW("atan", "T->T", "fc", "atan(a)", "The inverse tangent.", .info.aliases = "arctan"),
    ROW("atan2", "TT->T", "f", "atan2(a, b)", "The angle of the point (x2, x1).",
        .flags = HK_IS_LONG, .info.aliases = "arctan2"),
    ROW("sinh", "T->T", "fc", "sinh(a)", "The hyperbolic sine."),
    ROW("cosh", "T->T", "fc", "cosh(a)", "The hyperbolic cosine."),
    ROW("tanh", "T->T", "fc", "tanh(a)", "The hyperbolic tangent."),
    ROW("asinh", "T->T", "fc", "asinh(a)", "The inverse hyperbolic sine.", .flags = HK_IS_LONG,
        .info.aliases = "arcsinh"),
    ROW("acosh", "T->T", "fc", "acosh(a)", "The inverse hyperbolic cosine.", .flags = HK_IS_LONG,
        .info.aliases = "arccosh"),
    ROW("atanh", "T->T", "fc", "atanh(a)", "The inverse hyperbolic tangent.", .flags = HK_IS_LONG,
        .info.aliases = "arctanh"),
    ROW("deg2rad", "T->T", "f", "a * T(M_PI / 180)", "Degrees as radians.",
        .info.aliases = "radians"),
    ROW("rad2deg", "T->T", "f", "a * T(180 / M_PI)", "Radians as degrees.",
        .info.aliases = "degrees"),

    /* Rounding, and the parts of numbers */
    ROW("floor", "T->T", "bif", "floor(a)", "Rounds down.", .for_integer = "a"),
    ROW("ceil", "T->T", "bif", "ceil(a)", "Rounds up.", .for_integer = "a"),
    ROW("trunc", "T->T", "bif", "trunc(a)", "Rounds towards 0.", .for_integer = "a"),
    ROW("rint", "T->T", "fc", "rint(a)", "Rounds halves to even, as a float.",
        .for_complex = "T{rint(a.real), rint(a.imag)}"),
    ROW("round", "Td->T", "bifc", "round_to<Stored>(a, b)",
        "Rounds x1 to x2 decimals, and halves to even."),
    ROW("frac", "T->T", "f", "copysign(isinf(a) ? 0 : a - trunc(a), a)", "x - trunc(x)."),
    ROW("copysign", "TT->T", "f", "has_sign_bit(x1) ? -fabs(a) : fabs(a)",
        "x1 with the sign of x2."),
    ROW("signbit", "T->b", "f", "has_sign_bit(x0)", "Whether the sign bit is set."),
    ROW("nextafter", "TT->T", "f", "next_after<Stored>(a, b)",
        "The next float after x1, towards x2."),
    ROW("heaviside", "TT->T", "f", "a > 0 ? 1 : a < 0 ? 0 : a == 0 ? b : a",
        "0 where x1 < 0, x2 where x1 is 0, and 1 where x1 > 0."),
    ROW("real", "T->r", "bifc", "a", "The real part.", .for_complex = "a.real"),
    ROW("imag", "T->r", "bifc", "0", "The imaginary part.", .for_complex = "a.imag"),
    ROW("conj", "T->T", "ifc", "a", "The complex conjugate.", .for_complex = "conj(a)",
        .info.aliases = "conjugate"),
    ROW("angle", "T->r", "fc", "atan2(T(0), a)", "The argument of a complex number, in radians.",
        .for_complex = "atan2(a.imag, a.real)", .flags = HK_IS_LONG),

    /* Comparisons and tests */
    ROW("equal", "TT->b", "bifc", "a == b", "x1 == x2.", .flags = HK_COMPARES_EXACTLY),
    ROW("not_equal", "TT->b", "bifc", "a != b", "x1 != x2.", .flags = HK_COMPARES_EXACTLY),
    ROW("less", "TT->b", "bifc", "a < b", "x1 < x2.", .flags = HK_COMPARES_EXACTLY),
    ROW("less_equal", "TT->b", "bifc", "a <= b", "x1 <= x2.", .flags = HK_COMPARES_EXACTLY),
    ROW("greater", "TT->b", "bifc", "a > b", "x1 > x2.", .flags = HK_COMPARES_EXACTLY),
    ROW("greater_equal", "TT->b", "bifc", "a >= b", "x1 >= x2.", .flags = HK_COMPARES_EXACTLY),
    ROW("isnan", "T->b", "bifc", "a != a", "Whether x is NaN."),
    ROW("isinf", "T->b", "bifc", "isinf(a)", "Whether x is infinite.", .for_integer = "false",
        .for_complex = "isinf(a.real) || isinf(a.imag)"),
    ROW("isposinf", "T->b", "bif", "a == INFINITY", "Whether x is plus infinity."),
    ROW("isneginf", "T->b", "bif", "a == -INFINITY", "Whether x is minus infinity."),
    ROW("isfinite", "T->b", "bifc", "is_finite(a)", "Whether x is neither infinite nor NaN.",
        .for_integer = "true"),
    ROW("isclose", "TTddb->b", "fc", "is_close(a, b, c, d) || (e && a != a && b != b)",
        "Whether abs(x1 - x2) <= x4 + x3 * abs(x2). If x5, NaN is close to NaN.",
        .flags = HK_INTEGERS_AS_DOUBLE),

    /* Choosing */
    ROW("where", "bTT->T", "bifc", "a ? b : c", "x2 where x1 is true, else x3."),
    ROW("maximum", "TT->T", "bifc", "maximum(a, b)", "The larger, or NaN if either is."),
    ROW("minimum", "TT->T", "bifc", "minimum(a, b)", "The smaller, or NaN if either is."),
    ROW("fmax", "TT->T", "bifc", "a >= b || b != b ? a : b", "The larger, passing over NaN."),
    ROW("fmin", "TT->T", "bifc", "a <= b || b != b ? a : b", "The smaller, passing over NaN."),
    ROW("clip", "TTT->T", "bifc", "minimum(maximum(a, b), c)", "x1, kept between x2 and x3.",
        .flags = HK_TAKES_BOUNDS),
    ROW("nan_to_num", "Tddd->T", "bifc", "make_finite<Stored>(a, b, c, d)",
        "x1, with x2 for NaN, x3 for infinity and x4 for minus infinity.", .for_integer = "a"),

    /* Logic and bits */
    ROW("logical_and", "bb->b", "b", "a && b", "Whether both are true."),
    ROW("logical_or", "bb->b", "b", "a || b", "Whether either is true."),
    ROW("logical_xor", "bb->b", "b", "a != b", "Whether just one is true."),
    ROW("logical_not", "b->b", "b", "!a", "Whether x is false."),
    ROW("bitwise_and", "TT->T", "bi", "a & b", "x1 & x2."),
    ROW("bitwise_or", "TT->T", "bi", "a | b", "x1 | x2."),
    ROW("bitwise_xor", "TT->T", "bi", "a ^ b", "x1 ^ x2."),
    ROW("bitwise_invert", "T->T", "bi", "~a", "~x.", .for_bool = "!a",
        .info.aliases = "invert bitwise_not"),
    ROW("bitwise_left_shift", "TT->T", "i", "shift_left(a, b)",
        "x1 << x2. A shift past the width gives 0.", .info.aliases = "left_shift"),
    ROW("bitwise_right_shift", "TT->T", "i", "shift_right(a, b)",
        "x1 >> x2. A shift past the width gives 0 or -1.", .info.aliases = "right_shift"),
};

const hk_operator *hk_operator_at(size_t index) {
    return index < HK_COUNT(table) ? &table[index] : NULL;
}

const hk_operator *hk_operator_named(const char *name) {
    for (size_t i = 0; name && i < HK_COUNT(table); i++)
        if (strcmp(table[i].info.name, name) == 0) return &table[i];
    for (size_t i = 0; name && i < HK_COUNT(table); i++)
        if (table[i].info.aliases && hk_word_index(table[i].info.aliases, name) >= 0)
            return &table[i];
    return NULL;
}

const hk_operator_info *hk_operator_get_info(const hk_operator *op) {
    return op ? &op->info : NULL;
}

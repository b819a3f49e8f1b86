// Reads the terms of a reduction or scan: a function of one element from each of several inputs.
//
// A Form, which host/ops/reduce/kernels.c writes, has what a kernel is specialised on:
//   Value, Output  the dtype that terms are rounded to, and that of the results
//   Chunk<Width>   the inputs' types, and which of them are contiguous within a chunk
//   width          the elements in a chunk
//   is_across      whether a chunk has one element of several lines, or several of one
//   rounds         the chunks that a thread of a scan or softmax holds
#pragma once

#include "array/convert.cuh"
#include "lib/rows.cuh"
#include "lib/walk.cuh"

namespace hk {

// What arithmetic on a T is done in.
template <class T> struct Widened { using type = T; };
template <> struct Widened<f16> { using type = float; };
template <> struct Widened<bf16> { using type = float; };
template <class T> using wide = typename Widened<T>::type;

// Whole words, or the compiler would split an access to narrow elements.
template <class T, int Width> struct Packet {
    static constexpr int bytes = Width * sizeof(T);
    using Word = type_of < bytes<4 ? 7 : 8>;
    using type = Vector<Word, (bytes + sizeof(Word) - 1) / sizeof(Word)>;
};

template <class T, int Width>
__device__ void store_chunk(void *base, i64 index, const T (&values)[Width]) {
    if constexpr (Width == 1) {
        static_cast<T *>(base)[index] = values[0];
    } else {
        typename Packet<T, Width>::type packet;
        memcpy(&packet, values, sizeof values);
        at<decltype(packet)>(base, index * sizeof(T)) = packet;
    }
}

// An input whose bit in `Packed` is clear has the same element all through a chunk.
template <int Width, u32 Packed, class... Types> struct Chunk {
    __device__ void load(const void *const *, const i64 *) {}

    template <class Term, class... Elements>
    __device__ auto apply(const Term &term, int, i64 position, Elements... elements) const {
        return term(position, elements...);
    }
};

template <int Width, u32 Packed, class T, class... Rest> struct Chunk<Width, Packed, T, Rest...> {
    static constexpr bool is_packed = Width > 1 && Packed % 2;
    T own[is_packed ? Width : 1];
    Chunk<Width, Packed / 2, Rest...> rest;

    __device__ void load(const void *const *inputs, const i64 *offsets) {
        if constexpr (is_packed) {
            const auto packet = at<typename Packet<T, Width>::type>(*inputs, *offsets);
            memcpy(own, &packet, sizeof own);
        } else {
            own[0] = at<T>(*inputs, *offsets);
        }
        rest.load(inputs + 1, offsets + 1);
    }

    template <class Term, class... Elements>
    __device__ auto apply(const Term &term, int i, i64 position, Elements... elements) const {
        return rest.apply(term, i, position, elements..., own[is_packed ? i : 0]);
    }
};

// Each input's offset in bytes, then the output's in elements, then the position that terms and
// rules are told.
template <class Form> using Place = Offsets<Form::input_count + 2>;
template <class Form> using LineWalk = Walk<u64, Form::line_rank, Form::input_count + 2>;
template <class Form> using AlongWalk = Walk<u64, Form::along_rank, Form::input_count + 2>;

template <class Form, class Term> struct Source {
    static constexpr int output = Form::input_count, position = output + 1;

    const Term &term;
    const Place<Form> &start;
    const LineWalk<Form> &lines;
    const AlongWalk<Form> &along;
    const void *inputs[Form::input_count + 1];

    __device__ static Place<Form> sum(Place<Form> a, const Place<Form> &b) {
#pragma unroll
        for (int i = 0; i <= position; i++) a.of[i] += b[i];
        return a;
    }

    __device__ Place<Form> line_start(u64 line) const { return sum(lines.offsets(line), start); }

    __device__ Place<Form> step(const Place<Form> &line, u64 steps) const {
        return sum(along.offsets(steps), line);
    }

    // From one element of a chunk to the next.
    __device__ i64 stride_of(int operand) const {
        return Form::is_across ? lines.axes[0].strides[operand] : along.axes[0].strides[operand];
    }

    template <int Width> struct Loaded {
        typename Form::template Chunk<Width> chunk;
        i64 position;
    };

    template <int Width> __device__ Loaded<Width> load(const Place<Form> &place) const {
        Loaded<Width> loaded;
        loaded.chunk.load(inputs, place.of);
        loaded.position = place[position];
        return loaded;
    }

    template <int Width> __device__ i64 position_of(const Loaded<Width> &loaded, int i) const {
        return loaded.position + i * stride_of(position);
    }

    template <int Width> __device__ auto term_of(const Loaded<Width> &loaded, int i) const {
        using Value = typename Form::Value;
        const auto value = loaded.chunk.apply(term, i, position_of(loaded, i));
        if constexpr (is_same<Value, void>) // the term is already what the rule takes
            return value;
        else
            return convert<wide<Value>>(convert<Value>(value));
    }
};

} // namespace hk

// The parameters that all these kernels end with, and the Source that they make of them.
#define HK_SOURCE_PARAMETERS                                                                       \
    hk::Place<hk::Form> hk_start, hk::LineWalk<hk::Form> hk_lines,                                 \
        hk::AlongWalk<hk::Form> hk_along, hk_terms::Scalars hk_scalars HK_INPUT_PARAMETERS

#define HK_DECLARE_SOURCE                                                                          \
    const auto hk_term = [&](hk::i64 hk_i, auto... hk_elements) {                                  \
        return hk_terms::term(hk_scalars, hk_i, hk_elements... HK_WHOLE_INPUTS);                   \
    };                                                                                             \
    const hk::Source<hk::Form, decltype(hk_term)> hk_source = {                                    \
        hk_term, hk_start, hk_lines, hk_along, {HK_INPUTS}}

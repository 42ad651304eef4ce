#pragma once

// Graphs with open sizes in the text form, for the runtime's tests, the fuzzer's seeds and the frozen files.

#include <string_view>

namespace omlite::test {

/// Has tile programs and AI CPU tasks with open sizes, a guard on the inputs, and a size from data with a
/// guard of its own. `count` is at most n, and so is m.
inline constexpr std::string_view kRangedGraph = R"(
    size n 1 40
    size m 0 24
    size kept 0 30 from_data
    require m at_most n
    require kept at_most n
    x: f32[n,8]
    other: f32[m,8]
    count: i64[]
    Size(count, variable=kept)
    y = Softmax(MatMul(x, f32[8,20]{...}))
    sum = Add(Slice(x, starts=[0,0], sizes=[m,8], steps=[1,1]), other)
    return y: y, joined: Concat(sum, x), head: Relu(Slice(y, starts=[0,0], sizes=[kept,20], steps=[1,1])),
           places: Iota(count=kept), sizes: SizeValues(sizes=[n,"m+kept"]))";

/// Draws at the top, and in each of the `trips` trips of a loop, which gives its last two draws.
inline constexpr std::string_view kDrawingGraph = R"(
    size n 1 300
    x: f32[n]
    trips: i64[]
    go, done, last, before = While(Less(i64[]{0}, trips), i64[]{0}, x, x, trips, body={
      go: bool[]
      done: i64[]
      last: f32[n]
      before: f32[n]
      trips: i64[]
      next = Add(done, i64[]{1})
      return Less(next, trips), next, Random(shape=[n], stream=1), last
    })
    return after: Random(shape=[n], stream=2), normal: Add(x, Random(kind=normal, shape=[n], stream=3)),
           wide: Random(dtype=f64, shape=[n], stream=4), last: last, before: before)";

/// For the state total:previous, whose length is the input's.
inline constexpr std::string_view kRangedStateGraph = R"(
    size n 1 50
    x: f32[n]
    previous: f32[n]
    total = Add(x, previous)
    return y: Neg(total), total: total)";

/// For the state present:past, which has room for 12 positions. A `row` other than 0 or 1 fails the run late.
inline constexpr std::string_view kGrowingGraph = R"(
    size n 1 5
    size before 0 11
    x: f32[2,n,3]
    row: i64[1]
    past: f32[2,before,3]
    present = Concat(past, Relu(x), axis=1)
    scores = MatMul(x, Transpose(present, perm=[0,2,1]))
    return scores: Add(scores, Gather(Reshape(Reduce(present, axes=[1,2]), shape=[2]), row)), present: present)";

}  // namespace omlite::test

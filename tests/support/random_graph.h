#pragma once

#include <cstdint>

#include "omlite/graph/graph.h"

namespace omlite::test {

struct RandomCase {
  Graph graph;
  ops::Tensors inputs;  ///< On these, every value is finite and of moderate size.
};

/// A small f32 graph of odd sizes, with shared values, intermediates that are outputs, views, concats,
/// control flow, and what each rewrite looks for, intact or slightly wrong. One build always makes the same
/// of a seed.
RandomCase MakeRandomCase(uint64_t seed);

/// The same with open sizes, some of which may be 0. An input of type i64[] is a size from data. Values are
/// moderate on noise at the greatest sizes, and mostly so at others.
Graph MakeRangedGraph(uint64_t seed);

}  // namespace omlite::test

#pragma once

// What a model may ask of the importer. Each is far above what real models need.

#include <cstdint>

namespace omlite::importer {

inline constexpr int64_t kNewestOpset = 27;
/// Nodes translated, counting each call of a function and each unrolled trip of a loop.
inline constexpr int64_t kMaxSourceNodes = 1'000'000;
/// Nodes that they are decomposed into.
inline constexpr int64_t kMaxGraphNodes = 4'000'000;
/// Subgraphs and function calls inside one another.
inline constexpr int kMaxNesting = 24;
/// One constant that the importer has to compute.
inline constexpr int64_t kMaxComputedBytes = int64_t{1} << 30;
inline constexpr int64_t kMaxSequenceLength = 4096;

}  // namespace omlite::importer

#pragma once

// What a model may ask of omlite. Each is far above what real models need, and docs/robustness.md lists them.

#include <cstddef>
#include <cstdint>

#include "omlite/base/sizes.h"  // kMaxRank and kMaxBytes, on which its arithmetic rests

namespace omlite {

// In an ONNX model.

/// Nodes, counting each call of a function and each unrolled trip of a loop.
inline constexpr int64_t kMaxSourceNodes = 1'000'000;
/// The operators that they are decomposed into.
inline constexpr int64_t kMaxGraphNodes = 4'000'000;
/// Subgraphs and function calls inside one another.
inline constexpr int kMaxSourceNesting = 24;
inline constexpr int64_t kMaxSequenceLength = 4096;

// In what a conversion computes from constants.

/// One constant that the importer has to compute.
inline constexpr int64_t kMaxComputedBytes = int64_t{1} << 30;
/// The multiply-adds, or the taps of pooling, that go into one constant.
inline constexpr int64_t kMaxComputedSteps = int64_t{1} << 33;
/// All constants together, beyond a multiple of the model's own size.
inline constexpr int64_t kMaxAddedBytes = int64_t{2} << 30;
/// That multiple in the importer, which keeps each step from 4-bit weights to floats.
inline constexpr int64_t kMaxImportGrowth = 32;
/// That multiple in the passes, which free what they replace.
inline constexpr int64_t kMaxFoldingGrowth = 4;

// In an offline model.

/// A session's arena, with its state.
inline constexpr int64_t kMaxArenaBytes = int64_t{64} << 30;
inline constexpr size_t kMaxGears = 100;
/// Variables along which states grow.
inline constexpr size_t kMaxGrowingLengths = 1024;
/// Branches and loops inside one another.
inline constexpr size_t kMaxTaskNesting = 64;
/// Of one task.
inline constexpr int64_t kMaxBlocks = int64_t{1} << 24;
/// Of a source tile that repeats elements, and so has more than its buffer holds.
inline constexpr int64_t kMaxRepeatedElements = int64_t{1} << 30;

}  // namespace omlite

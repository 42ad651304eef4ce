#pragma once

// The CPU core that kernels are planned for on a profile that works in place. One file serves every CPU, so
// these are the figures of a modest one. Where they are wrong they cost time, never accuracy.

#include <algorithm>
#include <cstdint>

namespace omlite::ops::cpu {

inline constexpr int64_t kMacsPerCycle = 16;
/// A product's sums stay in registers for this many rows, and for a pass of this depth.
inline constexpr int64_t kRegisterRows = 6;
inline constexpr int64_t kPassDepth = 384;
/// Narrower tiles use only some of the widest registers.
inline constexpr int64_t kRegisterCols = 64;
/// With no more rows than this, a right operand is used too seldom to pay for putting it in panels.
inline constexpr int64_t kUnpackedRows = 4;
/// Likewise for small weights, which each row widens for itself.
inline constexpr int64_t kWidenedRows = 2;
/// The rows of a tile whose left factor is rounded to bytes.
inline constexpr int64_t kRoundedRows = 32;
inline constexpr int64_t kStreamedCols = 1024;

/// The L2 cache, and the shares of it that a kernel may count on.
inline constexpr int64_t kCacheBytes = 512 << 10;
inline constexpr int64_t kScratchBytes = kCacheBytes * 25 / 32;  ///< For all of a kernel's temporaries.
inline constexpr int64_t kKeptBytes = kCacheBytes * 9 / 16;      ///< While weights stream through it.
inline constexpr int64_t kRowsBytes = kCacheBytes * 5 / 16;      ///< For the rows between fused layers.
inline constexpr int64_t kPackedBytes = kCacheBytes / 4;         ///< For a right operand packed at run time.
inline constexpr int64_t kNearBytes = 32 << 10;                  ///< The L1 cache.

inline constexpr double kMemoryBytesPerCycle = 5;
inline constexpr double kCacheBytesPerCycle = 60;
/// To read a byte from beyond the L2 cache, and to send one there and fetch it back.
inline constexpr double kCyclesPerFarByte = 0.04;
inline constexpr double kCyclesPerSpilledByte = 0.1;

/// To start an instruction, a product with its addresses, and a strip of a product's columns.
inline constexpr double kInstructionCycles = 250;
inline constexpr double kTileCycles = 400;
inline constexpr double kStripCycles = 40;
/// For each point of Winograd's transforms.
inline constexpr double kTransformCycles = 0.45;
inline constexpr double kWeightTransformCycles = 0.2;

/// A block should outweigh the cost of moving its data to another core.
inline constexpr int64_t kBlockCycles = 30'000;
/// From here on, work is worth sharing among threads.
inline constexpr int64_t kSharedCycles = 2 * kBlockCycles;

/// The cycles of work whose weights come from memory meanwhile.
inline double Overlapped(double computing, double weight_bytes) {
  const double fetching = weight_bytes / kMemoryBytesPerCycle;
  return std::max(computing, fetching) + (0.2 * std::min(computing, fetching));
}

}  // namespace omlite::ops::cpu

#pragma once

// Work on the Cube. On a profile that works in place it is one instruction; on others the operands pass
// through L1 and L0 in double-buffered steps of the depth.

#include <limits>
#include <optional>

#include "omlite/backend/isa/block_format.h"
#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/builder/right_operand.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/builder/window_view.h"

namespace omlite::ops {

/// What an instruction does to its sums before it stores them.
struct Finishing {
  Tile bias;    ///< One row.
  Tile addend;  ///< Only in place.
  /// A profile that stages can only clamp as ReLU does.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  /// Only where SumsReachVector: the last step, which computes `out` from `sums`. Both are in UB, and stand
  /// for those rows of the result.
  std::function<void(const Tile& out, const Tile& sums, const Range& rows)> rest;

  int64_t zero_point = 0;  ///< Subtracted from an 8-bit a. Only in place.
  /// If it has bits, b is in these blocks, as InBlocks gives it. Only where HasBlockInstructions.
  isa::BlockFormat blocks;
  bool rounds_to_bytes = false;

  bool clamps() const { return low != Finishing().low || high != Finishing().high; }
};

/// dst = a x b, finished. With `windows`, a is an image, and the left matrix is its windows. The rows of dst
/// and a are contiguous; b may have any strides, and is fastest in panels. dst is at most ChooseCubeTile's
/// size.
void Multiply(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Finishing& finishing,
              const std::optional<WindowView>& windows = std::nullopt);

/// `b` in panels of f32, as a temporary if it is not so already. For profiles that work in place, where
/// several products can then share it.
Tile Packed(KernelBuilder& k, const Tile& b);

/// Columns of a matrix in blocks, as a temporary in panels of f32.
Tile Unpacked(KernelBuilder& k, const Tile& b, const isa::BlockFormat& format);

/// Whether a staged product's sums can go from L0C to UB without passing through global memory.
bool SumsReachVector(const Profile& profile);
/// Where they cannot: lets the Vector stage read what Multiply has stored.
void AwaitProduct(KernelBuilder& k);

/// `count` products of [rows, depth] by [depth, cols].
struct ProductSize {
  Dim count = 1;
  Dim rows = 1;
  Dim depth = 1;
  Dim cols = 1;
  /// How often windows read each element of their image.
  int64_t overlap = 1;
  /// Whether b must be put in panels at run time.
  bool packs = false;
  /// For windows: the output's width. A tile is then whole lines, or a part of one.
  Dim line = 1;
  /// Whether, in place, a must be widened at run time.
  bool widens = false;

  /// A rough cost on one CPU core.
  Dim cycles() const;
};

/// The greatest size of dst for each Multiply. Columns are whole panels, or all of them.
TileSize ChooseCubeTile(const KernelBuilder& k, const ProductSize& open);
/// The columns of each tile, at most `most`, given how many tiles the rows make in all. Fewer where the
/// actual rows are so few that a thread would have none.
Dim ColumnPart(const ProductSize& size, int64_t most, const Dim& row_tiles);

}  // namespace omlite::ops

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "omlite/base/layout.h"
#include "omlite/ops/builder/scalar.h"

namespace omlite::ops {

using Scalars = std::vector<Scalar>;

/// A local allocation, in addresses that serve only to tell which allocations overlap.
struct Region {
  isa::Space space = isa::Space::kNone;
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const Region&) const = default;
  bool Overlaps(const Region& other) const {
    return space == other.space && begin < other.end && other.begin < end;
  }
};

/// A matrix in some memory. The default one is an operand that is left out.
struct Tile {
  isa::Space space = isa::Space::kNone;
  DataType dtype = DataType::kUndefined;
  isa::TileLayout layout = isa::TileLayout::kStrided;
  size_t binding = 0;  ///< In global memory: which of the builder's.
  Region region;       ///< In a local buffer: the allocation that it is part of.
  Scalar offset;       ///< In bytes.
  Scalar rows;
  Scalar cols;
  Dim row_stride;
  Dim col_stride;

  /// One value, which instructions spread over their result.
  static Tile Value(float value);

  bool present() const { return space != isa::Space::kNone; }
  bool is_value() const { return space == isa::Space::kImmediate; }

  /// Whether its columns lie apart, and so are neither a run nor one value.
  bool has_strided_cols() const { return col_stride.high() > 1; }
  /// Parts of an absent tile are absent. Columns of a tile in panels start at a panel.
  Tile Rows(const Range& range, int64_t step = 1) const;
  Tile Cols(const Range& range) const;
  Tile Part(const Range& row_range, const Range& col_range) const { return Rows(row_range).Cols(col_range); }
  Tile Transposed() const;
  /// With a side of one repeated to the size of `other`.
  Tile SpreadLike(const Tile& other) const;
};

using Tiles = std::vector<Tile>;

/// A tensor in global memory, as a kernel sees it.
struct GlobalTensor {
  size_t binding = 0;
  DataType dtype = DataType::kUndefined;
  Layout layout;
  std::optional<Tensor> constant;  ///< The dense value, if it is known.

  const Dims& dims() const { return layout.shape; }
  /// For an operator that knows only fixed shapes.
  Shape shape() const { return layout.shape.fixed(); }
  /// The same storage under another layout.
  GlobalTensor With(Layout other) const { return {binding, dtype, std::move(other), constant}; }
  /// The last two axes, at `index` of those before them.
  Tile Matrix(const Scalars& index = {}) const;
  /// As Matrix, but a known floating-point scalar gives an immediate in f32.
  Tile MatrixOrValue(const Scalars& index = {}) const;
};

}  // namespace omlite::ops

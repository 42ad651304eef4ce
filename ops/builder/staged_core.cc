// The core of a chip, whose units see only their own buffers.

#include <algorithm>

#include "omlite/ops/builder/chip_tiling.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/staged_product.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;

Queue& InputQueue(KernelBuilder& k) {
  return k.QueueBetween(k.profile().path(Space::kGlobal, Space::kUb), Pipe::kVector);
}

/// Loads each distinct element once, in the order in which memory has them.
Tile Stage(KernelBuilder& k, Queue& queue, const Tile& source) {
  if (source.space != Space::kGlobal) return source;
  if (source.row_stride == 1 && source.has_strided_cols())
    return Stage(k, queue, source.Transposed()).Transposed();
  Tile distinct = source;
  if (source.row_stride == 0) distinct.rows = 1;
  if (source.col_stride == 0) distinct.cols = 1;
  const Tile local = queue.Allocate(Space::kUb, source.dtype, distinct.rows, distinct.cols);
  k.Issue(Opcode::kTLoad, {local, distinct});
  return local.SpreadLike(source);
}

class Staged final : public Core {
 public:
  constexpr Staged()
      : Core({.vector_reaches_global = false,
              .keeps_sums_local = false,
              .finishes_sums = false,
              .widens_halves = false,
              .lowers = true,
              .joins_bytes = false,
              .compacts_tiles = false,
              .row_step = isa::kPanelWidth,
              .open_row_step = isa::kPanelWidth,
              // A part of the weights in L1 must start on 32 bytes, which is two rows of a panel.
              .byte_depth_step = 2}) {}

  bool RunsInPlace(const Profile& /*profile*/, Opcode /*opcode*/) const override { return false; }

  Status RequireProduct(const Usage& use, const Dim& depth, int64_t zero_point) const override {
    const DataType type = use.inputs[0].dtype;
    if (type != use.inputs[1].dtype || !use.profile.cube_has(type)) return CannotMultiply(use);
    if (depth.low() < 1) return FallsBack("its depth may be 0");
    return zero_point == 0 ? Ok() : FallsBack("the Cube takes no zero point");
  }

  int64_t LocalAlignment(const Profile& profile, Space space) const override {
    return profile.buffer(space).alignment;
  }

  void Read(KernelBuilder& k, const Tiles& sources,
            const std::function<void(const Tiles&)>& body) const override {
    if (std::ranges::count(sources, Space::kGlobal, &Tile::space) == 0)
      return k.Scope([&] { body(sources); });
    Queue& queue = InputQueue(k);
    queue.Acquire();
    Tiles staged;
    for (const Tile& source : sources) staged.push_back(Stage(k, queue, source));
    queue.Publish();
    k.Scope([&] { body(staged); });
    queue.Release();
  }

  void Write(KernelBuilder& k, const Tile& target, const Body& body) const override {
    Queue& queue = k.QueueBetween(Pipe::kVector, k.profile().path(Space::kUb, Space::kGlobal));
    queue.Acquire();
    const Tile local = queue.Allocate(Space::kUb, target.dtype, target.rows, target.cols);
    k.Scope([&] { body(local); });
    queue.Publish();
    k.Issue(Opcode::kTStore, {target, local});
    queue.Release();
  }

  void GatherRows(KernelBuilder& k, const Tile& out, const Tile& table, const Tile& indices) const override {
    Queue& queue = InputQueue(k);
    queue.Acquire();
    const Tile rows = queue.Allocate(Space::kUb, out.dtype, out.rows, out.cols);
    k.Issue(Opcode::kMGather, {rows, table, indices});
    queue.Publish();
    k.Issue(Opcode::kTMov, {out, rows});
    queue.Release();
  }

  void Multiply(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Finishing& finishing,
                const std::optional<WindowView>& windows) const override {
    MultiplyStaged(k, dst, a, b, finishing, windows);
  }

  void AwaitStores(KernelBuilder& k, Space from, Space to) const override {
    k.Order(k.profile().path(from, Space::kGlobal), k.profile().path(Space::kGlobal, to));
  }

  /// Each operand has two slots.
  int64_t VectorTileBytes(const KernelBuilder& k, int64_t reads, int64_t temporaries) const override {
    return k.capacity(Space::kUb) / ((2 * (reads + 1)) + temporaries);
  }

  TileSize MapTile(const KernelBuilder& k, const MapSize& size) const override {
    const int64_t share = std::max<int64_t>(CeilDiv(size.total, k.profile().cores), 2048);
    return size.Fit(std::min(size.tile_elements, share));
  }

  double ProductCost(const KernelBuilder& k, const PlannedProduct& size, TileSize tile) const override {
    return CostOnChip(k, size, tile, size.count * size.TilesDown(tile.rows) * CeilDiv(size.cols, tile.cols));
  }

  int64_t LeastProductRows(const PlannedProduct& /*size*/) const override { return 1; }

  /// The rows between two tiles are loaded twice, so many channels are cut first.
  int64_t SlidingPixels(const KernelBuilder& /*k*/, const SlidingSize& size) const override {
    const int64_t share =
        CeilDiv(size.pixels, size.tiles / std::clamp<int64_t>(size.channels / 96, 1, size.tiles));
    return size.all.y.out_size == 1 ? std::max<int64_t>(share, 28)
                                    : RoundUp(share, Usual(size.all.x.out_size));
  }

  int64_t SlidingChannels(const KernelBuilder& /*k*/, const SlidingSize& size, int64_t /*pixels*/,
                          int64_t pixel_tiles) const override {
    const int64_t slices = std::max<int64_t>(size.tiles / pixel_tiles, 1);
    return EvenPart(size.channels, CeilDiv(size.channels, slices) + 15, 16);
  }
};

constexpr Staged kStaged;

}  // namespace

const Core& StagedCore() { return kStaged; }

}  // namespace omlite::ops

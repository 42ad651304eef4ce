// The core of a profile that works in place, planned for the CPU of cpu_model.h.

#include <algorithm>
#include <limits>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/host_product.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"

namespace omlite::ops {
namespace {

using isa::kPanelWidth;
using isa::Opcode;
using isa::Space;

constexpr int64_t kFloat = 4;
/// The share of the L1 cache for the tiles of one step.
constexpr int64_t kCachedBytes = 24 << 10;

/// The share of time lost when `items` equal pieces are spread over `workers`.
double Imbalance(int64_t items, int64_t workers) {
  return (static_cast<double>(RoundUp(items, workers)) / static_cast<double>(items)) - 1;
}

double CostOnCpu(const KernelBuilder& k, const PlannedProduct& size, TileSize tile) {
  const int64_t distinct = size.depth / size.overlap;  // elements of a, for each row
  const int64_t kept = tile.rows * (std::min(distinct, cpu::kPassDepth) + tile.cols) * kFloat;
  const int64_t widened = size.widens ? tile.rows * distinct * kFloat : 0;
  if (kept > cpu::kKeptBytes || widened > k.capacity(Space::kUb) / 8)
    return std::numeric_limits<double>::infinity();
  const auto down = static_cast<double>(size.TilesDown(tile.rows));
  const auto across = static_cast<double>(CeilDiv(size.cols, tile.cols));
  const auto a_bytes = static_cast<double>(size.rows * distinct * kFloat);
  const auto b_bytes = static_cast<double>(size.depth * size.cols * kFloat);
  const double strips =
      down * static_cast<double>(CeilDiv(size.cols, kPanelWidth) * CeilDiv(size.depth, cpu::kPassDepth));
  const double overhead = (cpu::kCyclesPerFarByte * ((across * a_bytes * (size.widens ? 2 : 1)) +
                                                     (down * b_bytes * (size.packs ? 4 : 1)))) +
                          (cpu::kTileCycles * down * across) + (cpu::kStripCycles * strips);
  const double narrowness = static_cast<double>(std::min(size.cols, cpu::kRegisterCols)) /
                            static_cast<double>(std::min(tile.cols, cpu::kRegisterCols));
  double cost = (overhead * static_cast<double>(size.count)) +
                (0.05 * (narrowness - 1) * static_cast<double>(size.cycles));
  if (const int64_t cycles = size.cycles; cycles > cpu::kSharedCycles) {
    // Two threads are the commonest case after one, and each doubling counts for less.
    const auto items = static_cast<int64_t>(down * across) * size.count;
    const double last_share = static_cast<double>(size.rows * size.cols) /
                              (down * across * static_cast<double>(tile.rows * tile.cols));
    cost += static_cast<double>(cycles) *
            ((0.3 * Imbalance(items, 2)) + (0.04 * Imbalance(items, 4)) +
             (0.01 * Imbalance(items, k.profile().cores)) + (0.15 * (1 - last_share)));
  }
  return cost;
}

bool WidensImage(const KernelBuilder& k) { return k.input(0).dtype != DataType::kF32; }

class Host final : public Core {
 public:
  constexpr Host()
      : Core({.vector_reaches_global = true,
              .keeps_sums_local = true,
              .finishes_sums = true,
              .widens_halves = true,
              .lowers = false,
              .joins_bytes = true,
              .compacts_tiles = true,
              .row_step = cpu::kRegisterRows,
              .open_row_step = 1,
              .byte_depth_step = 1}) {}

  bool RunsInPlace(const Profile& profile, Opcode opcode) const override { return profile.has(opcode); }

  Status RequireProduct(const Usage& use, const Dim& depth, int64_t /*zero_point*/) const override {
    const Profile& profile = use.profile;
    const DataType a = use.inputs[0].dtype;
    const DataType b = use.inputs[1].dtype;
    if (IsByte(a) ? b != DataType::kI8 || !profile.has(Opcode::kTMatMulBytes)
                  : a != b || !profile.cube_has(DataType::kF32))
      return CannotMultiply(use);
    const bool known = use.constants.size() > 1 && use.constants[1];
    const int64_t room = std::min(profile.buffer(Space::kL1).bytes, profile.buffer(Space::kUb).bytes);
    if ((IsHalf(a) || !known) && depth.high() > room / 128)
      return FallsBack("a depth of {} does not fit the local buffers", depth.high());
    return Ok();
  }

  int64_t LocalAlignment(const Profile& /*profile*/, Space /*space*/) const override { return kAlignment; }

  void Read(KernelBuilder& k, const Tiles& sources,
            const std::function<void(const Tiles&)>& body) const override {
    k.Scope([&] { body(sources); });
  }

  void Write(KernelBuilder& k, const Tile& target, const Body& body) const override {
    k.Scope([&] {
      if (target.col_stride == 1) return body(target);
      const Tile local = TemporaryLike(k, target, target.dtype);
      body(local);
      k.Issue(Opcode::kTMov, {target, local});
    });
  }

  void GatherRows(KernelBuilder& k, const Tile& out, const Tile& table, const Tile& indices) const override {
    k.Issue(Opcode::kMGather, {out, table, indices});
  }

  void Multiply(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Finishing& finishing,
                const std::optional<WindowView>& windows) const override {
    MultiplyInPlace(k, dst, a, b, finishing, windows);
  }

  void AwaitStores(KernelBuilder& /*k*/, Space /*from*/, Space /*to*/) const override {}

  /// Only temporaries are used again, so only they have to stay in the cache.
  int64_t VectorTileBytes(const KernelBuilder& k, int64_t /*reads*/, int64_t temporaries) const override {
    return std::min(k.capacity(Space::kUb), temporaries == 0 ? 2 * kCachedBytes : kCachedBytes) /
           (temporaries + 1);
  }

  TileSize MapTile(const KernelBuilder& /*k*/, const MapSize& size) const override {
    TileSize tile = size.Fit(size.tile_elements * (size.is_one_step_on_bytes ? kFloat : 1));
    // The parts of a long row start at a cache line, even in bytes.
    if (tile.rows == 1 && tile.cols > 8 * kAlignment)
      tile.cols = std::min(RoundUp(tile.cols, kAlignment), size.cols.high());
    return tile;
  }

  double ProductCost(const KernelBuilder& k, const PlannedProduct& size, TileSize tile) const override {
    return CostOnCpu(k, size, tile);
  }

  int64_t LeastProductRows(const PlannedProduct& size) const override {
    return std::min(size.line == 1 ? size.rows : size.line, 8 * cpu::kRegisterRows);
  }

  /// Rows are cut first, and channels only if that leaves too few tiles.
  int64_t SlidingPixels(const KernelBuilder& k, const SlidingSize& size) const override {
    const WindowAxis& y = size.all.y;
    const int64_t width = Usual(size.all.x.out_size);
    const int64_t elements = VectorTileElements(k, 0, 0);
    const int64_t share = CeilDiv(size.pixels, size.tiles);
    const int64_t pixels = y.out_size == 1 ? std::max<int64_t>(share, 28)
                                           : std::max(std::min(share, elements / size.channels), width);
    if (!WidensImage(k)) return pixels;
    // A narrow image is widened for each tile, so tiles are tall enough that few rows are widened twice.
    const int64_t tall = std::min(CeilDiv(5 * y.kernel, y.stride), Usual(y.out_size)) * width;
    return std::min(std::max(pixels, y.out_size == 1 ? 1 : tall), std::max<int64_t>(elements / 12, 1));
  }

  int64_t SlidingChannels(const KernelBuilder& k, const SlidingSize& size, int64_t pixels,
                          int64_t pixel_tiles) const override {
    const int64_t slices = CeilDiv(size.tiles, pixel_tiles);
    const int64_t channels = EvenPart(size.channels, CeilDiv(size.channels, slices) + 15, 16);
    if (!WidensImage(k)) return channels;
    const int64_t room = 2 * VectorTileElements(k, 0, 0) / pixels / (size.all.y.stride * size.all.x.stride);
    return EvenPart(size.channels, std::min(channels + 16, room), 32);
  }
};

constexpr Host kHost;

}  // namespace

const Core& HostCore() { return kHost; }

}  // namespace omlite::ops

#pragma once

// How work reaches the Cube and the Vector unit. There are two ways: HostCore works on memory in place, and
// StagedCore copies through a chip's buffers. The stages and the operators ask here which way it is.

#include <functional>
#include <optional>

#include "omlite/ops/builder/cube_stage.h"

namespace omlite::ops {

/// A ProductSize at the sizes that its tiles are chosen for.
struct PlannedProduct {
  int64_t count, rows, depth, cols, overlap, line, cycles;
  bool packs, widens;

  /// How many tiles of `tile_rows` cover the rows.
  int64_t TilesDown(int64_t tile_rows) const {
    return tile_rows < line ? rows / line * CeilDiv(line, tile_rows) : CeilDiv(rows, tile_rows);
  }
};

/// Elementwise work on matrices of [rows, cols].
struct MapSize {
  Dim rows, cols;
  int64_t total;          ///< The typical elements of all matrices.
  int64_t tile_elements;  ///< The most f32 that a tile may have.
  bool transposes;
  bool is_one_step_on_bytes;

  /// The tile of at most `elements`.
  TileSize Fit(int64_t elements) const;
};

/// Windows over images of [count, pixels, channels] results, at their typical size.
struct SlidingSize {
  WindowView all;
  int64_t pixels, channels;
  int64_t tiles;  ///< How many are wanted for each image.
};

/// Has no state of its own, so any thread may use it.
class Core {
 public:
  struct Traits {
    /// The Vector unit reads and writes global memory, at any stride, with no queue between.
    bool vector_reaches_global;
    /// A product may leave its sums in a temporary of the Vector unit.
    bool keeps_sums_local;
    /// A product takes an addend and any bounds.
    bool finishes_sums;
    /// Halves are multiplied as f32.
    bool widens_halves;
    /// Functions and reductions are spelled out in simpler instructions, which need temporaries.
    bool lowers;
    /// A right operand of bytes has four rows in a word.
    bool joins_bytes;
    /// A local tile's strides follow the task's sizes rather than their bounds.
    bool compacts_tiles;
    /// The Cube's tiles have a multiple of this many rows if they can, and of the next if the rows are open.
    int64_t row_step;
    int64_t open_row_step;
    /// A part of a right operand of bytes starts at a multiple of this many rows.
    int64_t byte_depth_step;
  };
  using Body = std::function<void(const Tile&)>;

  const Traits& traits() const { return traits_; }

  /// Whether this instruction can be given tiles of global memory.
  virtual bool RunsInPlace(const Profile& profile, isa::Opcode opcode) const = 0;
  /// The reason why the Cube cannot multiply inputs 0 and 1, if there is one.
  virtual Status RequireProduct(const Usage& use, const Dim& depth, int64_t zero_point) const = 0;
  virtual int64_t LocalAlignment(const Profile& profile, isa::Space space) const = 0;

  // These do the work of their namesakes in the stages.
  virtual void Read(KernelBuilder& k, const Tiles& sources,
                    const std::function<void(const Tiles&)>& body) const = 0;
  virtual void Write(KernelBuilder& k, const Tile& target, const Body& body) const = 0;
  /// `out` is what Write gave.
  virtual void GatherRows(KernelBuilder& k, const Tile& out, const Tile& table,
                          const Tile& indices) const = 0;
  virtual void Multiply(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                        const Finishing& finishing, const std::optional<WindowView>& windows) const = 0;
  /// Lets loads into `to` see what was stored from `from`.
  virtual void AwaitStores(KernelBuilder& k, isa::Space from, isa::Space to) const = 0;

  /// For each tile of a step that reads `reads` tiles, writes one and keeps `temporaries`.
  virtual int64_t VectorTileBytes(const KernelBuilder& k, int64_t reads, int64_t temporaries) const = 0;
  virtual TileSize MapTile(const KernelBuilder& k, const MapSize& size) const = 0;
  /// What making the product of such tiles costs; infinite if they do not fit.
  virtual double ProductCost(const KernelBuilder& k, const PlannedProduct& size, TileSize tile) const = 0;
  /// The rows of the tile to try when none fits.
  virtual int64_t LeastProductRows(const PlannedProduct& size) const = 0;
  virtual int64_t SlidingPixels(const KernelBuilder& k, const SlidingSize& size) const = 0;
  /// The channels of a tile of `pixels`, where `pixel_tiles` of those cover an image.
  virtual int64_t SlidingChannels(const KernelBuilder& k, const SlidingSize& size, int64_t pixels,
                                  int64_t pixel_tiles) const = 0;

 protected:
  explicit constexpr Core(const Traits& traits) : traits_(traits) {}
  ~Core() = default;

 private:
  Traits traits_;
};

const Core& HostCore();
const Core& StagedCore();

inline const Core& CoreOf(const Profile& profile) { return profile.in_place ? HostCore() : StagedCore(); }
inline const Core& CoreOf(const KernelBuilder& k) { return CoreOf(k.profile()); }

inline bool RunsInPlace(const Profile& profile, isa::Opcode opcode) {
  return CoreOf(profile).RunsInPlace(profile, opcode);
}

/// A size as tiles are planned for it.
inline int64_t Usual(const Dim& size) { return std::max<int64_t>(size.typical(), 1); }

}  // namespace omlite::ops

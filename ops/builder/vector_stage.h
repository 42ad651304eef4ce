#pragma once

// Work on the Vector unit. On a profile that works in place, Read and Write hand their tiles straight to the
// body; on others they stage them through double-buffered queues in UB. Reads may be inside a Write, but
// neither nests in its own kind.

#include <functional>

#include "omlite/ops/builder/kernel_builder.h"

namespace omlite::ops {

/// Gives `body` the tiles where the Vector unit can read them. Absent tiles and immediates pass through.
void Read(KernelBuilder& k, const Tiles& sources, const std::function<void(const Tiles&)>& body);
/// Gives `body` a tile to compute `target` in.
void Write(KernelBuilder& k, const Tile& target, const std::function<void(const Tile&)>& body);
/// Row r of `target` becomes row indices[r] of `table`; all three are in global memory.
void GatherRows(KernelBuilder& k, const Tile& target, const Tile& table, const Tile& indices);

/// One Vector instruction or, where the profile lacks it, its lowering. Sources with a side of one are spread
/// to the size of `dst` for elementwise work, and any whose strides the instruction cannot take are packed
/// first. A source that the instruction takes in f32 is widened. `dst` may be a source.
void Compute(KernelBuilder& k, isa::Opcode opcode, const Tile& dst, Tiles sources,
             const Scalars& arguments = {});
/// Whether the profile can run Screen with this instruction.
bool CanScreen(const Profile& profile, isa::Opcode opcode);
/// The verdict, 1 or 0, of tnonfinite or twinograd_risk on `source`.
Scalar Screen(KernelBuilder& k, isa::Opcode opcode, const Tile& source, const Scalars& arguments = {});
/// `source`, kept between the bounds.
void Clamp(KernelBuilder& k, const Tile& dst, const Tile& source, float low, float high);
/// A temporary in UB of the size of `other`.
Tile TemporaryLike(KernelBuilder& k, const Tile& other, DataType dtype = DataType::kF32);

/// The most f32 elements for each tile of a step that reads `reads` tiles, writes one and keeps
/// `temporaries`.
int64_t VectorTileElements(const KernelBuilder& k, int64_t reads, int64_t temporaries);

struct TileSize {
  int64_t rows = 1;
  int64_t cols = 1;
};

/// Cuts a matrix evenly into tiles of at most `elements`, with whole rows if they fit. Open rows are taken to
/// be of their typical length.
TileSize FitTile(const Dim& rows, const Dim& cols, int64_t elements);
/// The size of each of the fewest equal parts, in multiples of `step`, that cut `total` into parts of at most
/// `limit`.
int64_t EvenPart(int64_t total, int64_t limit, int64_t step = 1);
/// The same for sizes that may be open, and then in one part or an even number of them, which two threads can
/// share.
Dim PairedPart(const Dim& total, const Dim& limit, int64_t step = 1);
/// The value of `number`, which is below 2^31, as an f32 that instructions spread. The profile needs tci if
/// it is open.
Tile AsValue(KernelBuilder& k, const Scalar& number);

}  // namespace omlite::ops

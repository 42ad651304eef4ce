#include "omlite/ops/builder/vector_stage.h"

#include <algorithm>

#include "omlite/backend/isa/table.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/lowerings.h"
#include "omlite/ops/builder/narrow_types.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Space;

/// Rows in UB are whole blocks of this many f32.
constexpr int64_t kBlockElements = 8;

Tile Arranged(KernelBuilder& k, Tile source, isa::Form form) {
  if (!source.present() || form == isa::Form::kAny || source.col_stride == 1) return source;
  if (source.col_stride == 0 && form == isa::Form::kBroadcast) return source;
  if (source.cols.high() == 1 && !source.is_value()) {
    source.col_stride = 1;
    return source;
  }
  Tile distinct = source;
  if (source.row_stride == 0) distinct.rows = 1;
  const Tile packed = TemporaryLike(k, distinct, source.dtype);
  k.Issue(Opcode::kTMov, {packed, distinct});
  return packed.SpreadLike(source);
}

}  // namespace

void Read(KernelBuilder& k, const Tiles& sources, const std::function<void(const Tiles&)>& body) {
  CoreOf(k).Read(k, sources, body);
}

void Write(KernelBuilder& k, const Tile& target, const std::function<void(const Tile&)>& body) {
  CoreOf(k).Write(k, target, body);
}

void GatherRows(KernelBuilder& k, const Tile& target, const Tile& table, const Tile& indices) {
  Write(k, target, [&](const Tile& out) { CoreOf(k).GatherRows(k, out, table, indices); });
}

void Compute(KernelBuilder& k, Opcode opcode, const Tile& dst, Tiles sources, const Scalars& arguments) {
  const isa::InstructionInfo& info = InfoOf(opcode);
  k.Scope([&] {
    for (size_t index = 0; index < sources.size(); ++index) {
      const isa::TypeRule rule = info.tiles[index + 1].type;
      if (rule == isa::TypeRule::kF32 || (rule == isa::TypeRule::kSame && dst.dtype == DataType::kF32))
        sources[index] = Widened(k, sources[index]);
      if (info.family != isa::Family::kReduce) sources[index] = sources[index].SpreadLike(dst);
      sources[index] = Arranged(k, sources[index], info.tiles[index + 1].form);
    }
    if (!k.profile().has(opcode) && info.host_only) return Lower(k, opcode, dst, sources, arguments);
    sources.insert(sources.begin(), dst);
    k.Issue(opcode, sources, arguments);
  });
}

bool CanScreen(const Profile& profile, Opcode opcode) { return RunsInPlace(profile, opcode); }

Scalar Screen(KernelBuilder& k, Opcode opcode, const Tile& source, const Scalars& arguments) {
  const Tile verdict = k.Temporary(Space::kUb, DataType::kI32, 1, 1);
  k.Issue(opcode, {verdict, source}, arguments);
  return k.Load(verdict, 0, 1);
}

void Clamp(KernelBuilder& k, const Tile& dst, const Tile& source, float low, float high) {
  Compute(k, Opcode::kTClamp, dst, {source}, {FloatArgument(low), FloatArgument(high)});
}

Tile TemporaryLike(KernelBuilder& k, const Tile& other, DataType dtype) {
  return k.Temporary(Space::kUb, dtype, other.rows, other.cols);
}

int64_t VectorTileElements(const KernelBuilder& k, int64_t reads, int64_t temporaries) {
  const int64_t bytes = CoreOf(k).VectorTileBytes(k, reads, temporaries);
  return std::max(bytes / SizeOf(DataType::kF32) / kBlockElements, int64_t{1}) * kBlockElements;
}

int64_t EvenPart(int64_t total, int64_t limit, int64_t step) {
  const int64_t parts = CeilDiv(total, std::max(limit / step, int64_t{1}) * step);
  return std::clamp<int64_t>(RoundUp(CeilDiv(total, std::max<int64_t>(parts, 1)), step), 1,
                             std::max<int64_t>(total, 1));
}

Dim PairedPart(const Dim& total, const Dim& limit, int64_t step) {
  if (total.is_fixed() && limit.is_fixed()) return EvenPart(total.value(), limit.value(), step);
  const Dim most = Max(FloorDiv(limit, step), 1) * step;
  const Dim parts = Max(CeilDiv(total, most), 1);
  return Max(Min(RoundUp(CeilDiv(total, Min(RoundUp(parts, 2), (2 * parts) - 1)), step), Min(most, total)),
             1);
}

TileSize FitTile(const Dim& rows, const Dim& cols, int64_t elements) {
  const auto part = [](const Dim& total, int64_t limit, int64_t step) {
    return total.is_fixed() ? EvenPart(total.value(), limit, step)
                            : std::clamp<int64_t>(total.high(), 1, std::max(limit / step, int64_t{1}) * step);
  };
  const int64_t usual = std::max({RoundUp(cols.typical(), kBlockElements), 16 * kBlockElements,
                                  elements / std::max<int64_t>(rows.high(), 1)});
  const int64_t tile_cols =
      part(cols, cols.is_fixed() ? elements : std::min(elements, usual), kBlockElements);
  return {part(rows, elements / RoundUp(tile_cols, kBlockElements), 1), tile_cols};
}

TileSize MapSize::Fit(int64_t elements) const {
  // A transposed input is read a cache line or more at a time only if the tile is that tall.
  const int64_t narrow = elements / std::min<int64_t>(rows.high(), 32);
  return FitTile(rows, transposes ? EvenPart(cols.high(), narrow, 8) : cols, elements);
}

Tile AsValue(KernelBuilder& k, const Scalar& number) {
  if (number.is_constant()) return Tile::Value(static_cast<float>(number.low()));
  const Tile whole = k.Temporary(Space::kUb, DataType::kI32, 1, 1);
  const Tile value = TemporaryLike(k, whole);
  k.Issue(Opcode::kTIota, {whole}, {number, 0, 1});
  k.Issue(Opcode::kTCvt, {value, whole});
  return value;
}

}  // namespace omlite::ops

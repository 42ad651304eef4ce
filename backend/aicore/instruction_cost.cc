#include "omlite/backend/aicore/instruction_cost.h"

#include <algorithm>
#include <bit>

#include "omlite/backend/isa/table.h"
#include "omlite/base/sizes.h"

namespace omlite::aicore {
namespace {

using isa::Opcode;
using isa::Space;

double Ratio(int64_t amount, int64_t rate) {
  return static_cast<double>(amount) / static_cast<double>(std::max<int64_t>(rate, 1));
}

int64_t PaddedBytes(const Issue& issue, size_t index, const Profile& profile) {
  const simd::Tile& tile = issue.operands.tiles[index];
  const Space space = issue.instruction->tiles[index].space;
  if (!IsLocal(space)) return 0;
  // A column of values lies as a row does.
  if (space == Space::kUb && tile.cols == 1) return tile.rows * SizeOf(tile.dtype);
  return profile.buffer(space).Occupied(tile.rows, tile.cols, tile.dtype, tile.layout);
}

InstructionCost CubeCost(const Issue& issue, const Profile& profile) {
  const Profile::Costs& costs = profile.costs;
  const simd::Tile& b = issue.operands.tiles[2];
  const Profile::Buffer& left = profile.buffer(Space::kL0A);
  const int64_t size = SizeOf(b.dtype);

  const int64_t depth = RoundUp(b.rows * size, left.fractal_bytes) / size;
  const int64_t area =
      RoundUp(issue.operands.tiles[0].rows, left.fractal_rows) * RoundUp(b.cols, isa::kPanelWidth);
  return {Ratio(area, CubeMacs(costs, b.dtype)) * static_cast<double>(depth),
          static_cast<double>(costs.cube_startup)};
}

/// The passes that the Vector unit makes over each part of a tile.
int64_t VectorPasses(const Issue& issue) {
  const auto tiles = issue.instruction->tiles;
  const bool has_scalar =
      std::ranges::any_of(tiles, [](auto& tile) { return tile.space == Space::kImmediate; });
  switch (issue.instruction->opcode) {
    case Opcode::kTMov:
      return issue.operands.tiles[1].col_stride > 1 || issue.operands.tiles[0].col_stride > 1 ? 4 : 1;
    case Opcode::kTRelu:
    case Opcode::kTAbs:
    case Opcode::kTNeg:
      return 1;
    case Opcode::kTAdd:
    case Opcode::kTSub:
    case Opcode::kTMul:
    case Opcode::kTMin:
    case Opcode::kTMax:
      return has_scalar ? 1 : 2;
    case Opcode::kTDiv:
    case Opcode::kTExpDif:
      return 4;
    case Opcode::kTRem:
    case Opcode::kTFmod:
    case Opcode::kTPow:
    case Opcode::kTGather:
    case Opcode::kTScatter:
      return 8;
    case Opcode::kTSort:
    case Opcode::kTArgSort:
      return int64_t{8} * std::bit_width(static_cast<uint64_t>(issue.operands.tiles[0].cols));
    default:
      return InfoOf(issue.instruction->opcode).shapes == isa::ShapeRule::kRowReduce ? 7 : 2;
  }
}

InstructionCost VectorCost(const Issue& issue, const Profile& profile) {
  const Profile::Costs& costs = profile.costs;
  int64_t bytes = 0;
  for (size_t index = 0; index < issue.instruction->tiles.size(); ++index) {
    bytes = std::max(bytes, PaddedBytes(issue, index, profile));
  }
  const int64_t repeats = CeilDiv(bytes, costs.vector_bytes_per_cycle * costs.vector_cores);
  return {static_cast<double>(repeats * VectorPasses(issue)), static_cast<double>(costs.vector_startup)};
}

InstructionCost CopyCost(const Issue& issue, const Profile& profile) {
  const Space to = issue.instruction->tiles[0].space;
  const Space from = issue.instruction->tiles[1].space;
  if (from == Space::kGlobal || to == Space::kGlobal) return {};
  int64_t rate = profile.costs.bytes_per_cycle[Index(from == Space::kImmediate ? to : from)][Index(to)];
  if (issue.instruction->opcode == Opcode::kTImg2Col) {
    // Pixels that are not neighbours in L1 come at a fraction of the rate.
    const int64_t stride = isa::WindowArguments::From(issue.operands.arguments.data()).stride_w;
    rate /= stride <= 2 || stride == 4 ? stride : 8;
  }
  return {static_cast<double>(profile.costs.copy_startup) + Ratio(PaddedBytes(issue, 0, profile), rate), 0};
}

}  // namespace

int64_t CubeMacs(const Profile::Costs& costs, DataType type) {
  return SizeOf(type) == 4   ? costs.cube_macs_f32
         : SizeOf(type) == 2 ? costs.cube_macs_f16
                             : costs.cube_macs_i8;
}

InstructionCost CostOf(const Issue& issue, isa::Pipe pipe, const Profile& profile) {
  if (issue.instruction->opcode == Opcode::kTPackBytes || issue.instruction->opcode == Opcode::kTUnpack)
    return VectorCost(issue, profile);
  if (pipe == isa::Pipe::kCube) return CubeCost(issue, profile);
  if (pipe == isa::Pipe::kVector) return VectorCost(issue, profile);
  return pipe == isa::Pipe::kScalar ? InstructionCost{} : CopyCost(issue, profile);
}

}  // namespace omlite::aicore

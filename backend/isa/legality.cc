#include "omlite/backend/isa/legality.h"

#include <bit>
#include <cinttypes>
#include <limits>

#include "omlite/backend/isa/table.h"

namespace omlite::isa {
namespace {

constexpr Code kIllegal = Code::kIllegalProgram;

bool LocationAllowed(const TileRole& role, Space space, const Profile& profile, const InstructionInfo& info) {
  if ((role.spaces & Bit(space)) != 0) return true;
  const bool is_transfer = info.opcode == Opcode::kTLoad || info.opcode == Opcode::kTStore;
  return profile.in_place && !is_transfer && space >= Space::kGlobal;
}

bool IsHalf(DataType type) { return type == DataType::kF16 || type == DataType::kBf16; }
bool IsShortInteger(DataType type) { return IsInteger(type) && BitsOf(type) >= 8 && BitsOf(type) <= 32; }

bool TypeAllowed(TypeRule rule, DataType type, DataType first, const Profile& profile) {
  switch (rule) {
    case TypeRule::kAny:
      return true;
    case TypeRule::kSame:
      return type == first;
    // A profile may come from a file, so it can only narrow the types that the simulator computes in.
    case TypeRule::kVector:
      return type == DataType::kF32 && profile.vector_has(type);
    case TypeRule::kCube:
      return (type == DataType::kF32 || IsHalf(type) || type == DataType::kI8) && profile.cube_has(type);
    case TypeRule::kF32:
      return type == DataType::kF32;
    case TypeRule::kBool:
      return type == DataType::kBool;
    case TypeRule::kIndex:
      return type == DataType::kI32 || type == DataType::kI64;
    case TypeRule::kI32:
      return type == DataType::kI32;
    case TypeRule::kAccumulator:
      return type == DataType::kF32 || type == DataType::kI32;
    case TypeRule::kByte:
      return type == DataType::kI8 || type == DataType::kU8;
    case TypeRule::kInteger:
      return IsShortInteger(type);
    case TypeRule::kNumber:
      return type == DataType::kF32 || IsHalf(type) || IsShortInteger(type);
    case TypeRule::kWhole:
      return IsWhole(type);
    case TypeRule::kWholeOrF32:
      return IsWhole(type) || type == DataType::kF32;
  }
  return false;
}

bool FormAllowed(Form form, const TileOperand& tile) {
  if (tile.layout == TileLayout::kPanels) {
    return (form == Form::kPanels || form == Form::kAny) && tile.row_stride == Operand{kPanelWidth} &&
           tile.space != Space::kImmediate;
  }
  if (tile.space == Space::kImmediate) {
    return tile.offset.reg == 0 && tile.row_stride == Operand{} && tile.col_stride == Operand{};
  }
  return form == Form::kAny || form == Form::kStrided ||
         (form != Form::kPanels && tile.col_stride == Operand{1}) ||
         (form == Form::kBroadcast && tile.col_stride == Operand{0});
}

Status CheckTile(const Instruction& instruction, size_t index, const Profile& profile) {
  const InstructionInfo& info = InfoOf(instruction.opcode);
  const TileRole& role = info.tiles[index];
  const TileOperand& tile = instruction.tiles[index];
  if (!LocationAllowed(role, tile.space, profile, info)) {
    return Errorf(kIllegal, "LEGAL_LOCATION: %s cannot be in %s", role.name, Name(tile.space));
  }
  if (tile.space == Space::kNone) return Ok();
  if (!TypeAllowed(role.type, tile.dtype, instruction.tiles[0].dtype, profile)) {
    return Errorf(kIllegal, "LEGAL_DTYPE: %s cannot be %s", role.name, Name(tile.dtype));
  }
  const bool is_unpacked = profile.in_place && instruction.opcode == Opcode::kTMatMul && index == 2 &&
                           tile.dtype == DataType::kF32 && tile.layout == TileLayout::kStrided &&
                           (tile.row_stride == Operand{1} || tile.col_stride == Operand{1});
  if (!is_unpacked && !FormAllowed(role.form, tile)) {
    return Errorf(kIllegal, "LEGAL_LAYOUT: %s cannot have this layout or these strides", role.name);
  }
  return Ok();
}

Status CheckPlainMatMul(const Instruction& instruction) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const TileOperand& addend = instruction.tiles[4];
  if (addend.space != Space::kNone && addend != instruction.tiles[0]) {
    return Errorf(kIllegal, "LEGAL_EPILOGUE: addend must be dst itself");
  }
  if (instruction.arguments[0].constant != std::bit_cast<uint32_t>(-kInfinity) ||
      instruction.arguments[1].constant != std::bit_cast<uint32_t>(kInfinity)) {
    return Errorf(kIllegal, "LEGAL_EPILOGUE: the Cube cannot clamp; use tstore_relu or the Vector unit");
  }
  return Ok();
}

Status CheckCube(const Instruction& instruction, const Profile& profile) {
  const DataType sum = instruction.tiles[0].dtype;
  const DataType a = instruction.tiles[1].dtype;
  const DataType b = instruction.tiles[2].dtype;
  const bool is_plain = instruction.opcode == Opcode::kTMatMul;
  if (a != b || (sum == DataType::kI32) != (a == DataType::kI8) || (!is_plain && a != DataType::kF32)) {
    return Errorf(kIllegal, "LEGAL_DTYPE: the Cube cannot multiply %s by %s into %s", Name(a), Name(b),
                  Name(sum));
  }
  return is_plain && (!profile.in_place || a != DataType::kF32) ? CheckPlainMatMul(instruction) : Ok();
}

Status CheckAffine(std::span<const TileOperand> tiles) {
  for (const TileOperand& tile : tiles) {
    const bool is_result = &tile == tiles.data();
    if (tile.dtype == DataType::kU16 || tile.dtype == DataType::kU32 ||
        (is_result && tile.dtype == DataType::kI32)) {
      return Errorf(kIllegal, "LEGAL_DTYPE: %s cannot be %s", is_result ? "dst" : "a source",
                    Name(tile.dtype));
    }
  }
  return Ok();
}

Status CheckInstruction(const Instruction& instruction, const Profile& profile) {
  const Opcode opcode = instruction.opcode;
  const auto tiles = instruction.tiles;
  if (!profile.has(opcode)) return Errorf(kIllegal, "LEGAL_PROFILE: the profile lacks this instruction");
  for (size_t index = 0; index < tiles.size(); ++index) OMLITE_TRY(CheckTile(instruction, index, profile));
  if (PipeOf(opcode, tiles, profile) == Pipe::kNone) {
    return Errorf(kIllegal, "LEGAL_PATH: there is no path from %s to %s", Name(tiles[1].space),
                  Name(tiles[0].space));
  }
  if (opcode == Opcode::kTCvt && !Converts(tiles[1].dtype, tiles[0].dtype)) {
    return Errorf(kIllegal, "LEGAL_DTYPE: there is no conversion from %s to %s", Name(tiles[1].dtype),
                  Name(tiles[0].dtype));
  }
  if (opcode == Opcode::kTWholeCmp && tiles[1].dtype != tiles[2].dtype) {
    return Errorf(kIllegal, "LEGAL_DTYPE: %s cannot be compared with %s", Name(tiles[1].dtype),
                  Name(tiles[2].dtype));
  }
  if (opcode == Opcode::kTAffine) return CheckAffine(tiles);
  if (opcode == Opcode::kTMatMulPairs) {
    return tiles[2].dtype == DataType::kI16
               ? Ok()
               : Errorf(kIllegal, "LEGAL_DTYPE: b cannot be %s", Name(tiles[2].dtype));
  }
  if (opcode >= Opcode::kTMatMulBytes && opcode <= Opcode::kTUnpack) return Ok();
  if (InfoOf(opcode).pipe == Pipe::kCube) return CheckCube(instruction, profile);
  if (opcode == Opcode::kSetFlag || opcode == Opcode::kWaitFlag) {
    const auto from = static_cast<Pipe>(instruction.arguments[0].constant);
    const auto to = static_cast<Pipe>(instruction.arguments[1].constant);
    if (from == to || from == Pipe::kAll || to == Pipe::kAll) {
      return Errorf(kIllegal, "LEGAL_FLAG: a flag joins two different pipes; within one, use pipe_barrier");
    }
  }
  return Ok();
}

}  // namespace

Pipe PipeOf(Opcode opcode, std::span<const TileOperand> tiles, const Profile& profile) {
  const Pipe pipe = InfoOf(opcode).pipe;
  return pipe != Pipe::kNone ? pipe : profile.path(tiles[1].space, tiles[0].space);
}

bool Converts(DataType from, DataType to) {
  using enum DataType;
  if (from == kF32) return to == kF16 || to == kBf16 || to == kBool;
  return to == kF32 && (from == kF16 || from == kBf16 || from == kBool || from == kU8 || from == kI8 ||
                        from == kI32 || from == kI64);
}

[[gnu::cold]] Status CheckLegal(const Program& program, const Profile& profile) {
  for (size_t index = Index(Space::kL1); index < kSpaceCount; ++index) {
    if (program.local_sizes()[index] > profile.buffers[index].bytes) {
      return Errorf(kIllegal,
                    "LEGAL_CAPACITY: the program uses %" PRId64 " bytes of %s, and profile %s has %" PRId64,
                    program.local_sizes()[index], Name(static_cast<Space>(index)), profile.name.data(),
                    profile.buffers[index].bytes);
    }
  }
  const auto instructions = program.instructions();
  for (size_t index = 0; index < instructions.size(); ++index) {
    if (const Status status = CheckInstruction(instructions[index], profile); !status) {
      return Errorf(kIllegal, "%s (instruction %zu, %s, on profile %s)", status.message(), index,
                    InfoOf(instructions[index].opcode).name, profile.name.data());
    }
  }
  return Ok();
}

}  // namespace omlite::isa

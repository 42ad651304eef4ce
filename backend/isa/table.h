#pragma once

// The one description of each instruction. The bytecode, the text form, the legality check and the
// reference page all follow it.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "omlite/backend/isa/instruction.h"

namespace omlite::isa {

enum class Family : uint8_t {
  kScalar,
  kControl,
  kSync,
  kMemory,
  kMove,
  kMatrix,
  kElementwise,
  kReduce,
  kWindow,
  kIrregular,
};

/// The element types that a tile may have.
enum class TypeRule : uint8_t {
  kAny,
  kSame,    ///< That of tile 0.
  kVector,  ///< One that the profile's Vector unit computes in.
  kCube,    ///< One that the profile's Cube multiplies.
  kF32,
  kBool,
  kIndex,  ///< i32 or i64.
  kI32,
  kAccumulator,  ///< f32 or i32.
  kByte,         ///< i8 or u8.
  kInteger,      ///< Of 8, 16 or 32 bits.
  kNumber,       ///< f32, f16, bf16, or an integer of 8, 16 or 32 bits.
  kWhole,        ///< bool, i8, u8, i32 or i64.
  kWholeOrF32,
};

/// Whether TypeRule::kWhole allows it.
constexpr bool IsWhole(DataType type) {
  using enum DataType;
  return type == kBool || type == kI8 || type == kU8 || type == kI32 || type == kI64;
}

/// How a tile's elements may be arranged.
enum class Form : uint8_t {
  kRows,       ///< Strided, with a column stride of 1.
  kBroadcast,  ///< Strided, with a column stride of 0 or 1, or an immediate.
  kPanels,
  kAny,
  kStrided,  ///< Any strides, but no panels.
};

/// A set of spaces, by Index(space). With kNone in it, the operand is optional.
using SpaceSet = uint16_t;
constexpr SpaceSet Bit(Space space) { return static_cast<SpaceSet>(1U << Index(space)); }

struct TileRole {
  const char* name;
  /// Where it may be. On a profile that works in place, Cube and Vector operands may be anywhere.
  SpaceSet spaces;
  TypeRule type;
  Form form;
};

enum class ArgumentKind : uint8_t {
  kInteger,
  kFloat,       ///< The bits of an f32; a constant.
  kPipe,        ///< A constant.
  kComparison,  ///< A constant.
  kRounding,    ///< A constant.
  kOperation,   ///< A constant.
};

struct ArgumentRole {
  const char* name;
  ArgumentKind kind = ArgumentKind::kInteger;
  int64_t usual = 0;  ///< The value that the text form leaves out.
};

/// How the sizes of the tiles must relate.
enum class ShapeRule : uint8_t {
  kNone,
  kOneElement,
  kSame,
  kGather,
  kImg2Col,
  kMatMul,
  kMatMulWindow,
  kByteProduct,
  kPackBytes,
  kBlockProduct,
  kUnpack,
  kRowReduce,
  kColReduce,
  kWindow,
  kWinogradIn,
  kWinogradOut,
  kWinogradProduct,
  kWinogradRisk,
  kScatter,
  kRowGather,
  kRowScatter,
};

struct InstructionInfo {
  Opcode opcode;
  const char* name;
  Family family;
  /// kNone for a copy, which runs on the pipe of the profile's path from tile 1 to tile 0.
  Pipe pipe;
  bool has_result;
  /// Tile 0 is written and the others are read, except that the Scalar unit only reads.
  std::span<const TileRole> tiles;
  std::span<const ArgumentRole> arguments;
  ShapeRule shapes;
  /// Whether chips lack it, so that the builder lowers it to common instructions for them.
  bool host_only;
  const char* meaning;

  bool writes(size_t tile) const { return tile == 0 && pipe != Pipe::kScalar; }
};

/// In order of their numbers.
std::span<const InstructionInfo> AllInstructions();
/// Null if no instruction has this number.
const InstructionInfo* FindInstruction(uint64_t number);
const InstructionInfo* FindInstruction(std::string_view name);
/// `opcode` must be an enumerator.
const InstructionInfo& InfoOf(Opcode opcode);

/// "gm", "l1", "ub"... and "mte2", "m", "v"... The text is static.
const char* Name(Space space);
const char* Name(Pipe pipe);
std::optional<Space> FindSpace(std::string_view name);
std::optional<Pipe> FindPipe(std::string_view name);

/// The words that stand for the values 0, 1... of an argument; none for a number or a pipe.
std::span<const char* const> WordsOf(ArgumentKind kind);

}  // namespace omlite::isa

#include "omlite/backend/isa/program.h"

#include <algorithm>

#include "omlite/backend/isa/table.h"
#include "omlite/base/sizes.h"

namespace omlite::isa {

/// Reads the bytecode once to count, and once more into arrays of the counted sizes.
class Decoder {
 public:
  Decoder(std::span<const uint8_t> bytecode, Program& program, bool store)
      : bytes_(bytecode), program_(program), store_(store) {}

  Status Run() {
    for (size_t space = Index(Space::kL1); space < kSpaceCount; ++space) {
      program_.local_sizes_[space] =
          static_cast<int64_t>(Number(kMaxLocalBytes + 1, "BCODE_SIZE: a local buffer's size"));
    }
    while (fault_.ok() && !bytes_.empty()) ReadInstruction();
    if (fault_.ok() && depth_ != 0) Fail("STRUCT_NESTING: a loop or if is never closed");
    return fault_;
  }

  Status Allocate() {
    OMLITE_ASSIGN(program_.instructions_, HeapArray<Instruction>::Create(instructions_));
    OMLITE_ASSIGN(program_.tiles_, HeapArray<TileOperand>::Create(tiles_));
    OMLITE_ASSIGN(program_.arguments_, HeapArray<Operand>::Create(arguments_));
    return Ok();
  }

 private:
  static constexpr uint64_t kMaxLocalBytes = uint64_t{1} << 30;

  struct Open {
    Opcode opcode;
    uint32_t index;
  };

  void Fail(const char* what, const char* how = "") {
    if (fault_.ok()) fault_ = Errorf(Code::kDamagedFile, "%s%s (instruction %zu)", what, how, instructions_);
  }

  uint64_t Number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
      const uint8_t byte = bytes_.front();
      bytes_ = bytes_.subspan(1);
      value |= static_cast<uint64_t>(byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    Fail("BCODE_TRUNCATED: a number does not end");
    return 0;
  }

  uint64_t Number(uint64_t limit, const char* what) {
    const uint64_t value = Number();
    if (value < limit) return value;
    Fail(what, " is out of range");
    return 0;
  }

  uint16_t Register() {
    const auto reg = static_cast<uint16_t>(Number(kMaxRegisters, "BCODE_REGISTER: a register"));
    program_.register_count_ = std::max<size_t>(program_.register_count_, reg + 1);
    return reg;
  }

  Operand ReadOperand() {
    const uint16_t reg = Register();
    const uint64_t zigzag = Number();
    return {static_cast<int64_t>((zigzag >> 1U) ^ (0 - (zigzag & 1U))), reg};
  }

  TileOperand ReadTile(bool written) {
    TileOperand tile;
    tile.space = static_cast<Space>(Number(kSpaceCount, "BCODE_TILE: a tile's location"));
    if (tile.space == Space::kNone) return tile;
    const auto dtype = DataTypeFromNumber(static_cast<int64_t>(Number()));
    if (!dtype) Fail("BCODE_TILE: a tile's type is unknown");
    tile.dtype = dtype.value_or(DataType::kF32);
    tile.layout = static_cast<TileLayout>(Number(2, "BCODE_TILE: a tile's layout"));
    tile.slot = static_cast<uint8_t>(
        Number(tile.space == Space::kGlobal ? kMaxSlots : 1, "BCODE_TILE: a tile's slot"));
    for (Operand* field : {&tile.offset, &tile.rows, &tile.cols, &tile.row_stride, &tile.col_stride}) {
      *field = ReadOperand();
    }
    if (tile.space == Space::kGlobal) {
      program_.slot_count_ = std::max<size_t>(program_.slot_count_, tile.slot + 1);
      if (written) program_.written_slots_ |= uint64_t{1} << tile.slot;
    }
    return tile;
  }

  Operand ReadArgument(ArgumentKind kind) {
    const Operand argument = ReadOperand();
    if (kind == ArgumentKind::kInteger) return argument;
    const int64_t first = kind == ArgumentKind::kPipe ? 1 : 0;
    int64_t last = UINT32_MAX;
    if (kind == ArgumentKind::kPipe) last = static_cast<int64_t>(Pipe::kAll);
    if (!WordsOf(kind).empty()) last = std::ssize(WordsOf(kind)) - 1;
    if (argument.reg != 0 || argument.constant < first || argument.constant > last) {
      Fail("STRUCT_ARGUMENT: a pipe, test, mode or float is not a valid constant");
    }
    return argument;
  }

  /// Links loop with end_loop both ways, if with its else or end_if, and else with its end_if.
  void Nest(Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    const auto index = static_cast<uint32_t>(instructions_);
    if (opcode == Opcode::kEndLoop || opcode == Opcode::kElse || opcode == Opcode::kEndIf) {
      const Open open = depth_ > 0 ? open_[--depth_] : Open{};
      const bool closes =
          opcode == Opcode::kEndLoop
              ? open.opcode == Opcode::kLoop
              : open.opcode == Opcode::kIf || (open.opcode == Opcode::kElse && opcode == Opcode::kEndIf);
      if (!closes) return Fail("STRUCT_NESTING: it closes no open loop or if");
      instruction.partner = open.index;
      if (store_) program_.instructions_[open.index].partner = index;
    }
    if (opcode == Opcode::kLoop || opcode == Opcode::kIf || opcode == Opcode::kElse) {
      if (depth_ == kMaxNesting) return Fail("STRUCT_NESTING: loops and ifs nest more than 16 deep");
      open_[depth_++] = {opcode, index};
    }
  }

  void ReadInstruction() {
    const InstructionInfo* info = FindInstruction(Number());
    if (info == nullptr) return Fail("BCODE_OPCODE: this runtime has no instruction with that number");
    if (store_ && !Fits(*info)) return Fail("BCODE_CHANGED: the bytecode changed while it was read");
    Instruction instruction{.opcode = info->opcode};
    if (info->has_result) {
      instruction.result = Register();
      if (instruction.result == 0) Fail("STRUCT_RESULT: register 0 cannot be written");
    }
    if (store_) {
      instruction.tiles = {program_.tiles_.data() + tiles_, info->tiles.size()};
      instruction.arguments = {program_.arguments_.data() + arguments_, info->arguments.size()};
    }
    for (size_t index = 0; index < info->tiles.size(); ++index, ++tiles_) {
      const TileOperand tile = ReadTile(info->writes(index));
      if (store_) program_.tiles_[tiles_] = tile;
    }
    for (const ArgumentRole& role : info->arguments) {
      const Operand argument = ReadArgument(role.kind);
      if (store_) program_.arguments_[arguments_] = argument;
      ++arguments_;
    }
    program_.multiplies_ |= info->pipe == Pipe::kCube || info->opcode == Opcode::kTWindowMul;
    Nest(instruction);
    if (store_) program_.instructions_[instructions_] = instruction;
    ++instructions_;
  }

  /// In case the bytes change between the two readings.
  bool Fits(const InstructionInfo& info) const {
    return instructions_ < program_.instructions_.size() &&
           tiles_ + info.tiles.size() <= program_.tiles_.size() &&
           arguments_ + info.arguments.size() <= program_.arguments_.size();
  }

  std::span<const uint8_t> bytes_;
  Program& program_;
  bool store_;
  Status fault_;
  size_t instructions_ = 0;
  size_t tiles_ = 0;
  size_t arguments_ = 0;
  std::array<Open, kMaxNesting> open_{};
  size_t depth_ = 0;
};

[[gnu::cold]] Result<Program> Program::Decode(std::span<const uint8_t> bytecode) {
  Program program;
  Decoder counter(bytecode, program, false);
  OMLITE_TRY(counter.Run());
  OMLITE_TRY(counter.Allocate());
  OMLITE_TRY(Decoder(bytecode, program, true).Run());
  return program;
}

}  // namespace omlite::isa

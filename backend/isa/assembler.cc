#include "omlite/backend/isa/assembler.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "omlite/backend/isa/encoder.h"
#include "omlite/backend/isa/text.h"
#include "omlite/base/error.h"

namespace omlite::isa {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordCharacter(char c) { return IsDigit(c) || (c >= 'a' && c <= 'z') || c == '_'; }

/// Reads one line. After its first fault it is at the end, and what it returns is of no use.
class LineParser {
 public:
  LineParser(std::string_view line, int number)
      : start_(line.data()), rest_(line.substr(0, line.find('#'))), number_(number) {}

  const Status& fault() const { return fault_; }

  bool AtEnd() {
    SkipBlanks();
    return rest_.empty();
  }

  bool Take(std::string_view symbol) {
    SkipBlanks();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void ReadLocalSizes(LocalSizes& sizes) {
    while (!AtEnd()) {
      const auto space = FindSpace(PeekWord());
      if (!space || !IsLocal(*space)) return Expected("PARSE_LOCATION", "a local buffer");
      Word();
      Need("=");
      sizes[Index(*space)] = Bounded(0, int64_t{1} << 30, "a size up to 1073741824");
    }
  }

  Statement ReadStatement() {
    Statement statement;
    if (Take("%")) {
      statement.result = Register();
      Need("=");
    }
    const InstructionInfo* info = FindInstruction(PeekWord());
    if (info == nullptr) {
      Expected("PARSE_OPCODE", "an instruction");
      return statement;
    }
    if (info->has_result != (statement.result != 0)) {
      Fail("STRUCT_RESULT",
           fmt::format("{} {}", info->name,
                       info->has_result ? "needs a result, as in '%1 = '" : "has no result"));
    }
    Word();
    statement.opcode = info->opcode;
    ReadOperands(*info, statement);
    return statement;
  }

 private:
  void SkipBlanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size())); }

  void Fail(const char* id, std::string_view what) {
    if (fault_.ok()) {
      fault_ = Error(Code::kInvalidArgument, "{}: {} (line {}, column {})", id, what, number_,
                     rest_.data() - start_ + 1);
    }
    rest_.remove_prefix(rest_.size());
  }

  void Expected(const char* id, std::string_view what) {
    std::string found =
        AtEnd() ? "" : std::string(rest_.substr(0, std::clamp<size_t>(PeekWord().size(), 1, 32)));
    std::ranges::replace_if(found, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    Fail(id,
         fmt::format("expected {}, found {}", what, found.empty() ? "the line's end" : "'" + found + "'"));
  }

  void Need(std::string_view symbol) {
    if (!Take(symbol)) Expected("PARSE_SYNTAX", fmt::format("'{}'", symbol));
  }

  std::string_view PeekWord() {
    SkipBlanks();
    return {rest_.begin(), std::ranges::find_if_not(rest_, IsWordCharacter)};
  }

  std::string_view Word() {
    const std::string_view word = PeekWord();
    rest_.remove_prefix(word.size());
    return word;
  }

  template <typename T>
  T Number(const char* what, auto... base) {
    SkipBlanks();
    T value{};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base...);
    if (error != std::errc()) {
      Expected("PARSE_NUMBER", what);
    } else {
      rest_.remove_prefix(end - rest_.data());
    }
    return value;
  }

  int64_t Bounded(int64_t lowest, int64_t highest, const char* what) {
    const std::string_view before = rest_;
    const auto value = Number<int64_t>(what);
    if (value >= lowest && value <= highest) return value;
    rest_ = before;
    Expected("PARSE_NUMBER", what);
    return lowest;
  }

  uint16_t Register() { return Bounded(1, kMaxRegisters - 1, "a register from 1 to 1023"); }

  Operand ReadOperand() {
    const char* what = "a whole number or a register";
    if (!Take("%")) return {Number<int64_t>(what)};
    const uint16_t reg = Register();
    const bool has_constant = Take("+") || rest_.starts_with('-');
    return {has_constant ? Number<int64_t>(what) : 0, reg};
  }

  Operand ReadFloat() {
    if (Take("0x")) return {Number<uint32_t>("32 bits in hexadecimal", 16)};
    return {std::bit_cast<uint32_t>(Number<float>("a number that fits f32"))};
  }

  void ReadPair(std::string_view brackets, Operand& first, Operand& second) {
    Need(brackets.substr(0, 1));
    first = ReadOperand();
    Need(",");
    second = ReadOperand();
    Need(brackets.substr(1));
  }

  DataType ReadType() {
    const auto type = DataTypeFromName(PeekWord());
    if (!type) Expected("PARSE_TYPE", "an element type");
    Word();
    return type.value_or(DataType::kF32);
  }

  void ReadLocation(TileOperand& tile) {
    if (Take("gm")) {
      tile.space = Space::kGlobal;
      tile.slot = Bounded(0, kMaxSlots - 1, "a slot from 0 to 63");
      return;
    }
    const auto space = FindSpace(PeekWord());
    if (!space) Expected("PARSE_LOCATION", "a tile, such as ub@64:f32[4,8] or f32(0.5)[4,8]");
    Word();
    tile.space = space.value_or(Space::kNone);
  }

  TileOperand ReadValue() {
    TileOperand tile{.space = Space::kImmediate, .dtype = ReadType()};
    Need("(");
    tile.offset = tile.dtype == DataType::kF32 ? ReadFloat() : ReadOperand();
    Need(")");
    ReadPair("[]", tile.rows, tile.cols);
    return tile;
  }

  TileOperand ReadTile() {
    if (DataTypeFromName(PeekWord())) return ReadValue();
    TileOperand tile;
    ReadLocation(tile);
    if (tile.space == Space::kNone) return tile;
    if (Take("@")) tile.offset = ReadOperand();
    Need(":");
    tile.dtype = ReadType();
    ReadPair("[]", tile.rows, tile.cols);
    tile.row_stride = tile.cols;
    tile.col_stride = {1};
    if (Take("panels")) tile.layout = TileLayout::kPanels;
    if (tile.layout == TileLayout::kPanels || rest_.starts_with('{')) {
      ReadPair("{}", tile.row_stride, tile.col_stride);
    }
    return tile;
  }

  Operand ReadArgument(ArgumentKind kind) {
    if (kind == ArgumentKind::kInteger) return ReadOperand();
    if (kind == ArgumentKind::kFloat) return ReadFloat();
    if (kind == ArgumentKind::kPipe) {
      const Pipe pipe = FindPipe(PeekWord()).value_or(Pipe::kNone);
      if (pipe == Pipe::kNone) Expected("PARSE_ARGUMENT", "s, mte1, mte2, mte3, m, v, fix or all");
      Word();
      return {static_cast<int64_t>(pipe)};
    }
    const auto words = WordsOf(kind);
    const auto found = std::find(words.begin(), words.end(), PeekWord());
    if (found == words.end()) {
      std::string choices = "one of";
      for (const char* word : words) choices += fmt::format(" {}", word);
      Expected("PARSE_ARGUMENT", choices);
    }
    Word();
    return {found - words.begin()};
  }

  void ReadNamed(const InstructionInfo& info, std::string_view name, Statement& statement) {
    for (size_t index = 0; index < info.tiles.size(); ++index) {
      if (!IsNamed(info.tiles[index]) || name != info.tiles[index].name) continue;
      statement.tiles[index] = ReadTile();
      return;
    }
    for (size_t index = 0; index < info.arguments.size() && NamesArguments(info); ++index) {
      if (name != info.arguments[index].name) continue;
      statement.arguments[index] = ReadArgument(info.arguments[index].kind);
      return;
    }
    Fail("STRUCT_ATTRIBUTE", fmt::format("{} has no operand called '{}'", info.name, name));
  }

  void ReadOperands(const InstructionInfo& info, Statement& statement) {
    bool first = true;
    const auto begin_operand = [&](const char* name) {
      if (AtEnd()) Fail("STRUCT_ARITY", fmt::format("{} lacks its operand '{}'", info.name, name));
      if (!std::exchange(first, false)) Need(",");
    };
    for (const TileRole& role : info.tiles) {
      if (!IsNamed(role)) begin_operand(role.name);
      statement.tiles.push_back(IsNamed(role) ? TileOperand{} : ReadTile());
    }
    for (const ArgumentRole& role : info.arguments) {
      if (!NamesArguments(info)) begin_operand(role.name);
      statement.arguments.push_back(NamesArguments(info) ? Operand{role.usual} : ReadArgument(role.kind));
    }
    std::vector<std::string_view> seen;
    while (!AtEnd()) {
      begin_operand("");
      const std::string_view name = Word();
      if (!Take("=")) return Fail("STRUCT_ARITY", fmt::format("{} has too many operands", info.name));
      if (std::ranges::count(seen, name) != 0) {
        return Fail("STRUCT_ATTRIBUTE", fmt::format("'{}' is given twice", name));
      }
      seen.push_back(name);
      ReadNamed(info, name, statement);
    }
  }

  const char* start_;
  std::string_view rest_;
  int number_;
  Status fault_;
};

}  // namespace

std::string Disassemble(const Program& program, bool numbered) {
  std::string text;
  for (size_t space = Index(Space::kL1); space < kSpaceCount; ++space) {
    if (program.local_sizes()[space] == 0) continue;
    text += fmt::format("{} {}={}", text.empty() ? ".local" : "", Name(static_cast<Space>(space)),
                        program.local_sizes()[space]);
  }
  if (!text.empty()) text += '\n';
  size_t depth = 0;
  size_t number = 0;
  for (const Instruction& instruction : program.instructions()) {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::kEndLoop || opcode == Opcode::kElse || opcode == Opcode::kEndIf) --depth;
    Text line;
    line.Add("%*s", static_cast<int>(2 * depth), "");
    line.Add(instruction);
    text += numbered ? fmt::format("{:<48} # {}\n", line.view(), number++) : fmt::format("{}\n", line.view());
    if (opcode == Opcode::kLoop || opcode == Opcode::kElse || opcode == Opcode::kIf) ++depth;
  }
  return text;
}

Result<std::vector<uint8_t>> Assemble(std::string_view text, int first_line) {
  LocalSizes sizes{};
  std::vector<Statement> statements;
  for (int number = first_line; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    LineParser parser(line, number);
    if (parser.Take(".local")) {
      parser.ReadLocalSizes(sizes);
    } else if (!parser.AtEnd()) {
      statements.push_back(parser.ReadStatement());
    }
    OMLITE_TRY(parser.fault());
  }
  std::vector<uint8_t> bytecode = Encode(sizes, statements);
  if (const auto program = Program::Decode(bytecode); !program) {
    return Status(Code::kInvalidArgument, program.message());
  }
  return bytecode;
}

}  // namespace omlite::isa

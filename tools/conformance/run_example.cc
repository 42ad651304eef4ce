#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "omlite/backend/aicore/footprint.h"
#include "omlite/backend/isa/encoder.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/backend/isa/text.h"
#include "omlite/base/error.h"
#include "omlite/base/narrow_float.h"
#include "omlite/base/sizes.h"
#include "omlite/engine/float_mode.h"
#include "omlite/tools/conformance/parts.h"

namespace omlite::tools {
namespace {

using isa::Space;

/// All bits set: a NaN in every floating-point type.
constexpr std::byte kPoison{0xFF};

int64_t PlaceOf(const ExampleTile& tile, int64_t row, int64_t col) {
  const int64_t across = tile.layout == isa::TileLayout::kPanels
                             ? (col / isa::kPanelWidth * tile.col_stride) + (col % isa::kPanelWidth)
                             : col * tile.col_stride;
  return ((row * tile.row_stride) + across) * SizeOf(tile.dtype);
}

int64_t RoomFor(const ExampleTile& tile) {
  return tile.values.empty()
             ? 0
             : PlaceOf(
                   tile, tile.rows - 1,
                   RoundUp(tile.cols, tile.layout == isa::TileLayout::kPanels ? isa::kPanelWidth : 1) - 1) +
                   SizeOf(tile.dtype);
}

int64_t ToBits(DataType type, double value) {
  if (type == DataType::kF32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return IsFloat(type) ? EncodeNarrowFloat(type, value) : static_cast<int64_t>(value);
}

double FromBytes(DataType type, const std::byte* data) {
  int64_t bits = 0;
  std::memcpy(&bits, data, SizeOf(type));
  if (type == DataType::kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (IsFloat(type)) return DecodeNarrowFloat(type, bits);
  const int unused = IsSignedInteger(type) ? 64 - BitsOf(type) : 0;
  return static_cast<double>((bits << unused) >> unused);
}

bool Agrees(DataType type, double got, Expected expected) {
  if (std::isnan(expected.value) || std::isnan(got)) return std::isnan(expected.value) && std::isnan(got);
  if (type != DataType::kF32) return got == expected.value;
  const double rounded = static_cast<float>(expected.value);
  if (std::isinf(rounded) || std::isinf(got)) return got == rounded;
  // An approximation that is subnormal has few digits, and may be wrong in the last.
  const double last_digit = expected.slack > 0 ? std::numeric_limits<float>::denorm_min() : 0;
  return std::fabs(got - rounded) <= (std::isfinite(expected.slack) ? expected.slack : 0) + last_digit;
}

/// An example as a program, with all its memory in one piece: the local buffers, then one global slot.
class Bench final : aicore::Observer, aicore::RunVisitor {
 public:
  Bench(const Example& example, const Profile& profile) : example_(example), profile_(profile) {
    isa::Statement statement{example.opcode};
    for (const ExampleTile& tile : example.tiles) {
      statement.tiles.push_back(tile.is_result ? statement.tiles[0] : Place(tile));
    }
    for (const int64_t argument : example.arguments) statement.arguments.push_back({argument});
    bytecode_ = isa::Encode(sizes_, {&statement, 1});
    program_ = *isa::Program::Decode(bytecode_);
    int64_t total = 0;
    for (size_t space = Index(Space::kL1); space < isa::kSpaceCount; ++space) {
      starts_[space] = std::exchange(total, total + RoundUp(sizes_[space], kAlignment));
    }
    starts_[Index(Space::kGlobal)] = total;
    bytes_ = total + sizes_[Index(Space::kGlobal)];
  }

  const std::vector<uint8_t>& bytecode() const { return bytecode_; }
  const isa::Program& program() const { return program_; }

  /// With `poisons`, only the bytes that check mode takes the instruction to touch hold values.
  std::string FaultOfRun(const simd::Target& target, const std::vector<Expected>& expected, bool poisons) {
    storage_.assign(bytes_ + kAlignment, kPoison);
    memory_ = storage_.data() + (-reinterpret_cast<uintptr_t>(storage_.data()) % kAlignment);
    for (size_t index = 0; index < example_.tiles.size(); ++index) Fill(index);
    std::vector<std::byte> before(memory_, memory_ + bytes_);
    const aicore::GlobalBuffer global = {memory_ + starts_[Index(Space::kGlobal)],
                                         sizes_[Index(Space::kGlobal)]};
    if (const Status status = Run({program_, profile_, {&global, 1}, &target}, poisons); !status)
      return status.message();

    const ExampleTile& dst = example_.tiles[0];
    for (int64_t item = 0; item < dst.rows * dst.cols; ++item) {
      const int64_t place = StartOf(0) + PlaceOf(dst, item / dst.cols, item % dst.cols);
      const bool is_written = !poisons || written_[place];
      const double got = FromBytes(dst.dtype, is_written ? memory_ + place : &before[place]);
      if (!Agrees(dst.dtype, got, expected[item])) {
        return fmt::format("on {}, element [{}, {}] is {}, and should be {}", target.name, item / dst.cols,
                           item % dst.cols, got, expected[item].value);
      }
      std::memcpy(&before[place], memory_ + place, SizeOf(dst.dtype));
    }
    // A copy may fill the unused columns of its last panel.
    if (poisons || dst.layout == isa::TileLayout::kPanels ||
        std::equal(before.begin(), before.end(), memory_))
      return "";
    return fmt::format("on {}, bytes outside the valid region changed", target.name);
  }

 private:
  isa::TileOperand Place(const ExampleTile& tile) {
    if (!tile.present()) return {};
    isa::TileOperand operand{tile.space,  tile.dtype,        tile.layout,      0, {}, {tile.rows},
                             {tile.cols}, {tile.row_stride}, {tile.col_stride}};
    if (tile.space == Space::kImmediate) {
      operand.offset = {ToBits(tile.dtype, tile.values[0])};
    } else {
      int64_t& size = sizes_[Index(tile.space)];
      operand.offset = {RoundUp(size, std::max<int64_t>(profile_.buffer(tile.space).alignment, 8))};
      const int64_t fractals =
          profile_.buffer(tile.space).Occupied(tile.rows, tile.cols, tile.dtype, tile.layout);
      size = operand.offset.constant + std::max(RoomFor(tile) + 8, fractals);
    }
    return operand;
  }

  int64_t StartOf(size_t index) const {
    const isa::TileOperand& operand = program_.instructions()[0].tiles[index];
    return starts_[Index(operand.space)] + operand.offset.constant;
  }

  void Fill(size_t index) {
    const ExampleTile& tile = example_.tiles[index];
    for (int64_t item = 0; tile.space >= Space::kGlobal && item < tile.rows * tile.cols; ++item) {
      const int64_t bits = ToBits(tile.dtype, tile.values[item]);
      std::memcpy(memory_ + StartOf(index) + PlaceOf(tile, item / tile.cols, item % tile.cols), &bits,
                  SizeOf(tile.dtype));
    }
  }

  Status Run(const aicore::Launch& launch, bool poisons) {
    engine::FloatMode mode;
    mode.FlushDenormals(launch.program.multiplies());
    return aicore::RunBlock(launch, 0, memory_, poisons ? this : nullptr);
  }

  Status OnIssue(const aicore::Issue& issue) override {
    touched_.assign(bytes_, false);
    for (size_t index = 0; index < example_.tiles.size(); ++index) {
      const Space space = example_.tiles[index].space;
      visited_start_ = starts_[Index(space)];
      if (space >= Space::kGlobal) VisitFootprint(issue, index, true, *this);
      if (index == 0) written_ = std::exchange(touched_, std::vector<bool>(bytes_));
    }
    for (int64_t place = 0; place < bytes_; ++place) {
      if (!touched_[place]) memory_[place] = kPoison;
    }
    return Ok();
  }

  void Visit(int64_t begin, int64_t end) override {
    std::fill(touched_.begin() + visited_start_ + begin, touched_.begin() + visited_start_ + end, true);
  }

  const Example& example_;
  const Profile& profile_;
  isa::LocalSizes sizes_{};
  isa::LocalSizes starts_{};
  int64_t bytes_ = 0;
  std::vector<uint8_t> bytecode_;
  isa::Program program_;
  std::vector<std::byte> storage_;
  std::byte* memory_ = nullptr;
  std::vector<bool> touched_;
  std::vector<bool> written_;
  int64_t visited_start_ = 0;
};

/// The id of the diagnostic that the profile's own lists call for; empty if they allow the example.
std::string_view RefusalOf(const Example& example, const Profile& profile) {
  const isa::InstructionInfo& info = InfoOf(example.opcode);
  if (!profile.has(example.opcode)) return "LEGAL_PROFILE";
  if (info.pipe == isa::Pipe::kCube && info.tiles[1].type == isa::TypeRule::kCube &&
      !profile.cube_has(example.tiles[1].dtype))
    return "LEGAL_DTYPE";
  if (info.tiles[0].type == isa::TypeRule::kVector && !profile.vector_has(DataType::kF32))
    return "LEGAL_DTYPE";
  const bool lacks_path = info.pipe == isa::Pipe::kNone &&
                          profile.path(example.tiles[1].space, example.tiles[0].space) == isa::Pipe::kNone;
  return lacks_path ? "LEGAL_PATH" : "";
}

}  // namespace

void RunExample(const Example& example, const Profile& profile, const std::vector<simd::Target>& targets,
                ConformanceReport& report) {
  Bench bench(example, profile);
  isa::Text text;
  text.Add(bench.program().instructions()[0]);
  const std::string name(text.view());
  const Status legal = CheckLegal(bench.program(), profile);
  const std::string_view message = legal.message();
  if (message.starts_with("LEGAL_CAPACITY")) {
    ++report.skipped;
    return;
  }
  const std::string_view refusal = RefusalOf(example, profile);
  report.Add(1, Dimension::kLegality, name,
             message.substr(0, message.find(':')) == refusal
                 ? ""
                 : fmt::format("wanted '{}', got '{}'", refusal, message));
  if (!legal) return;
  const std::vector<Expected> expected = Reference(example);
  for (const simd::Target& target : targets)
    report.Add(2, Dimension::kSemantics, name, bench.FaultOfRun(target, expected, false));
  report.Add(3, Dimension::kSemantics, name, FaultOfRoundTrip(bench.bytecode()));
  report.Add(3, Dimension::kOrdering, name + " (the bytes that check mode follows)",
             bench.FaultOfRun(targets[0], expected, true));
}

}  // namespace omlite::tools

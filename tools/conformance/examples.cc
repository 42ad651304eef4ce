// The instructions and values that the reference judges.

#include <bit>
#include <cmath>
#include <limits>

#include "omlite/backend/isa/block_format.h"
#include "omlite/backend/isa/table.h"
#include "omlite/base/narrow_float.h"
#include "omlite/base/sizes.h"
#include "omlite/tools/conformance/parts.h"

namespace omlite::tools {
namespace {

using enum isa::Opcode;
using enum DataType;
using isa::Opcode;
using isa::Space;
using Numbers = std::vector<int64_t>;

constexpr float kInfinite = std::numeric_limits<float>::infinity();
constexpr int64_t kWidths[] = {1, 3, 8, 15, 16, 17, 33, 70};
constexpr float kEdges[] = {0,       -0.0F, 1,         -1,         0.5F,
                            -1.5F,   2.5F,  1e-7F,     -1e-20F,    3.9F,
                            -5.5F,   9.9F,  87.3F,     -87.3F,     88.6F,
                            -88.6F,  -104,  200,       -200,       65504,
                            65520,   1e30F, 3.4e38F,   -3.4e38F,   1e-40F,
                            -3e-42F, -97,   kInfinite, -kInfinite, std::numeric_limits<float>::quiet_NaN()};

int64_t BitsOfFloat(float value) { return std::bit_cast<uint32_t>(value); }

Numbers Bounds(bool clamps) {
  return {BitsOfFloat(clamps ? -1 : -kInfinite), BitsOfFloat(clamps ? 2 : kInfinite)};
}

Numbers Joined(Numbers first, const Numbers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class ExampleMaker {
 public:
  explicit ExampleMaker(const Profile& profile) : profile_(profile) {}

  std::vector<Example> Make() && {
    for (const int64_t cols : kWidths) {
      for (const isa::InstructionInfo& info : isa::AllInstructions()) {
        if (info.family == isa::Family::kElementwise) AddElementwise(info, cols);
        if (info.family == isa::Family::kReduce) AddReductions(info, cols);
      }
      AddRequantizing(cols);
      AddCopies(cols);
      AddIndexed(cols);
      AddProducts(cols);
      if (profile_.in_place) AddUnpackedProducts(cols);
      AddBlockFormats(cols);
      AddWindows(cols);
      AddWinograd(cols);
      AddScreens(cols);
    }
    AddLongLines();
    AddBlocks({4, 96, true}, true, {2, 2200, 3});
    AddBlocks({4, 32, false}, true, {27, 64, 18});
    AddBlocks({16, 1, false}, false, {1, 601, 18});
    for (const auto [rows, channels, cols] :
         {std::array{31, 401, 20}, {31, 1383, 35}, {201, 3, 70}, {2, 5, 1030}})
      AddBytes(rows, rows, channels, cols, {rows, rows, 1, 1, 1, 1, 1, 1, 0, 0, 0});
    for (const DataType half : {kF16, kBf16}) AddEveryHalf(half);
    return std::move(examples_);
  }

 private:
  int64_t Draw(int64_t low, int64_t high) {
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return low + static_cast<int64_t>((state_ >> 24U) % static_cast<uint64_t>(high - low + 1));
  }

  double DrawValue(DataType type) {
    if (type == kBool) return static_cast<double>(Draw(0, 1));
    if (type == kF32) return static_cast<double>(Draw(-(1 << 22), 1 << 22)) / (1 << 20);
    if (IsFloat(type)) return static_cast<double>(Draw(-128, 128)) / 32;
    const int64_t count = int64_t{1} << std::min(BitsOf(type), 36);
    return static_cast<double>(IsSignedInteger(type) ? Draw(-count / 2, (count / 2) - 1)
                                                     : Draw(0, count - 1));
  }

  /// Random values, in rows with a gap after each. Where the profile has no such buffer, global memory
  /// serves.
  ExampleTile Random(Space space, DataType type, int64_t rows, int64_t cols) {
    if (profile_.in_place && IsLocal(space) && profile_.buffer(space).bytes == 0) space = Space::kGlobal;
    ExampleTile tile{space, type, isa::TileLayout::kStrided, rows, cols, RoundUp(cols, 8) + (8 * Draw(0, 1)),
                     1};
    for (int64_t item = 0; item < rows * cols; ++item) tile.values.push_back(DrawValue(type));
    return tile;
  }
  ExampleTile Ub(DataType type, int64_t rows, int64_t cols) { return Random(Space::kUb, type, rows, cols); }

  ExampleTile Between(ExampleTile tile, int64_t low, int64_t high) {
    for (double& value : tile.values) value = static_cast<double>(Draw(low, high));
    return tile;
  }

  static ExampleTile InPanels(ExampleTile tile) {
    tile.layout = isa::TileLayout::kPanels;
    tile.row_stride = isa::kPanelWidth;
    tile.col_stride = (tile.rows + 1) * isa::kPanelWidth;
    return tile;
  }

  static ExampleTile Transposed(ExampleTile tile) {
    tile.row_stride = 1;
    tile.col_stride = tile.rows + 1;
    return tile;
  }

  static ExampleTile Repeated(ExampleTile tile, bool down, bool across) {
    for (int64_t item = 0; item < tile.rows * tile.cols; ++item) {
      tile.values[item] = tile.at(down ? 0 : item / tile.cols, across ? 0 : item % tile.cols);
    }
    if (down) tile.row_stride = 0;
    if (across) tile.col_stride = 0;
    if (down && across) tile.space = Space::kImmediate;
    return tile;
  }

  static ExampleTile Itself(ExampleTile result) {
    result.is_result = true;
    return result;
  }

  void Add(Opcode opcode, std::vector<ExampleTile> tiles, Numbers arguments = {}) {
    examples_.push_back({opcode, std::move(tiles), std::move(arguments)});
  }

  /// The types of the result and of the first source.
  static std::vector<std::pair<DataType, DataType>> TypesOf(const isa::InstructionInfo& info) {
    if (info.opcode == kTCvt) {
      return {{kF16, kF32},  {kBf16, kF32}, {kBool, kF32}, {kF32, kF16}, {kF32, kBf16},
              {kF32, kBool}, {kF32, kU8},   {kF32, kI8},   {kF32, kI32}, {kF32, kI64}};
    }
    if (info.opcode == kTCvtRound)
      return {{kF32, kF32}, {kF16, kF32}, {kBf16, kF32}, {kI8, kF32}, {kU16, kF32}, {kI32, kF32}};
    std::vector<std::pair<DataType, DataType>> wholes;
    for (const DataType type : {kBool, kI8, kU8, kI32, kI64}) {
      if (info.opcode == kTWhole) wholes.emplace_back(type, type);
      if (info.opcode == kTWholeCmp) wholes.emplace_back(kBool, type);
      if (info.opcode == kTWholeSel) wholes.emplace_back(type, kBool);
      if (info.opcode != kTCast) continue;
      wholes.emplace_back(kF32, type);
      for (const DataType from : {kBool, kI8, kU8, kI32, kI64, kF32}) wholes.emplace_back(type, from);
    }
    if (!wholes.empty()) return wholes;
    if (info.opcode == kTQuant) return {{kI8, kF32}, {kU8, kF32}};
    if (info.opcode == kTDequant) return {{kF32, kI8}, {kF32, kU8}, {kF32, kI32}};
    if (info.opcode == kTCmp) return {{kBool, kF32}};
    if (info.opcode == kTSel) return {{kF32, kBool}};
    if (info.tiles[0].type == isa::TypeRule::kInteger)
      return {{kI8, kI8}, {kU16, kU16}, {kI32, kI32}, {kU32, kU32}};
    return {{kF32, kF32}};
  }

  /// The type of a later source.
  static DataType TypeOf(isa::TypeRule rule, DataType to, DataType from) {
    if (rule == isa::TypeRule::kSame) return to;
    return rule == isa::TypeRule::kWhole ? from : kF32;
  }

  void AddAffine(int64_t cols) {
    for (const DataType to : {kF32, kF16, kI8, kU8, kI16}) {
      for (const DataType from : {kF32, kBf16, kI32, kI8, kU8}) {
        const ExampleTile b = Draw(0, 1) == 0 ? Ub(kU8, 3, cols) : ExampleTile{};
        Add(kTAffine,
            {Ub(to, 3, cols), Ub(from, 3, cols), Repeated(Ub(kF32, 3, cols), true, cols % 2 == 0),
             Ub(kF32, 3, cols), b},
            Joined({std::bit_cast<uint32_t>(0.375F), 3}, Bounds(Draw(0, 1) == 0)));
      }
    }
  }

  /// The forms of taffine that integer networks use, for which a CPU has code of its own.
  void AddRequantizing(int64_t cols) {
    constexpr int64_t kRows = 18;
    const auto uniform = [&](int64_t value) {
      return Repeated(Between(Ub(kF32, kRows, cols), value, value), true, true);
    };
    for (const DataType bytes : {kI8, kU8}) {
      for (const DataType sums : {kF32, kI32}) {
        Add(kTAffine,
            {Ub(bytes, kRows, cols),
             Between(Ub(sums, kRows, cols), -90, 90),
             Repeated(Ub(kF32, kRows, cols), true, Draw(0, 1) == 0),
             Repeated(Ub(kF32, kRows, cols), true, false),
             {}},
            Joined({0, Draw(-128, 255)}, Bounds(Draw(0, 3) == 0)));
      }
      for (const DataType wide : {kF32, kI16})
        Add(kTAffine,
            {Ub(wide, kRows, cols), Ub(bytes, kRows, cols), uniform(1), uniform(Draw(-255, 128)), {}},
            Joined({0, 0}, Bounds(false)));
    }
  }

  void AddElementwise(const isa::InstructionInfo& info, int64_t cols) {
    if (info.opcode == kTAffine) return AddAffine(cols);
    const int64_t choices = info.arguments.size() == 1 ? std::ssize(WordsOf(info.arguments[0].kind)) : 1;
    for (const auto& [to, from] : TypesOf(info)) {
      for (int64_t choice = 0; choice < choices; ++choice) {
        const Numbers arguments =
            info.opcode == kTClamp ? Bounds(true) : Numbers(info.arguments.size(), choice);
        std::vector<ExampleTile> tiles = {Ub(to, 3, cols), Ub(from, 3, cols)};
        while (tiles.size() < info.tiles.size())
          tiles.push_back(Ub(TypeOf(info.tiles[tiles.size()].type, to, from), 3, cols));
        // Few values, so that some are 0, -1 or equal, and a product of i64 fits the reference's doubles.
        if ((info.opcode == kTWhole || info.opcode == kTWholeCmp) && (from == kI64 || cols % 2 == 1) &&
            from != kBool) {
          for (size_t index = cols % 4 == 1 ? 1 : 2; index <= 2; ++index)
            tiles[index] = Between(tiles[index], IsSignedInteger(from) ? -3 : 0, 3);
        }
        if (info.opcode == kTShl || info.opcode == kTShr)
          tiles[2] = Between(tiles[2], IsSignedInteger(to) ? -1 : 0, 34);
        Add(info.opcode, tiles, arguments);
        if (from == kF32 && cols <= 17) AddEdges(info.opcode, tiles, arguments);
        if (to == from) tiles[1] = Itself(tiles[0]);
        if (info.tiles.back().form == isa::Form::kBroadcast && !tiles.back().is_result) {
          tiles.back() = Repeated(tiles.back(), cols % 3 != 0, cols % 3 != 1);
        }
        Add(info.opcode, tiles, arguments);
      }
    }
  }

  /// Each edge value as the first source, against other ones as the second.
  void AddEdges(Opcode opcode, std::vector<ExampleTile> tiles, const Numbers& arguments) {
    const int64_t cols = tiles[0].cols;
    // Where the product overflows, a fused multiply-add and a plain one may both be right.
    if (opcode == kTFma || opcode == kTAxpy) return;
    for (size_t index = 0; index < tiles.size(); ++index) {
      tiles[index] = Ub(tiles[index].dtype, std::ssize(kEdges), cols);
      for (int64_t item = 0; (index == 1 || index == 2) && item < std::ssize(kEdges) * cols; ++item) {
        const int64_t edge = (item / cols) + (index == 2 ? (item % cols) + (3 * cols) : 0);
        tiles[index].values[item] = kEdges[edge % std::ssize(kEdges)];
      }
    }
    Add(opcode, std::move(tiles), arguments);
  }

  /// Widens every half value, and narrows it and the ties above it back.
  void AddEveryHalf(DataType half) {
    constexpr int64_t kAtOnce = 256;
    for (int64_t first = 0; first < 65536; first += kAtOnce) {
      ExampleTile narrow = Ub(half, 1, kAtOnce);
      ExampleTile wide = Ub(kF32, 4, kAtOnce);
      for (int64_t at = 0; at < kAtOnce; ++at) {
        const double value = narrow.values[at] = DecodeNarrowFloat(half, first + at);
        const auto tie = static_cast<float>((value + DecodeNarrowFloat(half, first + at + 1)) / 2);
        wide.values[at] = value;
        wide.values[kAtOnce + at] = tie;
        wide.values[(2 * kAtOnce) + at] = std::nextafter(tie, kInfinite);
        wide.values[(3 * kAtOnce) + at] = std::nextafter(tie, -kInfinite);
      }
      Add(kTCvt, {Ub(kF32, 1, kAtOnce), narrow});
      Add(kTCvt, {Ub(half, 4, kAtOnce), wide});
    }
  }

  void AddReductions(const isa::InstructionInfo& info, int64_t cols) {
    constexpr int64_t kRows = 5;
    const DataType type = info.tiles[0].type == isa::TypeRule::kI32 ? kI32 : kF32;
    std::vector<ExampleTile> tiles = {Ub(type, info.shapes == isa::ShapeRule::kColReduce ? 1 : kRows,
                                         info.shapes == isa::ShapeRule::kRowReduce ? 1 : cols),
                                      Ub(kF32, kRows, cols)};
    while (tiles.size() < info.tiles.size()) tiles.push_back(Ub(kF32, 1, cols));
    const Numbers arguments(info.arguments.size(), BitsOfFloat(1e-5F));
    if (info.shapes == isa::ShapeRule::kSame) {
      Add(info.opcode, tiles, arguments);
      examples_.back().tiles[1] = Itself(tiles[0]);
    }
    Add(info.opcode, tiles, arguments);
    tiles[1] = Between(tiles[1], 1, 3);
    tiles[1].values[Draw(0, cols - 1)] = std::nan("");
    tiles[1].values[cols + Draw(0, cols - 1)] = -kInfinite;
    Add(info.opcode, tiles, arguments);
  }

  void AddCopy(Opcode opcode, Space to, Space from, int64_t cols) {
    if (profile_.path(from, to) == isa::Pipe::kNone) return;
    for (const DataType type : {kF32, kF16, kU8, kI64}) {
      const ExampleTile dst = Random(to, type, 6, cols);
      const ExampleTile src = Random(from, type, 6, cols);
      Add(opcode, {dst, src});
      Add(opcode, {dst, Transposed(src)});
      Add(opcode, {Transposed(dst), src});
      Add(opcode, {InPanels(dst), cols % 2 == 0 ? InPanels(src) : Transposed(src)});
      Add(opcode, {dst, Repeated(src, cols % 2 == 0, cols % 2 != 0)});
      if (opcode == kTMov && to == from) Add(opcode, {dst, Repeated(src, true, true)});
    }
  }

  void AddCopies(int64_t cols) {
    for (const Opcode opcode : {kTLoad, kTStore, kTMov, kTExtract}) {
      const auto roles = InfoOf(opcode).tiles;
      for (size_t pair = 0; pair < isa::kSpaceCount * isa::kSpaceCount; ++pair) {
        const auto to = static_cast<Space>(pair / isa::kSpaceCount);
        const auto from = static_cast<Space>(pair % isa::kSpaceCount);
        if ((roles[0].spaces & Bit(to)) != 0 && (roles[1].spaces & Bit(from)) != 0 &&
            from != Space::kImmediate) {
          AddCopy(opcode, to, from, cols);
        }
      }
    }
    Add(kTStoreRelu, {Random(Space::kGlobal, kF32, 5, cols), Random(Space::kL0C, kF32, 5, cols)});
    for (const DataType to : {kF32, kF16, kBf16, kI8}) {
      const ExampleTile dst = Random(Space::kGlobal, to, 5, cols);
      Add(kTStoreCvt, {dst, Random(Space::kL0C, kF32, 5, cols), {}}, {cols % 2});
      Add(kTStoreCvt,
          {dst, Between(Random(Space::kL0C, kI32, 5, cols), -99, 99),
           Repeated(Random(Space::kL1, kF32, 5, cols), true, false)},
          {1 - (cols % 2)});
    }
  }

  void AddIndexed(int64_t cols) {
    const DataType index = cols % 2 == 0 ? kI32 : kI64;
    for (const DataType type : {kF32, kU8}) {
      const ExampleTile table = Random(Space::kGlobal, type, 7, cols);
      const ExampleTile rows = Between(Ub(index, 5, 1), -7, 6);
      Add(kMGather, {Ub(type, 5, cols), table, rows});
      Add(kMScatter, {table, Ub(type, 5, cols), rows});
      Add(kTGather, {Ub(type, 3, 9), Ub(type, 3, cols), Between(Ub(index, 3, 9), -cols, cols - 1)});
      Add(kTScatter, {Ub(type, 3, cols), Ub(type, 3, 9), Between(Ub(index, 3, 9), -cols, cols - 1)});
    }
    Add(kTIota, {Ub(kI32, 3, cols)}, {cols == 8 ? INT32_MAX - 3 : -5, cols, 2});
    for (const int64_t choice : {0, 1}) {
      Add(kTTri, {Ub(kBool, 5, cols)}, {Draw(-2, 2), choice});
      ExampleTile unsorted = Between(Ub(kF32, 3, cols), -9, 9);
      unsorted.values[Draw(0, cols - 1)] = std::nan("");
      Add(kTSort, {Ub(kF32, 3, cols), unsorted}, {choice});
      Add(kTArgSort, {Ub(kI32, 3, cols), unsorted}, {choice});
    }
  }

  void AddProducts(int64_t cols) {
    for (const DataType type : {kF32, kF16, kBf16, kI8}) {
      for (const auto& [rows, depth] :
           {std::pair{1, 9}, {2, 0}, {7, 1}, {13, 70}, {50, 16}, {5, cols <= 17 ? 400 : 5}}) {
        const DataType sum = type == kI8 ? kI32 : kF32;
        const bool has_epilogue = profile_.in_place && type == kF32 && Draw(0, 1) == 0;
        const ExampleTile dst = Random(Space::kL0C, sum, rows, cols);
        const bool has_bias =
            (profile_.in_place || profile_.buffer(Space::kBias).bytes > 0) && Draw(0, 1) == 0;
        const ExampleTile addend = has_epilogue ? Random(Space::kL0C, sum, rows, cols) : Itself(dst);
        Add(kTMatMul,
            {dst, Random(Space::kL0A, type, rows, depth), InPanels(Random(Space::kL0B, type, depth, cols)),
             has_bias ? Random(Space::kBias, sum, 1, cols) : ExampleTile{},
             Draw(0, 2) > 0 ? addend : ExampleTile{}},
            Bounds(has_epilogue));
      }
    }
  }

  void AddUnpackedProducts(int64_t cols) {
    for (const auto& [rows, depth] : {std::pair{1, 300}, {2, 0}, {3, 19}, {6, 3}}) {
      const ExampleTile b = Random(Space::kL0B, kF32, depth, cols);
      for (const ExampleTile& lying : {b, Transposed(b)}) {
        Add(kTMatMul,
            {Random(Space::kL0C, kF32, rows, cols), Random(Space::kL0A, kF32, rows, depth), lying,
             Draw(0, 1) == 0 ? Random(Space::kBias, kF32, 1, cols) : ExampleTile{},
             Draw(0, 1) == 0 ? Random(Space::kL0C, kF32, rows, cols) : ExampleTile{}},
            Bounds(Draw(0, 1) == 0));
      }
    }
  }

  /// As tpack_bytes leaves them.
  ExampleTile PackedBytes(const ExampleTile& bytes) {
    ExampleTile packed = InPanels(Random(Space::kL0B, kI32, CeilDiv(bytes.rows, 4) + 1, bytes.cols));
    for (int64_t col = 0; col < bytes.cols; ++col) {
      std::vector<uint32_t> column(packed.rows);
      for (int64_t row = 0; row < bytes.rows; ++row) {
        const auto byte = static_cast<uint32_t>(static_cast<int32_t>(bytes.at(row, col)));
        column[row / 4] |= (byte & 0xFFU) << static_cast<uint32_t>(row % 4 * 8);
        column.back() += byte;
      }
      for (int64_t row = 0; row < packed.rows; ++row)
        packed.values[(row * bytes.cols) + col] = static_cast<int32_t>(column[row]);
    }
    return packed;
  }

  void AddBytes(int64_t rows, int64_t pixels, int64_t channels, int64_t cols, const Numbers& window) {
    const ExampleTile weights = Random(Space::kL1, kI8, window[2] * window[3] * channels, cols);
    const ExampleTile packed = PackedBytes(weights);
    if (weights.rows < 100)
      Add(kTPackBytes, {InPanels(Random(Space::kL0B, kI32, packed.rows, cols)),
                        Draw(0, 1) == 0 ? weights : Transposed(weights)});
    const DataType type = Draw(0, 1) == 0 ? kU8 : kI8;
    ExampleTile a = Random(Space::kL0A, type, pixels, channels);
    if (Draw(0, 1) == 0) a.row_stride = channels;
    Add(kTMatMulBytes,
        {Random(Space::kL0C, kI32, rows, cols), a, packed,
         Draw(0, 2) > 0 ? Random(Space::kBias, kI32, 1, cols) : ExampleTile{},
         Draw(0, 2) > 0 ? ExampleTile{} : Random(Space::kL0C, kI32, rows, cols)},
        Joined(window, {static_cast<int64_t>(DrawValue(type))}));
  }

  ExampleTile Blocks(const isa::BlockFormat& format, int64_t depth, int64_t cols) {
    ExampleTile b = Random(Space::kL0B, kI32, CeilDiv(cols, isa::kPanelWidth), format.PanelWords(depth));
    for (size_t i = 0; i < b.values.size(); ++i) {
      const auto word = static_cast<int64_t>(i) % (format.bytes() / 4);
      // No half may be infinite, and scales are ordinary numbers.
      if (format.bits == 16)
        b.values[i] =
            static_cast<int32_t>(static_cast<uint32_t>(static_cast<int32_t>(b.values[i])) & 0xBFFFBFFFU);
      if (format.bits < 16 && word < isa::kPanelWidth)
        b.values[i] = std::bit_cast<int32_t>(static_cast<float>(DrawValue(kF32) / 256));
    }
    return b;
  }

  /// `sizes` are the rows, depth and columns.
  void AddBlocks(const isa::BlockFormat& format, bool rounds, std::array<int64_t, 3> sizes) {
    const auto [rows, depth, cols] = sizes;
    const Numbers arguments = {format.bits, format.rows, format.has_zeros ? 1 : 0};
    const ExampleTile b = Blocks(format, depth, cols);
    if (!rounds) Add(kTUnpack, {InPanels(Random(Space::kL1, kF32, depth, cols)), b}, arguments);
    Add(kTMatMulBlocks,
        {Random(Space::kL0C, kF32, rows, cols), Random(Space::kL0A, kF32, rows, depth), b,
         Draw(0, 1) > 0 ? Random(Space::kBias, kF32, 1, cols) : ExampleTile{},
         Draw(0, 1) > 0 ? Random(Space::kL0C, kF32, rows, cols) : ExampleTile{}},
        Joined(Joined(arguments, {rounds ? 1 : 0}), Bounds(Draw(0, 3) == 0)));
  }

  void AddBlockFormats(int64_t cols) {
    AddBlocks({16, 1, false}, false, {2, Draw(1, 20), cols});
    for (const bool has_zeros : {false, true}) {
      for (const int64_t bits : {4, 8})
        AddBlocks({bits, 16 * Draw(1, 3), has_zeros}, false, {Draw(1, 2), Draw(1, 70), cols});
      AddBlocks({4, 32 * Draw(1, 2), has_zeros}, true, {Draw(1, 9), Draw(1, 100), cols});
    }
  }

  void AddWindows(int64_t channels) {
    constexpr int64_t kHeight = 5;
    constexpr int64_t kPixels = 19;
    // The arguments of isa::WindowArguments.
    const Numbers windows[] = {{9, 9, 3, 3, 1, 1, 1, 1, 1, 1, 0},  {17, 9, 3, 3, 2, 2, 1, 1, 1, 1, 4},
                               {9, 9, 2, 5, 1, 1, 2, 1, 1, 2, 20}, {16, 8, 5, 5, 2, 2, 1, 1, 2, 2, 0},
                               {8, 8, 1, 7, 1, 1, 1, 1, -1, 3, 3}, {7, 3, 2, 2, 1, 3, 1, 2, 3, -1, 1},
                               {15, 8, 1, 7, 1, 2, 1, 1, 0, 3, 8}};
    for (const Numbers& window : windows) {
      const int64_t taps = window[2] * window[3];
      const int64_t pixels = kHeight * window[0];
      const Numbers bounded = Joined(window, Bounds(Draw(0, 1) == 0));
      for (const DataType type : {kF32, kF16}) {
        const int64_t first = Draw(0, (taps * channels) - 1);
        Add(kTImg2Col,
            {Random(Space::kL0A, type, kPixels, std::min<int64_t>((taps * channels) - first, 48)),
             Random(Space::kL1, type, pixels, channels)},
            Joined(window, {first}));
      }
      const ExampleTile dst = Ub(kF32, kPixels, channels);
      const ExampleTile image = Ub(kF32, pixels, channels);
      Add(kTWindowMax, {dst, image}, window);
      Add(kTWindowSum, {dst, image}, window);
      Add(kTWindowMul,
          {dst, image, Ub(kF32, taps, channels), Draw(0, 1) == 0 ? Ub(kF32, 1, channels) : ExampleTile{}},
          bounded);
      const int64_t cols = Draw(1, 34);
      Add(kTMatMulPairs,
          {Random(Space::kL0C, kI32, kPixels, cols),
           Random(Space::kL0A, kI32, pixels, channels),
           InPanels(Random(Space::kL0B, kI16, taps * channels, cols)),
           Random(Space::kBias, kI32, 1, cols),
           {}},
          window);
      AddBytes(kPixels, pixels, channels, cols, window);
      Add(kTMatMulWindow,
          {Random(Space::kL0C, kF32, kPixels, cols),
           Random(Space::kL0A, kF32, pixels, channels),
           InPanels(Random(Space::kL0B, kF32, taps * channels, cols)),
           Random(Space::kBias, kF32, 1, cols),
           {}},
          bounded);
    }
  }

  /// Long dense lines of few channels, whose pixels share a vector.
  void AddLongLines() {
    const Numbers windows[] = {{131, 131, 3, 5, 1, 1, 1, 1, 1, 2, 7},
                               {140, 46, 2, 3, 1, 3, 1, 2, 0, 1, 0},
                               {400, 101, 1, 300, 1, 1, 1, 1, 0, 0, 0},
                               {23, 20, 1, 4, 1, 1, 1, 1, 0, -1, 1}};
    for (const int64_t channels : {1, 3, 5}) {
      for (const Numbers& window : windows) {
        ExampleTile dst = Ub(kF32, window[1] + 9, channels);
        ExampleTile image = Ub(kF32, 2 * window[0], channels);
        dst.row_stride = channels;
        if (window[5] == 1) image.row_stride = channels;
        Add(kTWindowMax, {dst, image}, window);
        Add(kTWindowSum, {dst, image}, window);
        Add(kTWindowMul, {dst, image, Ub(kF32, window[2] * window[3], channels), Ub(kF32, 1, channels)},
            Joined(window, Bounds(true)));
        const int64_t cols = Draw(1, 9);
        Add(kTMatMulWindow,
            {Random(Space::kL0C, kF32, dst.rows, cols),
             image,
             InPanels(Random(Space::kL0B, kF32, window[2] * window[3] * channels, cols)),
             {},
             {}},
            Joined(window, Bounds(false)));
      }
    }
  }

  void AddWinograd(int64_t channels) {
    constexpr int64_t kSide = 11;
    for (const int64_t size : {2, 4}) {
      const ExampleTile points = Ub(kF32, 6 * (size + 2) * (size + 2), channels);
      const ExampleTile image = Ub(kF32, kSide * kSide, channels);
      const int64_t across = CeilDiv(kSide, size);
      for (const int64_t first : {int64_t{0}, (across * across) - 6}) {
        Add(kTWinogradIn, {points, image}, {size, kSide, across, 1, 1, first});
        Add(kTWinogradOut, {image, points, Ub(kF32, 1, channels), first == 0 ? Itself(image) : ExampleTile{}},
            Joined({size, kSide, first}, Bounds(first == 0)));
      }
      const int64_t rows = (channels < 8 ? 7 : 1) * (size + 2) * (size + 2);
      const int64_t depth = channels == 17 ? 131 : 5;
      Add(kTMatMulWinograd,
          {Random(Space::kL0C, kF32, rows, channels), Random(Space::kL0A, kF32, rows, depth),
           InPanels(Random(Space::kL0B, kF32, 9 * depth, channels))},
          {size});
    }
  }

  /// An image of moderate values, with one element changed, or with a dark square.
  void AddScreens(int64_t channels) {
    const int64_t width = channels == 3 ? 133 : 7;
    constexpr int64_t kHeight = 6;
    for (const float odd :
         {2.0F, 16.0F, -70.0F, 1e30F, -kInfinite, std::numeric_limits<float>::quiet_NaN(), 0.0F}) {
      ExampleTile image = Between(Ub(kF32, kHeight * width, channels), 1, 2);
      const int64_t pixel = (Draw(0, kHeight - 3) * width) + Draw(width - 7, width - 3);
      image.values[(pixel * channels) + Draw(0, channels - 1)] = odd;
      for (int64_t y = 0; odd == 0 && y < 3; ++y)
        std::fill_n(&image.values[(pixel + (y * width)) * channels], 3 * channels, 0);
      Add(kTNonFinite, {Ub(kI32, 1, 1), image});
      for (const int64_t size : {2, 4})
        Add(kTWinogradRisk, {Ub(kI32, 1, 1), image}, {size, width, width, 1, 1, kHeight});
    }
  }

  const Profile& profile_;
  uint64_t state_ = 1;
  std::vector<Example> examples_;
};

}  // namespace

std::vector<Example> MakeExamples(const Profile& profile) { return ExampleMaker(profile).Make(); }

}  // namespace omlite::tools

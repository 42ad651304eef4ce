#include "omlite/backend/aicore/shapes.h"

#include "omlite/backend/isa/block_format.h"
#include "omlite/base/sizes.h"

namespace omlite::aicore {
namespace {

using isa::Opcode;
using isa::ShapeRule;
using isa::WindowArguments;

// These bounds keep all window arithmetic far from overflow.
constexpr int64_t kMaxStep = int64_t{1} << 24;
constexpr int64_t kMaxPosition = int64_t{1} << 31;

constexpr bool Within(int64_t value, int64_t low, int64_t high) { return low <= value && value <= high; }

class Shapes {
 public:
  Shapes(const isa::Instruction& instruction, const simd::Operands& operands)
      : instruction_(instruction),
        tiles_(operands.tiles),
        arguments_(operands.arguments),
        dst_(operands.tiles[0]) {}

  const char* Same() const {
    const bool has_row_operands = instruction_.opcode == Opcode::kTRowLayerNorm;
    for (size_t index = 1; index < instruction_.tiles.size(); ++index) {
      if (!Is(index, has_row_operands && index > 1 ? 1 : dst_.rows, dst_.cols))
        return "a source's size is not that of dst";
    }
    return nullptr;
  }

  const char* Gather() const {
    return tiles_[1].cols == dst_.cols && Is(2, dst_.rows, 1)
               ? nullptr
               : "dst needs the table's columns and an index for each row";
  }

  const char* Scatter() const {
    return tiles_[1].cols == dst_.cols && Is(2, tiles_[1].rows, 1)
               ? nullptr
               : "src needs the table's columns and an index for each row";
  }

  /// `counted` is the tile that has an index for each of its elements.
  const char* Picks(size_t counted) const {
    return tiles_[1].rows == dst_.rows && Is(2, dst_.rows, tiles_[counted].cols)
               ? nullptr
               : "the rows differ, or an element lacks its index";
  }

  const char* Img2Col() const {
    if (const char* fault = Window()) return fault;
    const int64_t first = arguments_[WindowArguments::kCount];
    return Within(first, 0, Depth() - dst_.cols) ? nullptr : "the columns pass the end of the window";
  }

  const char* MatMul() const {
    return tiles_[1].rows == dst_.rows ? Product(tiles_[1].cols) : "a and dst differ in rows";
  }

  const char* MatMulWindow() const {
    const char* fault = Window();
    return fault != nullptr ? fault : Product(Depth());
  }

  const char* ByteProduct() const {
    const char* fault = Window();
    return fault != nullptr ? fault : Product(PackedRows(Depth()));
  }

  const char* PackBytes() const {
    return Is(0, PackedRows(tiles_[1].rows), tiles_[1].cols)
               ? nullptr
               : "dst needs a row for every four of src and one more, and src's columns";
  }

  const char* BlockProduct() const {
    if (const char* fault = Blocks(2, tiles_[1].cols)) return fault;
    if (arguments_[isa::BlockFormat::kCount] != 0 &&
        !isa::BlockFormat::From(arguments_.data()).allows_rounding())
      return "only 4-bit blocks of a multiple of 32 rows allow rounding";
    return tiles_[1].rows == dst_.rows && Is(3, 1, dst_.cols) && Is(4, dst_.rows, dst_.cols)
               ? nullptr
               : "a, bias or addend does not match dst";
  }

  const char* Blocks(size_t index, int64_t depth) const {
    const auto format = isa::BlockFormat::From(arguments_.data());
    if (!format.is_valid()) return "there is no such format of blocks";
    return Is(index, CeilDiv(dst_.cols, isa::kPanelWidth), format.PanelWords(depth))
               ? nullptr
               : "b needs a row of whole blocks for each panel";
  }

  const char* Sliding() const {
    if (const char* fault = Window()) return fault;
    if (tiles_[1].cols != dst_.cols) return "the image and dst differ in columns";
    if (instruction_.opcode != Opcode::kTWindowMul) return nullptr;
    return Is(2, Taps(), dst_.cols) && Is(3, 1, dst_.cols)
               ? nullptr
               : "weights need a row for each tap, and bias one row";
  }

  const char* WinogradIn() const {
    const int64_t size = arguments_[0];
    if (size != 2 && size != 4) return "the size is not 2 or 4";
    if (!IsImage(tiles_[1], arguments_[1]) || !Within(arguments_[2], 1, kMaxPosition) ||
        !IsPad(arguments_[3]) || !IsPad(arguments_[4]) || !Within(arguments_[5], 0, kMaxPosition)) {
      return "a width, pad or position is out of range";
    }
    return dst_.rows % Points() == 0 && dst_.cols == tiles_[1].cols
               ? nullptr
               : "dst is not whole tiles of the image's channels";
  }

  const char* WinogradOut() const {
    const int64_t size = arguments_[0];
    const int64_t width = arguments_[1];
    if (size != 2 && size != 4) return "the size is not 2 or 4";
    if (!IsImage(dst_, width)) return "dst is not whole rows of that width";
    if (tiles_[1].rows % Points() != 0 || tiles_[1].cols != dst_.cols)
      return "products are not whole tiles of dst's channels";
    const int64_t all = CeilDiv(width, size) * CeilDiv(dst_.rows / width, size);
    if (!Within(arguments_[2], 0, all - (tiles_[1].rows / Points()))) return "the tiles pass the end of dst";
    return Is(2, 1, dst_.cols) && Is(3, dst_.rows, dst_.cols) ? nullptr : "bias or addend does not match dst";
  }

  const char* WinogradProduct() const {
    if (arguments_[0] != 2 && arguments_[0] != 4) return "the size is not 2 or 4";
    if (dst_.rows % Points() != 0 || tiles_[1].rows != dst_.rows)
      return "a and dst are not the same whole tiles";
    return Is(2, 9 * tiles_[1].cols, dst_.cols) ? nullptr
                                                : "b needs nine rows for each column of a, and dst's columns";
  }

  const char* WinogradRisk() const {
    if (arguments_[0] != 2 && arguments_[0] != 4) return "the size is not 2 or 4";
    if (!IsImage(tiles_[1], arguments_[1]) || !Within(arguments_[2], 1, kMaxPosition) ||
        !IsPad(arguments_[3]) || !IsPad(arguments_[4]) ||
        !Within(arguments_[5], 0, kMaxPosition / arguments_[2])) {
      return "a width, height or pad is out of range";
    }
    return Is(0, 1, 1) ? nullptr : "dst is not one element";
  }

  /// True too of an operand that is left out.
  bool Is(size_t index, int64_t rows, int64_t cols) const {
    return instruction_.tiles[index].space == isa::Space::kNone ||
           (tiles_[index].rows == rows && tiles_[index].cols == cols);
  }

 private:
  static bool IsImage(const simd::Tile& image, int64_t width) {
    return Within(width, 1, kMaxPosition) && image.rows % width == 0;
  }
  static int64_t PackedRows(int64_t depth) { return CeilDiv(depth, isa::kQuadBytes) + 1; }
  static bool IsPad(int64_t pad) { return Within(pad, -kMaxPosition, kMaxPosition); }

  int64_t Points() const { return (arguments_[0] + 2) * (arguments_[0] + 2); }
  int64_t Taps() const { return arguments_[2] * arguments_[3]; }
  int64_t Depth() const { return Taps() * tiles_[1].cols; }

  const char* Window() const {
    const auto window = WindowArguments::From(arguments_.data());
    if (!IsImage(tiles_[1], window.in_width)) return "the image is not whole rows of that width";
    for (const int64_t step : {window.kernel_h, window.kernel_w, window.stride_h, window.stride_w,
                               window.dilation_h, window.dilation_w}) {
      if (!Within(step, 1, kMaxStep)) return "a kernel size, stride or dilation is out of range";
    }
    const bool placed = Within(window.out_width, 1, kMaxPosition) && IsPad(window.pad_top) &&
                        IsPad(window.pad_left) && Within(window.first_pixel, 0, kMaxPosition) &&
                        Taps() <= kMaxStep;
    return placed ? nullptr : "a width, pad, position or the number of taps is out of range";
  }

  const char* Product(int64_t depth) const {
    if (!Is(2, depth, dst_.cols)) return "b needs a row for each column of a, and dst's columns";
    return Is(3, 1, dst_.cols) && Is(4, dst_.rows, dst_.cols) ? nullptr : "bias or addend does not match dst";
  }

  const isa::Instruction& instruction_;
  const std::array<simd::Tile, isa::kMaxTiles>& tiles_;
  const std::array<int64_t, isa::kMaxArguments>& arguments_;
  const simd::Tile& dst_;
};

}  // namespace

const char* FindShapeFault(const isa::InstructionInfo& info, const isa::Instruction& instruction,
                           const simd::Operands& operands) {
  const Shapes shapes(instruction, operands);
  switch (info.shapes) {
    case ShapeRule::kNone:
      return nullptr;
    case ShapeRule::kOneElement:
      return shapes.Is(0, 1, 1) ? nullptr : "the tile is not one element";
    case ShapeRule::kSame:
      return shapes.Same();
    case ShapeRule::kGather:
      return shapes.Gather();
    case ShapeRule::kScatter:
      return shapes.Scatter();
    case ShapeRule::kRowGather:
      return shapes.Picks(0);
    case ShapeRule::kRowScatter:
      return shapes.Picks(1);
    case ShapeRule::kImg2Col:
      return shapes.Img2Col();
    case ShapeRule::kMatMul:
      return shapes.MatMul();
    case ShapeRule::kMatMulWindow:
      return shapes.MatMulWindow();
    case ShapeRule::kByteProduct:
      return shapes.ByteProduct();
    case ShapeRule::kPackBytes:
      return shapes.PackBytes();
    case ShapeRule::kBlockProduct:
      return shapes.BlockProduct();
    case ShapeRule::kUnpack:
      return shapes.Blocks(1, operands.tiles[0].rows);
    case ShapeRule::kRowReduce:
      return shapes.Is(0, operands.tiles[1].rows, 1) ? nullptr
                                                     : "dst is not one column with the source's rows";
    case ShapeRule::kColReduce:
      return shapes.Is(0, 1, operands.tiles[1].cols) ? nullptr
                                                     : "dst is not one row with the source's columns";
    case ShapeRule::kWindow:
      return shapes.Sliding();
    case ShapeRule::kWinogradIn:
      return shapes.WinogradIn();
    case ShapeRule::kWinogradOut:
      return shapes.WinogradOut();
    case ShapeRule::kWinogradProduct:
      return shapes.WinogradProduct();
    case ShapeRule::kWinogradRisk:
      return shapes.WinogradRisk();
  }
  return "the shape rule is unknown";
}

}  // namespace omlite::aicore

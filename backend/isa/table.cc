#include "omlite/backend/isa/table.h"

#include <array>

namespace omlite::isa {
namespace {

using enum Opcode;

constexpr SpaceSet kOptional = Bit(Space::kNone);
constexpr SpaceSet kGm = Bit(Space::kGlobal);
constexpr SpaceSet kL1 = Bit(Space::kL1);
constexpr SpaceSet kL0A = Bit(Space::kL0A);
constexpr SpaceSet kL0B = Bit(Space::kL0B);
constexpr SpaceSet kL0C = Bit(Space::kL0C);
constexpr SpaceSet kUb = Bit(Space::kUb);
constexpr SpaceSet kBias = Bit(Space::kBias);
constexpr SpaceSet kUbOrValue = kUb | Bit(Space::kImmediate);

constexpr TileRole kResult = {"dst", kUb, TypeRule::kVector, Form::kRows};
constexpr TileRole Source(const char* name) { return {name, kUbOrValue, TypeRule::kSame, Form::kBroadcast}; }
constexpr TileRole Rows(const char* name, SpaceSet also = 0) {
  return {name, static_cast<SpaceSet>(kUb | also), TypeRule::kSame, Form::kRows};
}

constexpr TileRole kElement[] = {{"src", kGm | kUb, TypeRule::kIndex, Form::kRows}};
constexpr TileRole kLoadTiles[] = {{"dst", kL1 | kL0A | kL0B | kUb, TypeRule::kAny, Form::kAny},
                                   {"src", kGm, TypeRule::kSame, Form::kAny}};
constexpr TileRole kStoreTiles[] = {{"dst", kGm, TypeRule::kAny, Form::kAny},
                                    {"src", kL1 | kL0C | kUb, TypeRule::kSame, Form::kAny}};
constexpr TileRole kFixTiles[] = {{"dst", kGm, TypeRule::kF32, Form::kRows},
                                  {"src", kL0C, TypeRule::kF32, Form::kRows}};
constexpr TileRole kGatherTiles[] = {{"dst", kUb, TypeRule::kAny, Form::kRows},
                                     {"table", kGm, TypeRule::kSame, Form::kRows},
                                     {"indices", kGm | kUb, TypeRule::kIndex, Form::kRows}};
constexpr TileRole kMoveTiles[] = {{"dst", kL1 | kUb, TypeRule::kAny, Form::kAny},
                                   {"src", kUbOrValue | kL0C | kL1, TypeRule::kSame, Form::kAny}};
constexpr TileRole kExtractTiles[] = {{"dst", kL0A | kL0B | kBias, TypeRule::kAny, Form::kAny},
                                      {"src", kL1, TypeRule::kSame, Form::kAny}};
constexpr TileRole kImg2ColTiles[] = {{"dst", kL0A, TypeRule::kAny, Form::kRows},
                                      {"image", kL1, TypeRule::kSame, Form::kRows}};
constexpr TileRole kMatMulTiles[] = {{"dst", kL0C, TypeRule::kAccumulator, Form::kRows},
                                     {"a", kL0A, TypeRule::kCube, Form::kRows},
                                     {"b", kL0B, TypeRule::kCube, Form::kPanels},
                                     {"bias", kOptional | kBias, TypeRule::kSame, Form::kRows},
                                     {"addend", kOptional | kL0C, TypeRule::kSame, Form::kRows}};
constexpr TileRole kPairTiles[] = {{"dst", kL0C, TypeRule::kI32, Form::kRows},
                                   {"a", kL0A, TypeRule::kI32, Form::kRows},
                                   {"b", kL0B, TypeRule::kInteger, Form::kPanels},
                                   kMatMulTiles[3],
                                   kMatMulTiles[4]};
constexpr TileRole kByteTiles[] = {kPairTiles[0],
                                   {"a", kL0A, TypeRule::kByte, Form::kRows},
                                   {"b", kL0B, TypeRule::kI32, Form::kPanels},
                                   kMatMulTiles[3],
                                   kMatMulTiles[4]};
constexpr TileRole kPackTiles[] = {{"dst", kL0B, TypeRule::kI32, Form::kPanels},
                                   {"src", kL1, TypeRule::kByte, Form::kStrided}};
constexpr TileRole kBlocks = {"b", kL0B, TypeRule::kI32, Form::kRows};
constexpr TileRole kBlockProductTiles[] = {{"dst", kL0C, TypeRule::kF32, Form::kRows},
                                           {"a", kL0A, TypeRule::kF32, Form::kRows},
                                           kBlocks,
                                           kMatMulTiles[3],
                                           kMatMulTiles[4]};
constexpr TileRole kUnpackTiles[] = {{"dst", kL1, TypeRule::kF32, Form::kPanels}, kBlocks};
constexpr TileRole kWinogradProductTiles[] = {
    {"dst", kL0C, TypeRule::kF32, Form::kRows}, kMatMulTiles[1], kMatMulTiles[2]};
constexpr TileRole kAffineTiles[] = {{"dst", kUb, TypeRule::kNumber, Form::kRows},
                                     {"a", kUb, TypeRule::kNumber, Form::kRows},
                                     {"scale", kUbOrValue, TypeRule::kF32, Form::kBroadcast},
                                     {"bias", kUbOrValue, TypeRule::kF32, Form::kBroadcast},
                                     {"b", kOptional | kUb, TypeRule::kNumber, Form::kRows}};
constexpr TileRole kUnary[] = {kResult, Source("a")};
constexpr TileRole kBinary[] = {kResult, Source("a"), Source("b")};
constexpr TileRole kTernary[] = {kResult, Source("a"), Source("b"), Source("c")};
constexpr TileRole kCompareTiles[] = {{"dst", kUb, TypeRule::kBool, Form::kRows},
                                      {"a", kUbOrValue, TypeRule::kF32, Form::kBroadcast},
                                      {"b", kUbOrValue, TypeRule::kF32, Form::kBroadcast}};
constexpr TileRole kSelectTiles[] = {
    kResult, {"mask", kUbOrValue, TypeRule::kBool, Form::kBroadcast}, Source("a"), Source("b")};
constexpr TileRole kConvertTiles[] = {{"dst", kUb, TypeRule::kAny, Form::kRows},
                                      {"a", kUbOrValue, TypeRule::kAny, Form::kBroadcast}};
constexpr TileRole kWholeRows[] = {kResult, Rows("a")};
constexpr TileRole kLayerNormTiles[] = {kResult, Rows("a"), Rows("scale"), Rows("bias")};
constexpr TileRole kPoolTiles[] = {kResult, Rows("image")};
constexpr TileRole kDepthwiseTiles[] = {kResult, Rows("image"), Rows("weights"), Rows("bias", kOptional)};
constexpr TileRole kWinogradOutTiles[] = {kResult, Rows("products"), Rows("bias", kOptional),
                                          Rows("addend", kOptional)};

constexpr TileRole kFloatSource = {"a", kUbOrValue, TypeRule::kF32, Form::kBroadcast};
constexpr TileRole kScale = {"scale", kUbOrValue, TypeRule::kF32, Form::kBroadcast};
constexpr TileRole kZero = {"zero", kUbOrValue, TypeRule::kF32, Form::kBroadcast};
constexpr TileRole kIntegerResult = {"dst", kUb, TypeRule::kInteger, Form::kRows};
constexpr TileRole kIndexResult = {"dst", kUb, TypeRule::kI32, Form::kRows};
constexpr TileRole kStoreCvtTiles[] = {{"dst", kGm, TypeRule::kNumber, Form::kRows},
                                       {"src", kL0C, TypeRule::kAccumulator, Form::kRows},
                                       {"scale", kOptional | kL1, TypeRule::kF32, Form::kBroadcast}};
constexpr TileRole kScatterTiles[] = {{"table", kGm, TypeRule::kAny, Form::kRows},
                                      Rows("src"),
                                      {"indices", kGm | kUb, TypeRule::kIndex, Form::kRows}};
constexpr TileRole kBitsUnary[] = {kIntegerResult, Source("a")};
constexpr TileRole kBitsBinary[] = {kIntegerResult, Source("a"), Source("b")};
constexpr TileRole kRoundTiles[] = {{"dst", kUb, TypeRule::kNumber, Form::kRows}, kFloatSource};
constexpr TileRole kQuantTiles[] = {kIntegerResult, kFloatSource, kScale, kZero};
constexpr TileRole kDequantTiles[] = {kResult, {"a", kUb, TypeRule::kInteger, Form::kRows}, kScale, kZero};
constexpr TileRole kArgTiles[] = {kIndexResult, {"a", kUb, TypeRule::kF32, Form::kRows}};
constexpr TileRole kPickTiles[] = {
    {"dst", kUb, TypeRule::kAny, Form::kRows}, Rows("a"), {"indices", kUb, TypeRule::kIndex, Form::kRows}};
constexpr TileRole kIotaTiles[] = {kIndexResult};
constexpr TileRole kMaskTiles[] = {{"dst", kUb, TypeRule::kBool, Form::kRows}};
constexpr TileRole kWholeResult = {"dst", kUb, TypeRule::kWhole, Form::kRows};
constexpr TileRole kWholeTiles[] = {kWholeResult, Source("a"), Source("b")};
constexpr TileRole kWholeCompareTiles[] = {kCompareTiles[0],
                                           {"a", kUbOrValue, TypeRule::kWhole, Form::kBroadcast},
                                           {"b", kUbOrValue, TypeRule::kWhole, Form::kBroadcast}};
constexpr TileRole kWholeSelectTiles[] = {kWholeResult, kSelectTiles[1], Source("a"), Source("b")};
constexpr TileRole kCastTiles[] = {{"dst", kUb, TypeRule::kWholeOrF32, Form::kRows},
                                   {"a", kUbOrValue, TypeRule::kWholeOrF32, Form::kBroadcast}};

constexpr ArgumentRole kLow = {"low", ArgumentKind::kFloat, 0xFF800000};
constexpr ArgumentRole kHigh = {"high", ArgumentKind::kFloat, 0x7F800000};
constexpr ArgumentRole kTwo[] = {{"a"}, {"b"}};
constexpr ArgumentRole kNumber[] = {{"number"}};
constexpr ArgumentRole kRange[] = {{"begin"}, {"end"}, {"step"}};
constexpr ArgumentRole kCondition[] = {{"condition"}};
constexpr ArgumentRole kFlag[] = {{"from", ArgumentKind::kPipe}, {"to", ArgumentKind::kPipe}, {"id"}};
constexpr ArgumentRole kOnePipe[] = {{"pipe", ArgumentKind::kPipe}};
constexpr ArgumentRole kBounds[] = {kLow, kHigh};
constexpr ArgumentRole kAffineArguments[] = {{"b_scale", ArgumentKind::kFloat}, {"zero"}, kLow, kHigh};
constexpr ArgumentRole kBlockFormat[] = {{"bits"}, {"block"}, {"zeros"}};
constexpr ArgumentRole kBlockProductArguments[] = {
    kBlockFormat[0], kBlockFormat[1], kBlockFormat[2], {"rounds"}, kLow, kHigh};
constexpr ArgumentRole kTest[] = {{"test", ArgumentKind::kComparison}};
constexpr ArgumentRole kMode[] = {{"mode", ArgumentKind::kRounding}};
constexpr ArgumentRole kOperation[] = {{"op", ArgumentKind::kOperation}};
constexpr ArgumentRole kRelu[] = {{"relu"}};
constexpr ArgumentRole kSequence[] = {{"first"}, {"row_step"}, {"col_step", ArgumentKind::kInteger, 1}};
constexpr ArgumentRole kTriangle[] = {{"diagonal"}, {"upper"}};
constexpr ArgumentRole kDirection[] = {{"descending"}};
constexpr ArgumentRole kEpsilon[] = {{"epsilon", ArgumentKind::kFloat}};
constexpr ArgumentRole kWinogradInArguments[] = {{"size"},    {"in_width"}, {"tiles_wide"},
                                                 {"pad_top"}, {"pad_left"}, {"first_tile"}};
constexpr ArgumentRole kWinogradSize[] = {{"size"}};
constexpr ArgumentRole kWinogradRiskArguments[] = {{"size"},    {"in_width"}, {"out_width"},
                                                   {"pad_top"}, {"pad_left"}, {"out_height"}};
constexpr ArgumentRole kWinogradOutArguments[] = {{"size"}, {"out_width"}, {"first_tile"}, kLow, kHigh};

template <typename... More>
constexpr std::array<ArgumentRole, WindowArguments::kCount + sizeof...(More)> Sliding(More... more) {
  return {{{"in_width"},
           {"out_width"},
           {"kernel_h"},
           {"kernel_w"},
           {"stride_h", ArgumentKind::kInteger, 1},
           {"stride_w", ArgumentKind::kInteger, 1},
           {"dilation_h", ArgumentKind::kInteger, 1},
           {"dilation_w", ArgumentKind::kInteger, 1},
           {"pad_top"},
           {"pad_left"},
           {"first_pixel"},
           more...}};
}
constexpr auto kSliding = Sliding();
constexpr auto kSlidingColumns = Sliding(ArgumentRole{"first_column"});
constexpr auto kSlidingZero = Sliding(ArgumentRole{"zero"});
constexpr auto kSlidingBounds = Sliding(kLow, kHigh);

using Tiles = std::span<const TileRole>;
using Arguments = std::span<const ArgumentRole>;

constexpr InstructionInfo Scalar(Opcode opcode, const char* name, Arguments arguments, const char* meaning) {
  return {opcode, name,      Family::kScalar,  Pipe::kScalar, true,
          {},     arguments, ShapeRule::kNone, false,         meaning};
}

constexpr InstructionInfo Control(Opcode opcode, const char* name, Arguments arguments, const char* meaning) {
  const Family family = opcode < kSetFlag ? Family::kControl : Family::kSync;
  return {opcode, name,      family,           Pipe::kScalar, opcode == kLoop,
          {},     arguments, ShapeRule::kNone, false,         meaning};
}

constexpr InstructionInfo Copy(Opcode opcode, const char* name, Family family, Tiles tiles,
                               const char* meaning, ShapeRule shapes = ShapeRule::kSame,
                               Arguments arguments = {}) {
  return {opcode, name, family, Pipe::kNone, false, tiles, arguments, shapes, false, meaning};
}

constexpr InstructionInfo Map(Opcode opcode, const char* name, Tiles tiles, const char* meaning,
                              Arguments arguments = {}) {
  return {opcode, name,      Family::kElementwise, Pipe::kVector, false,
          tiles,  arguments, ShapeRule::kSame,     false,         meaning};
}

constexpr InstructionInfo Fold(Opcode opcode, const char* name, ShapeRule shapes, const char* meaning,
                               Tiles tiles = kWholeRows, Arguments arguments = {}) {
  return {opcode, name, Family::kReduce, Pipe::kVector, false, tiles, arguments, shapes, false, meaning};
}

constexpr InstructionInfo Slide(Opcode opcode, const char* name, Tiles tiles, Arguments arguments,
                                ShapeRule shapes, const char* meaning) {
  return {opcode, name, Family::kWindow, Pipe::kVector, false, tiles, arguments, shapes, true, meaning};
}

constexpr InstructionInfo Irregular(Opcode opcode, const char* name, Tiles tiles, ShapeRule shapes,
                                    const char* meaning, Arguments arguments = {}) {
  return {opcode, name, Family::kIrregular, Pipe::kVector, false, tiles, arguments, shapes, false, meaning};
}

constexpr InstructionInfo Host(InstructionInfo info) {
  info.host_only = true;
  return info;
}

constexpr InstructionInfo kTable[] = {
    Scalar(kBlockIndex, "block_index", {}, "The index of this block."),
    Scalar(kAdd, "add", kTwo, "a + b. Scalar arithmetic is on 64 bits and wraps."),
    Scalar(kSub, "sub", kTwo, "a - b."),
    Scalar(kMul, "mul", kTwo, "a * b."),
    Scalar(kDiv, "div", kTwo, "a / b, rounded down; b must be positive."),
    Scalar(kMod, "mod", kTwo, "a modulo b, from 0 to b - 1; b must be positive."),
    Scalar(kMin, "min", kTwo, "The smaller of a and b."),
    Scalar(kMax, "max", kTwo, "The larger of a and b."),
    Scalar(kLess, "less", kTwo, "1 if a < b, else 0."),
    {kLoad,
     "load",
     Family::kScalar,
     Pipe::kScalar,
     true,
     kElement,
     {},
     ShapeRule::kOneElement,
     false,
     "The one element of src."},

    Scalar(kSize, "size", kNumber, "That one of the task's size arguments, counted from 0."),
    Control(kLoop, "loop", kRange,
            "Repeats up to end_loop for begin, begin + step... below end; step must be positive."),
    Control(kEndLoop, "end_loop", {}, "Closes a loop."),
    Control(kIf, "if", kCondition, "Skips to else or end_if when the condition is 0."),
    Control(kElse, "else", {}, "Starts the other branch."),
    Control(kEndIf, "end_if", {}, "Closes an if."),

    Control(kSetFlag, "set_flag", kFlag, "Raises the flag once the earlier work of pipe `from` has ended."),
    Control(kWaitFlag, "wait_flag", kFlag, "Stalls pipe `to` until the flag is raised, then clears it."),
    Control(kPipeBarrier, "pipe_barrier", kOnePipe,
            "Later work of the pipe starts after its earlier work has ended."),

    Copy(kTLoad, "tload", Family::kMemory, kLoadTiles, "Copies from global memory."),
    Copy(kTStore, "tstore", Family::kMemory, kStoreTiles, "Copies to global memory."),
    Copy(kTStoreRelu, "tstore_relu", Family::kMemory, kFixTiles, "Copies max(src, 0) to global memory."),
    Copy(kMGather, "mgather", Family::kMemory, kGatherTiles,
         "Row r of dst is row indices[r] of table. A negative index counts from the end.",
         ShapeRule::kGather),
    Copy(kTStoreCvt, "tstore_cvt", Family::kMemory, kStoreCvtTiles,
         "Stores src * scale, at least 0 if relu is not 0, converted as by tcvt_round's rint.",
         ShapeRule::kSame, kRelu),
    Copy(kMScatter, "mscatter", Family::kMemory, kScatterTiles,
         "Row indices[r] of table becomes row r of src; the last of equal indices wins.",
         ShapeRule::kScatter),

    Copy(kTMov, "tmov", Family::kMove, kMoveTiles,
         "Copies; by its source's form also fills, expands and transposes."),
    Copy(kTExtract, "textract", Family::kMove, kExtractTiles,
         "Copies a part of an L1 tile to the Cube's buffers."),
    Copy(kTImg2Col, "timg2col", Family::kMove, kImg2ColTiles,
         "Row r of dst is its pixel's window, taps first and then channels, from first_column on; padding is "
         "0.",
         ShapeRule::kImg2Col, kSlidingColumns),

    {kTMatMul, "tmatmul", Family::kMatrix, Pipe::kCube, false, kMatMulTiles, kBounds, ShapeRule::kMatMul,
     false,
     "bias + addend + a x b, clamped. Unless the profile works in place, addend is dst, the bounds are "
     "infinite and b is in panels; in place, an f32 b may instead have contiguous rows or columns."},
    {kTMatMulWindow, "tmatmul_window", Family::kMatrix, Pipe::kCube, false, kMatMulTiles, kSlidingBounds,
     ShapeRule::kMatMulWindow, true, "tmatmul whose left matrix is timg2col of the image a."},
    {kTMatMulPairs, "tmatmul_pairs", Family::kMatrix, Pipe::kCube, false, kPairTiles, kSliding,
     ShapeRule::kMatMulWindow, true,
     "tmatmul_window on whole numbers, exactly: an element of a holds two i16 and one of the i16 tile b two "
     "i8, low part first, and their product is the sum of the parts' products."},
    {kTMatMulWinograd, "tmatmul_winograd", Family::kMatrix, Pipe::kCube, false, kWinogradProductTiles,
     kWinogradSize, ShapeRule::kWinogradProduct, true,
     "Each row of a, laid out as twinograd_in's result, times that point of the weight transform of b. b "
     "holds 3x3 "
     "weights as for tmatmul_window."},
    {kTMatMulBytes, "tmatmul_bytes", Family::kMatrix, Pipe::kCube, false, kByteTiles, kSlidingZero,
     ShapeRule::kByteProduct, true,
     "tmatmul_window on whole numbers, exactly: a, less the byte zero of its type, times the matrix that "
     "tpack_bytes made b from."},
    {kTPackBytes,
     "tpack_bytes",
     Family::kMatrix,
     Pipe::kCube,
     false,
     kPackTiles,
     {},
     ShapeRule::kPackBytes,
     true,
     "Row r of dst holds rows 4r to 4r + 3 of src, low byte first, with 0 past the end. A last row holds the "
     "sums of the columns, whose bytes count as i8."},
    {kTMatMulBlocks, "tmatmul_blocks", Family::kMatrix, Pipe::kCube, false, kBlockProductTiles,
     kBlockProductArguments, ShapeRule::kBlockProduct, true,
     "tmatmul by the matrix that tunpack makes of b. Sums must stay below 2^96, and 4-bit levels may be "
     "summed apart from their zero points. With rounds, each block's "
     "part of a row of a is first rounded to a whole multiple of its largest magnitude over 127."},
    {kTUnpack, "tunpack", Family::kMatrix, Pipe::kCube, false, kUnpackTiles, kBlockFormat, ShapeRule::kUnpack,
     true, "The weights in b, which has a row for each panel, laid out as backend/isa/block_format.h says."},

    Map(kTAdd, "tadd", kBinary, "a + b."),
    Map(kTSub, "tsub", kBinary, "a - b."),
    Map(kTMul, "tmul", kBinary, "a * b."),
    Map(kTDiv, "tdiv", kBinary, "a / b."),
    Map(kTMin, "tmin", kBinary, "The smaller of a and b; NaN if either is."),
    Map(kTMax, "tmax", kBinary, "The larger of a and b; NaN if either is."),
    Map(kTPRelu, "tprelu", kBinary, "a * b where a < 0, else a."),
    Map(kTAbs, "tabs", kUnary, "The magnitude of a."),
    Map(kTNeg, "tneg", kUnary, "-a."),
    Map(kTRelu, "trelu", kUnary, "0 where a < 0, else a."),
    Map(kTExp, "texp", kUnary, "e to the power a."),
    Map(kTLog, "tlog", kUnary, "The natural logarithm of a."),
    Map(kTSqrt, "tsqrt", kUnary, "The square root of a."),
    Map(kTRecip, "trecip", kUnary, "1 / a."),
    Map(kTCmp, "tcmp", kCompareTiles,
        "Whether a is equal to, less than, or at most b; a byte for each element.", kTest),
    Map(kTSel, "tsel", kSelectTiles, "a where mask is set, else b."),
    Map(kTCvt, "tcvt", kConvertTiles, "a in the type of dst, rounded to nearest even."),
    Map(kTRem, "trem", kBinary, "The remainder of a / b, with the sign of b."),
    Map(kTFmod, "tfmod", kBinary, "The remainder of a / b, with the sign of a."),
    Map(kTPow, "tpow", kBinary, "a to the power b."),
    Map(kTAnd, "tand", kBitsBinary, "The bits set in both a and b."),
    Map(kTOr, "tor", kBitsBinary, "The bits set in a or b."),
    Map(kTXor, "txor", kBitsBinary, "The bits set in one of a and b."),
    Map(kTShl, "tshl", kBitsBinary, "a shifted left by b bits; a negative b shifts all bits out."),
    Map(kTShr, "tshr", kBitsBinary,
        "a shifted right by b bits, keeping its sign; a negative b shifts all bits out."),
    Map(kTNot, "tnot", kBitsUnary, "The bits not set in a."),
    Map(kTRsqrt, "trsqrt", kUnary, "1 / sqrt(a)."),
    Map(kTAddC, "taddc", kTernary, "a + b + c."),
    Map(kTSubC, "tsubc", kTernary, "a - b + c."),
    Map(kTAxpy, "taxpy", kTernary, "a * b + c; whether the product is rounded is implementation-defined."),
    Map(kTExpDif, "texpdif", kBinary, "e to the power a - b."),
    Map(kTCvtRound, "tcvt_round", kRoundTiles,
        "a in the type of dst, or as a whole number if that is f32. Integers saturate, and NaN gives 0.",
        kMode),
    Map(kTQuant, "tquant", kQuantTiles, "a / scale rounded to nearest even, plus zero, saturated."),
    Map(kTDequant, "tdequant", kDequantTiles, "(a - zero) * scale."),

    Fold(kTRowSum, "trowsum", ShapeRule::kRowReduce, "The sum of each row."),
    Fold(kTRowMax, "trowmax", ShapeRule::kRowReduce, "The maximum of each row; NaN if it holds one."),
    Fold(kTRowMin, "trowmin", ShapeRule::kRowReduce, "The minimum of each row; NaN if it holds one."),
    Fold(kTColSum, "tcolsum", ShapeRule::kColReduce, "The sum of each column."),
    Fold(kTColMax, "tcolmax", ShapeRule::kColReduce, "The maximum of each column; NaN if it holds one."),
    Fold(kTColMin, "tcolmin", ShapeRule::kColReduce, "The minimum of each column; NaN if it holds one."),
    Fold(kTRowProd, "trowprod", ShapeRule::kRowReduce, "The product of each row."),
    Fold(kTColProd, "tcolprod", ShapeRule::kColReduce, "The product of each column."),
    Fold(kTRowArgMax, "trowargmax", ShapeRule::kRowReduce,
         "Where each row has its first NaN, or else its first maximum.", kArgTiles),
    Fold(kTRowArgMin, "trowargmin", ShapeRule::kRowReduce,
         "Where each row has its first NaN, or else its first minimum.", kArgTiles),
    Fold(kTColArgMax, "tcolargmax", ShapeRule::kColReduce, "As trowargmax, for each column.", kArgTiles),
    Fold(kTColArgMin, "tcolargmin", ShapeRule::kColReduce, "As trowargmin, for each column.", kArgTiles),

    Irregular(kTGather, "tgather", kPickTiles, ShapeRule::kRowGather,
              "dst[r, c] is a[r, indices[r, c]]. A negative index counts from the end."),
    Irregular(
        kTScatter, "tscatter", kPickTiles, ShapeRule::kRowScatter,
        "dst[r, indices[r, c]] becomes a[r, c], and the rest of dst 0; the last of equal indices wins."),
    Irregular(kTIota, "tci", kIotaTiles, ShapeRule::kSame,
              "first + r * row_step + c * col_step, wrapped to 32 bits.", kSequence),
    Irregular(kTTri, "ttri", kMaskTiles, ShapeRule::kSame,
              "Whether c - r is at most diagonal, or at least diagonal if upper is not 0.", kTriangle),
    Irregular(kTSort, "tsort", kWholeRows, ShapeRule::kSame, "Each row in order, with NaN as the largest.",
              kDirection),
    Irregular(kTArgSort, "targsort", kArgTiles, ShapeRule::kSame,
              "The columns of each row in tsort's order; equal values keep their order.", kDirection),

    Host(Map(kTFma, "tfma", kTernary, "a * b + c.")),
    Host(Map(kTClamp, "tclamp", kUnary, "a, kept between low and high; NaN stays.", kBounds)),
    Host(Map(kTErf, "terf", kUnary, "The error function of a.")),
    Host(Map(kTTanh, "ttanh", kUnary, "The hyperbolic tangent of a.")),
    Host(Map(kTSigmoid, "tsigmoid", kUnary, "1 / (1 + exp(-a)).")),
    Host(Map(kTGelu, "tgelu", kUnary, "a / 2 * (1 + erf(a / sqrt(2))).")),
    Host(Map(kTSilu, "tsilu", kUnary, "a / (1 + exp(-a)).")),
    Host(Fold(kTRowSoftmax, "trowsoftmax", ShapeRule::kSame, "The softmax of each row.")),
    Host(Fold(kTRowLayerNorm, "trowlayernorm", ShapeRule::kSame,
              "Each row brought to mean 0 and variance 1, times scale, plus bias.", kLayerNormTiles,
              kEpsilon)),
    Slide(kTWindowMul, "twindowmul", kDepthwiseTiles, kSlidingBounds, ShapeRule::kWindow,
          "For each channel, bias + the window's taps times the rows of weights, clamped."),
    Slide(kTWindowMax, "twindowmax", kPoolTiles, kSliding, ShapeRule::kWindow,
          "For each channel, the window's maximum."),
    Slide(kTWindowSum, "twindowsum", kPoolTiles, kSliding, ShapeRule::kWindow,
          "For each channel, the window's sum."),
    Slide(kTWinogradIn, "twinograd_in", kPoolTiles, kWinogradInArguments, ShapeRule::kWinogradIn,
          "The input transform of Winograd's F(size, 3), size 2 or 4. Row t * (size + 2)^2 + p of dst is "
          "point p of "
          "tile first_tile + t."),
    Slide(kTWinogradOut, "twinograd_out", kWinogradOutTiles, kWinogradOutArguments, ShapeRule::kWinogradOut,
          "The output transform of products, laid out as twinograd_in's result, + bias + addend, clamped. "
          "dst is an "
          "image, of which only those tiles are written."),
    Host(Map(kTAffine, "taffine", kAffineTiles,
             "a * scale + bias + b * b_scale, each step rounded, then clamped, with NaN taken as low. For a "
             "dst of i8, u8 or i16 it is then rounded to nearest even, zero is added, and it saturates.",
             kAffineArguments)),
    Slide(kTWinogradRisk, "twinograd_risk", kArgTiles, kWinogradRiskArguments, ShapeRule::kWinogradRisk,
          "1 if a tile of twinograd_in for this output holds a NaN, a magnitude of 2^60 or more, or one over "
          "16 times the "
          "largest in the 3x3 window of one of its output pixels; else 0."),
    Host(Irregular(kTNonFinite, "tnonfinite", kArgTiles, ShapeRule::kOneElement,
                   "1 if a holds an infinity or NaN, else 0.")),
    Host(Map(kTExpm1, "texpm1", kUnary, "exp(a) - 1, accurate near 0.")),
    Host(Map(kTSoftplus, "tsoftplus", kUnary, "log(1 + exp(a)).")),
    Host(Map(kTSin, "tsin", kUnary, "The sine of a, however large.")),
    Host(Map(kTCos, "tcos", kUnary, "The cosine of a, however large.")),
    Host(Map(kTTan, "ttan", kUnary, "The tangent of a, however large.")),
    Host(Map(kTAsin, "tasin", kUnary, "The inverse sine of a.")),
    Host(Map(kTAcos, "tacos", kUnary, "The inverse cosine of a.")),
    Host(Map(kTAtan, "tatan", kUnary, "The inverse tangent of a.")),
    Host(Map(kTSinh, "tsinh", kUnary, "The hyperbolic sine of a.")),
    Host(Map(kTCosh, "tcosh", kUnary, "The hyperbolic cosine of a.")),
    Host(Map(kTAsinh, "tasinh", kUnary, "The inverse hyperbolic sine of a.")),
    Host(Map(kTAcosh, "tacosh", kUnary, "The inverse hyperbolic cosine of a.")),
    Host(Map(kTAtanh, "tatanh", kUnary, "The inverse hyperbolic tangent of a.")),
    Host(Fold(kTRowLogSoftmax, "trowlogsoftmax", ShapeRule::kSame, "The logarithm of each row's softmax.")),
    Host(
        Map(kTWhole, "twhole", kWholeTiles,
            "The sum, difference, product, quotient, remainder, minimum, maximum or bitwise combination of "
            "whole numbers. Results wrap, a quotient is cut towards zero, and a divisor of 0 gives 0. A bool "
            "counts as 0 or 1, and is set if the result is not 0.",
            kOperation)),
    Host(Map(kTWholeCmp, "twhole_cmp", kWholeCompareTiles, "tcmp for whole numbers of one type.", kTest)),
    Host(Map(kTWholeSel, "twhole_sel", kWholeSelectTiles, "tsel for whole numbers.")),
    Host(Map(kTCast, "tcast", kCastTiles,
             "a in the type of dst. An integer keeps its low bits. An f32 is first cut towards zero and kept "
             "within 32 bits, or 64 for i64, with NaN as 0. A bool is whether a is not 0.")),
};

constexpr auto kByNumber = [] {
  std::array<const InstructionInfo*, 256> by_number{};
  for (const InstructionInfo& info : kTable) by_number[static_cast<size_t>(info.opcode)] = &info;
  return by_number;
}();

template <typename Enum>
std::optional<Enum> FindNamed(std::string_view name, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    if (name == Name(static_cast<Enum>(index))) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace

std::span<const InstructionInfo> AllInstructions() { return kTable; }

const InstructionInfo* FindInstruction(uint64_t number) {
  return number < kByNumber.size() ? kByNumber[number] : nullptr;
}

const InstructionInfo* FindInstruction(std::string_view name) {
  for (const InstructionInfo& info : kTable) {
    if (name == info.name) return &info;
  }
  return nullptr;
}

const InstructionInfo& InfoOf(Opcode opcode) { return *kByNumber[static_cast<size_t>(opcode)]; }

const char* Name(Space space) {
  static constexpr std::array<const char*, kSpaceCount> kNames = {"none", "imm", "gm", "l1",  "l0a",
                                                                  "l0b",  "l0c", "ub", "bias"};
  return kNames[Index(space)];
}

const char* Name(Pipe pipe) {
  static constexpr std::array<const char*, kPipeCount> kNames = {"none", "s",   "mte2", "mte1", "m",
                                                                 "v",    "fix", "mte3", "all"};
  return kNames[Index(pipe)];
}

std::optional<Space> FindSpace(std::string_view name) { return FindNamed<Space>(name, kSpaceCount); }
std::optional<Pipe> FindPipe(std::string_view name) { return FindNamed<Pipe>(name, kPipeCount); }

std::span<const char* const> WordsOf(ArgumentKind kind) {
  static constexpr const char* kComparisons[] = {"eq", "lt", "le"};
  static constexpr const char* kRoundings[] = {"rint", "round", "floor", "ceil", "trunc", "odd"};
  static constexpr const char* kOperations[] = {"add", "sub", "mul", "div", "rem", "fmod",
                                                "min", "max", "and", "or",  "xor"};
  if (kind == ArgumentKind::kOperation) return kOperations;
  if (kind == ArgumentKind::kRounding) return kRoundings;
  if (kind == ArgumentKind::kComparison) return kComparisons;
  return {};
}

}  // namespace omlite::isa

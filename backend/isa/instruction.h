#pragma once

// The parts of an instruction. Every number here is stored in offline models and never changes.

#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/base/data_type.h"

namespace omlite::isa {

inline constexpr size_t kMaxTiles = 6;
inline constexpr size_t kMaxArguments = 16;
inline constexpr size_t kMaxRegisters = 1024;
inline constexpr size_t kMaxSlots = 64;
inline constexpr size_t kMaxNesting = 16;
/// Flag ids for each pair of pipes.
inline constexpr int64_t kFlagIds = 6;
/// What twinograd_risk lets pass: magnitudes below the limit, from which no transform overflows, and tiles
/// whose largest is at most this many times that of each window, which bounds the rounding error that they
/// share.
inline constexpr float kWinogradLimit = 0x1p60F;
inline constexpr float kWinogradContrast = 16;
/// Columns in one panel of TileLayout::kPanels.
inline constexpr int64_t kPanelWidth = 16;
/// Rows of bytes that tpack_bytes joins in one element.
inline constexpr int64_t kQuadBytes = 4;

enum class Opcode : uint8_t {
  kBlockIndex = 1,
  kAdd = 2,
  kSub = 3,
  kMul = 4,
  kDiv = 5,
  kMod = 6,
  kMin = 7,
  kMax = 8,
  kLess = 9,
  kLoad = 10,
  kSize = 11,

  kLoop = 16,
  kEndLoop = 17,
  kIf = 18,
  kElse = 19,
  kEndIf = 20,

  kSetFlag = 24,
  kWaitFlag = 25,
  kPipeBarrier = 26,

  kTLoad = 32,
  kTStore = 33,
  kTStoreRelu = 34,
  kMGather = 35,
  kTStoreCvt = 36,
  kMScatter = 37,

  kTMov = 48,
  kTExtract = 49,
  kTImg2Col = 50,

  kTMatMul = 64,
  kTMatMulWindow = 65,
  kTMatMulPairs = 66,
  kTMatMulWinograd = 67,
  kTMatMulBytes = 68,
  kTPackBytes = 69,
  kTMatMulBlocks = 70,
  kTUnpack = 71,

  kTAdd = 80,
  kTSub = 81,
  kTMul = 82,
  kTDiv = 83,
  kTMin = 84,
  kTMax = 85,
  kTPRelu = 86,
  kTAbs = 87,
  kTNeg = 88,
  kTRelu = 89,
  kTExp = 90,
  kTLog = 91,
  kTSqrt = 92,
  kTRecip = 93,
  kTCmp = 94,
  kTSel = 95,
  kTCvt = 96,
  kTRem = 97,
  kTFmod = 98,
  kTPow = 99,
  kTAnd = 100,
  kTOr = 101,
  kTXor = 102,
  kTShl = 103,
  kTShr = 104,
  kTNot = 105,
  kTRsqrt = 106,
  kTAddC = 107,
  kTSubC = 108,
  kTAxpy = 109,
  kTExpDif = 110,
  kTCvtRound = 111,
  kTQuant = 112,
  kTDequant = 113,

  kTRowSum = 144,
  kTRowMax = 145,
  kTRowMin = 146,
  kTColSum = 147,
  kTColMax = 148,
  kTColMin = 149,
  kTRowProd = 150,
  kTColProd = 151,
  kTRowArgMax = 152,
  kTRowArgMin = 153,
  kTColArgMax = 154,
  kTColArgMin = 155,

  kTGather = 160,
  kTScatter = 161,
  kTIota = 162,
  kTTri = 163,
  kTSort = 164,
  kTArgSort = 165,

  kTFma = 192,
  kTClamp = 193,
  kTErf = 194,
  kTTanh = 195,
  kTSigmoid = 196,
  kTGelu = 197,
  kTSilu = 198,
  kTRowSoftmax = 199,
  kTRowLayerNorm = 200,
  kTWindowMul = 201,
  kTWindowMax = 202,
  kTWindowSum = 203,
  kTWinogradIn = 204,
  kTWinogradOut = 205,
  kTAffine = 206,
  kTWinogradRisk = 207,
  kTNonFinite = 208,
  kTExpm1 = 224,
  kTSoftplus = 225,
  kTSin = 226,
  kTCos = 227,
  kTTan = 228,
  kTAsin = 229,
  kTAcos = 230,
  kTAtan = 231,
  kTSinh = 232,
  kTCosh = 233,
  kTAsinh = 234,
  kTAcosh = 235,
  kTAtanh = 236,
  kTRowLogSoftmax = 237,
  kTWhole = 238,
  kTWholeCmp = 239,
  kTWholeSel = 240,
  kTCast = 241,
};

/// Where a tile is.
enum class Space : uint8_t {
  kNone = 0,       ///< An optional operand that is left out.
  kImmediate = 1,  ///< One value, whose bits are the operand's offset. Both strides are 0.
  kGlobal = 2,
  kL1 = 3,
  kL0A = 4,
  kL0B = 5,
  kL0C = 6,
  kUb = 7,
  kBias = 8,
};
inline constexpr size_t kSpaceCount = 9;

constexpr bool IsLocal(Space space) { return space > Space::kGlobal; }
constexpr size_t Index(Space space) { return static_cast<size_t>(space); }

enum class Pipe : uint8_t {
  kNone = 0,
  kScalar = 1,
  kMte2 = 2,
  kMte1 = 3,
  kCube = 4,
  kVector = 5,
  kFix = 6,
  kMte3 = 7,
  kAll = 8,  ///< Only in pipe_barrier.
};
inline constexpr size_t kPipeCount = 9;

constexpr size_t Index(Pipe pipe) { return static_cast<size_t>(pipe); }

/// Where element (r, c) of a tile lies, in elements from its start.
enum class TileLayout : uint8_t {
  kStrided = 0,  ///< r * row_stride + c * col_stride. A source's stride may be 0, to broadcast.
  kPanels = 1,   ///< (c / 16) * col_stride + r * 16 + c % 16, with row_stride 16 and the last panel whole.
};

/// The tests of tcmp.
enum class Comparison : uint8_t { kEqual = 0, kLess = 1, kLessOrEqual = 2 };

/// The operations of twhole. The remainders have the sign of b and of a, as those of trem and tfmod.
enum class Operation : uint8_t {
  kAdd = 0,
  kSub = 1,
  kMul = 2,
  kDiv = 3,
  kRem = 4,
  kFmod = 5,
  kMin = 6,
  kMax = 7,
  kAnd = 8,
  kOr = 9,
  kXor = 10,
};

/// The modes of tcvt_round: to the nearest with ties to even or away from zero, down, up, towards zero, and
/// to the odd neighbour.
enum class Rounding : uint8_t { kRint = 0, kRound = 1, kFloor = 2, kCeil = 3, kTrunc = 4, kOdd = 5 };

/// A register plus a constant. Register 0 is always zero.
struct Operand {
  int64_t constant = 0;
  uint16_t reg = 0;

  bool operator==(const Operand&) const = default;
};

/// `rows` x `cols` is the valid region, and all that an instruction touches.
struct TileOperand {
  Space space = Space::kNone;
  DataType dtype = DataType::kUndefined;
  TileLayout layout = TileLayout::kStrided;
  uint8_t slot = 0;  ///< For global memory: which of the task's buffers.
  Operand offset;    ///< In bytes.
  Operand rows;
  Operand cols;
  Operand row_stride;
  Operand col_stride;

  bool operator==(const TileOperand&) const = default;
};

/// Borrows its operands, whose number and meaning are in the instruction table.
struct Instruction {
  Opcode opcode{};
  uint16_t result = 0;  ///< The register that it writes, if it writes one.
  /// Set by decoding: the matching end_loop, loop, else or end_if.
  uint32_t partner = 0;
  std::span<const TileOperand> tiles;
  std::span<const Operand> arguments;
};

/// The first arguments of every instruction that slides a window. Its image is a tile with a row for each
/// pixel and a column for each channel. Row r of the result is output pixel first_pixel + r, in an output
/// `out_width` wide. Pads may be negative; whatever falls outside the image is padding.
struct WindowArguments {
  static constexpr size_t kCount = 11;

  int64_t in_width, out_width;
  int64_t kernel_h, kernel_w;
  int64_t stride_h, stride_w;
  int64_t dilation_h, dilation_w;
  int64_t pad_top, pad_left;
  int64_t first_pixel;

  static WindowArguments From(const int64_t* a) {
    return {a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]};
  }
};

}  // namespace omlite::isa
